//go:build linux

package scripts

import "strings"

const (
	throughProxy = "curl *--noproxy * https://service.invalid/livez"
	kubeletConf  = "/etc/kubernetes/kubelet.conf"
	// trustsCA holds "ca" in base64.
	trustsCA = "certificate-authority-data: Y2E=\n"
)

var oldTrust = disk{kubeletConf: "certificate-authority-data: b2xk\n"}

var signedServing = settings("KAC_SERVING_CERTIFICATE=server.pem KAC_JOINED=registered")

var nodeTable = table{scripts: "lib/node.sh bin/run-kubelet", duty: "worker", files: disk{"/etc/kac/credentials/ca.crt": "ca", "/etc/kubernetes/pki/ca.crt": "ca", "/etc/kac/kubelet.flags": "--v=2\n"}, rows: rows{
	{Name: "starts containerd", Run: run("start_runtime"), Answers: answers{fails("modprobe *"), fails("swapoff *")}, Calls: calls{"sysctl *", "systemctl start containerd.service"}},
	{Name: "images from ECR are waited for", Run: run(`pull_from_ecr() { step "$1"; }; start_runtime`), Files: settings("KAC_ECR_IMAGES='a b'"), Answers: answers{failsOnce("step a")},
		Calls: calls{"systemctl start containerd.service", "step a", "step a", "step b"}},
	{Name: "restarts a new containerd", Run: run("start_runtime"), Files: disk{"/run/kac/just-installed": ""}, Calls: calls{"systemctl restart containerd.service"}, Left: disk{"/run/kac/just-installed": absent}},
	{Name: "waits for kube-proxy", Run: run("await_kube_proxy"), Answers: answers{failsOnce(throughProxy)}, Calls: calls{throughProxy, "sleep 2", throughProxy}},
	{Name: "a cluster without kube-proxy", Run: run("await_kube_proxy"), Files: settings("unset KAC_API_SERVICE"), Never: calls{"curl *"}},
	{Name: "waits for a signed serving certificate", Run: run("await_serving_certificate"), Files: signedServing, Status: 1, Err: "gave up waiting for the kubelet's serving certificate"},
	{Name: "a kubelet that signs its own", Run: run("await_serving_certificate"), Never: calls{"sleep *"}},
	{Name: "trusts a new CA", Run: try("trust_cluster_cas"), Files: oldTrust, Left: disk{kubeletConf: trustsCA}},
	{Name: "no kubeconfig changes", Run: try("trust_cluster_cas"), Files: disk{kubeletConf: trustsCA, "/etc/kubernetes/other.conf": "{}"}, Status: 1},
	{Name: "a kubelet on EC2", Run: script(`bin/run-kubelet`), Files: with(settings("KAC_PROVIDER_ID=id"), disk{"/run/systemd/resolve/resolv.conf": ""}), Calls: calls{"kubelet --hostname-override=n --node-ip=10.0.0.5 --v=2 --provider-id=id"}},
	{Name: "a dual-stack kubelet", Run: script("bin/run-kubelet"), Files: settings("KAC_DUAL_STACK=yes"), Answers: answers{says("curl */ipv6", "2001:db8::5")},
		Calls: calls{"kubelet * --node-ip=10.0.0.5,2001:db8::5 *"}},
	{Name: "it does not start with one address", Run: script("bin/run-kubelet"), Files: settings("KAC_DUAL_STACK=yes"), Answers: answers{fails("curl */ipv6")}, Status: 1, Never: calls{"kubelet *"}},
	{Name: "a kubelet elsewhere", Run: script("bin/run-kubelet"), Calls: calls{"kubelet * --v=2 --cloud-provider="}, Left: disk{kubeletCA: "ca"}},
	{Name: "a kubelet keeps the serving certificate that it asks for", Run: script("bin/run-kubelet"),
		Files: disk{"/etc/kac/kubelet.yaml": `{"serverTLSBootstrap": true}`, servingCertificate: "signed"}, Left: disk{servingCertificate: "signed"}},
	{Name: "a kubelet that no longer asks for one", Run: script("bin/run-kubelet"), Files: disk{servingCertificate: "signed"}, Left: disk{servingCertificate: absent}},
	{Name: "systemd's resolvers", Run: "(" + script("bin/run-kubelet); find /run/kac -type l -printf %l"), Files: disk{"/run/systemd/resolve/resolv.conf": ""}, Out: "/run/systemd/resolve/resolv.conf"},
	{Name: "plain resolvers", Run: "(" + script("bin/run-kubelet); find /run/kac -type l -printf %l"), Out: "/etc/resolv.conf"},
}}

const (
	clientCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	getNode           = "curl * https://api.invalid:443/api/v1/nodes/n"
	restartKubelet    = "systemctl restart kubelet.service"
)

var workerTable = table{
	scripts: "lib/worker.sh", duty: "worker",
	files: disk{
		"/etc/kac/bootstrap-kubeconfig.json": "https://kac-api-server.invalid kac-bootstrap-token", "/etc/kac/credentials/bootstrap-token": "id.secret\r\n",
		"/etc/kac/credentials/ca.crt": "ca", "/etc/kubernetes/pki/ca.crt": "ca", kubeletConf: trustsCA, clientCertificate: "",
	},
	answers: answers{says(getNode, `{"reason": "KubeletNotReady"}`)},
	rows: rows{
		{Name: "joins", Run: run("worker_start"), Answers: answers{says(getNode, `{"reason": "KubeletReady"}`)}, Calls: calls{"systemctl start containerd.service", "systemctl start kubelet.service", getNode},
			Left: disk{"/etc/kubernetes/bootstrap-kubelet.conf": "https://api.invalid:443 id.secret\n"}},
		{Name: "ready, with a broken kube-proxy", Run: run("worker_start"), Answers: answers{says(getNode, `{"reason": "KubeletReady"}`), fails(throughProxy)}, Status: 1, Err: "gave up waiting for kube-proxy"},
		{Name: "joins without the shared token", Run: run("worker_start"), Files: with(signedServing, disk{"server.pem": "", "/etc/kac/bootstrap-kubeconfig.json": "exec", "/etc/kac/credentials/bootstrap-token": absent}),
			Left: disk{"/etc/kubernetes/bootstrap-kubelet.conf": "exec\n"}},
		{Name: "no serving certificate, no signal", Run: run("worker_start"), Files: signedServing, Status: 1, Err: "serving certificate"},
		{Name: "never ready", Run: run("worker_start"), Status: 1, Err: "gave up waiting for the node to be ready"},
		{Name: "registered is enough without a pod network", Run: run("worker_start"), Files: settings("KAC_JOINED=registered")},
		{Name: "not registered", Run: try("has_joined"), Files: settings("KAC_JOINED=registered"), Answers: answers{fails(getNode)}, Status: 1},
		{Name: "no certificate yet", Run: try("has_joined"), Files: disk{clientCertificate: absent}, Status: 1, Never: calls{getNode}},
		{Name: "no API host", Run: run("worker_start"), Files: settings("unset KAC_API_HOST"), Status: 1, Err: "does not set KAC_API_HOST", Never: calls{"systemctl *"}},
		{Name: "a new CA", Run: run("worker_refresh"), Files: disk{"/etc/kubernetes/pki/ca.crt": "old", kubeletCA: "old"}, Calls: calls{restartKubelet}, Left: disk{"/etc/kubernetes/pki/ca.crt": "ca"}},
	},
}

const (
	initialised   = "/var/lib/kac/initialised"
	checked       = "/var/lib/kac/checked"
	addonsUpdated = "/var/lib/kac/addons-updated"
	addonsTried   = "/var/lib/kac/addons-tried"

	preflight    = "kubeadm init phase preflight *"
	kubeadmInit  = "kubeadm init --config *"
	renew        = "kubeadm certs renew apiserver *"
	targetHealth = "curl *DescribeTargetHealth*=tg *=i-1 *"
	killAPI      = "ctr * tasks kill kube-apiserver"
)

// controllerFiles has the keys installed already.
func controllerFiles() disk {
	all := disk{
		"/etc/kac/encryption.json": "[kac-encryption-key]", "/etc/kac/credentials/encryption-key": "a&b\n", "/etc/kac/kubeadm.yaml": "host: kac-api-host.invalid",
		"/etc/kac/bootstrap-token.json": "kac-token-id kac-token-id kac-token-secret", "/etc/kac/credentials/bootstrap-token": "id.secret\n", addonsUpdated: "",
		serverCrt: "ca", "/etc/kubernetes/pki/apiserver.key": "ca", "/etc/kubernetes/kubeadm.yaml": `{"kind": "ClusterConfiguration"}`,
	}
	for name := range strings.FieldsSeq("ca.crt ca.key front-proxy-ca.crt front-proxy-ca.key etcd-client.crt etcd-client.key etcd-ca.crt sa.key sa.pub") {
		all["/etc/kac/credentials/"+name], all["/etc/kubernetes/pki/"+name] = "ca", "ca"
	}
	all[keysLoaded] = digestsOf(all, "ca.crt front-proxy-ca.crt etcd-ca.crt sa.key sa.pub encryption-key")
	return all
}

var controllerTable = table{
	scripts: "lib/controller.sh", duty: "controller", files: controllerFiles(),
	answers: answers{says(targetHealth, "<State>healthy</State>"), {To: "ctr * containers list *", Do: `echo "${6##*=}"`}, fails("ctr * tasks kill *")},
	rows: rows{
		{Name: "first boot", Run: run("controller_start"), Files: disk{"/etc/kubernetes/pki/sa.key": absent}, Never: calls{renew, "ctr *", "sync */ca.key.new"},
			Calls: calls{"curl */health", preflight, kubeadmInit + "preflight,addon,show-join-command", "systemctl start kubelet.service", "kubectl */readyz", "input id id secret", throughProxy, targetHealth},
			Left:  disk{initialised: "", checked: "", "/etc/kubernetes/pki/sa.key": "ca", "/etc/kubernetes/pki/encryption.json": "[a&b]\n", "/etc/kubernetes/kubeadm.yaml": "host: api.invalid\n"}},
		{Name: "a broken kube-proxy", Run: run("controller_start"), Answers: answers{fails(throughProxy)}, Status: 1, Err: "gave up waiting for kube-proxy"},
		{Name: "admits by IAM role", Run: run("controller_start"), Files: with(settings("KAC_ADMITS=iam KAC_SERVING_CERTIFICATE=server.pem"), disk{roster: ""}),
			Calls: calls{authenticator, kubeadmInit, "kubectl */readyz", startAdmit}, Status: 1, Err: "serving certificate"},
		{Name: "a broken CoreDNS", Run: run("controller_start"), Files: disk{awaitedCoreDNS: "abc"}, Status: 1, Err: "gave up waiting for the new CoreDNS"},
		{Name: "updates the add-ons", Run: run("controller_start"), Files: with(settings("KAC_SKIP_PHASES=addon/kube-proxy,addon/coredns"), disk{addonsUpdated: absent, addonsTried: ""}), Answers: answers{says(readReady, "yes")}, Calls: calls{"kubectl */readyz", startAddons, targetHealth}},
		{Name: "reboot", Run: run("controller_start"), Files: disk{initialised: "", signalled: ""}, Never: calls{"kubeadm *", targetHealth}},
		{Name: "a host has no load balancer", Run: run("controller_start"), Files: with(onHost, disk{initialised: ""}), Answers: answers{fails("openssl *-checkend 99 *")}, Calls: calls{renew, "systemctl start kubelet.service"}, Never: calls{targetHealth}},
		{Name: "checks only once", Run: run("initialise"), Files: disk{checked: ""}, Calls: calls{kubeadmInit}, Never: calls{preflight}},
		{Name: "skipped checks", Run: run("initialise"), Files: settings("KAC_SKIP_PHASES=a,preflight"), Calls: calls{kubeadmInit}, Never: calls{preflight}},
		{Name: "a second CA is trusted", Run: run("initialise"), Files: oldTrust, Calls: calls{kubeadmInit, "ctr * kill kube-scheduler"}},
		{Name: "one etcd member is enough", Run: try("etcd_has_quorum"), Answers: answers{fails("*//own:2379/health"), fails("*peer:2379/health")}},
		{Name: "no etcd", Run: run("initialise"), Answers: answers{fails("curl */health")}, Status: 1, Never: calls{"kubeadm *"}},
		{Name: "kubeadm fails", Run: run("initialise"), Answers: answers{fails(kubeadmInit)}, Status: 1, Left: disk{initialised: absent}},
		{Name: "an unhealthy target", Run: try("takes_traffic"), Answers: answers{says(targetHealth, "<State>unhealthy</State>")}, Status: 1},
	},
}
