//go:build linux

package scripts

import "encoding/base64"

const (
	awkwardLogin = `ro$bot:p"a\s&s:w #1`
	hostsFile    = "/etc/containerd/certs.d/r.invalid/hosts.toml"

	ecrProvider = "/opt/kac/credential-providers/ecr-credential-provider"
	ecrPull     = "ctr --namespace k8s.io images pull --hosts-dir /run/kac/ecr --skip-metadata ecr.invalid/pause:1"
	ecrRegistry = "111122223333.dkr.ecr.region.invalid"
	ecrChart    = "oci://" + ecrRegistry + "/charts/a"
	// pullsFromECR gives the provider a stand-in under its whole path.
	pullsFromECR = "function " + ecrProvider + " { record_input; stand_in step; }; "
)

var (
	encodedLogin = base64.StdEncoding.EncodeToString([]byte(awkwardLogin))
	withLogins   = with(settings("KAC_CREDENTIALS='ca.crt x.invalid.login r.invalid.5000.login' KAC_LOGINS='x.invalid r.invalid:5000'"), disk{
		"/etc/kac/credentials/x.invalid.login": awkwardLogin + "\r\n", "/etc/kac/credentials/r.invalid.5000.login": "u:p",
	})
	ecrAnswers   = says("step", `{"auth":{"a":{"username":"AWS","password":"secret"}}}`)
	hostsPattern = disk{"/etc/kac/registries/r.invalid": "a = \"@x.invalid.login@\"\nb = \"@r.invalid.5000.login@\"\n"}
	filledHosts  = disk{hostsFile: `a = "Basic ` + encodedLogin + "\"\nb = \"Basic dTpw\"\n"}
)

var loginsTable = table{
	scripts: "lib/logins.sh", files: withLogins,
	answers: answers{says("step", `{"auth":{"ecr.invalid":{"username":"u","password":"p"}}}`), {To: ecrPull, Do: "cp /run/kac/ecr/ecr.invalid/hosts.toml kept"}},
	rows: rows{
		{Name: "a download logs in", Run: run("download https://X.invalid:443/tool file"), Calls: calls{`input header = "Authorization: Basic ` + encodedLogin + `"`}, Never: calls{"curl *Basic*"}},
		{Name: "on its own port", Run: run("download https://r.invalid:5000/tool file"), Calls: calls{`input header = "Authorization: Basic dTpw"`}},
		{Name: "and nowhere else", Never: calls{"input header*"},
			Run: run("for url in https://r.invalid/a https://y.invalid/x.invalid https://xx.invalid/a https://x.invalid.org/a http://x.invalid/a; do download $url file; done")},

		{Name: "registries get their logins", Run: run("fill_logins; find /etc/containerd -type f -perm /077"), Out: "",
			Files: with(hostsPattern, disk{"/etc/kac/registries/_default": "mirrors"}), Left: with(filledHosts, disk{"/etc/containerd/certs.d/_default/hosts.toml": "mirrors\n"})},
		{Name: "a cluster without any", Run: run("fill_logins"), Left: disk{"/etc/containerd": absent}},
		{Name: "a host that had logins keeps its new mirrors", Run: run("fill_logins"), Left: disk{hostsFile: "new"},
			Files: with(settings("KAC_CREDENTIALS=ca.crt"), disk{"/etc/kac/registries/r.invalid": "old", hostsFile: "new"})},
		{Name: "the pattern of a login that is gone", Run: run("fill_logins"), Files: disk{"/etc/kac/registries/r.invalid": `a = "@gone.invalid.login@"`}, Left: disk{hostsFile: absent}},
		{Name: "a disk that fails", Run: try("fill_logins"), Files: hostsPattern, Answers: answers{fails("sync *")}, Status: 1},

		{Name: "an image from ECR", Run: run(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Calls: calls{`input *"image": "ecr.invalid/pause:1"}`, ecrPull},
			Left: disk{"kept": "\n[header]\nauthorization = \"Basic dTpw\"\n", "/run/kac/ecr": absent}},
		{Name: "its mirrors go first", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Left: disk{"kept": "own\n[header]*"},
			Files: disk{"/etc/containerd/certs.d/ecr.invalid/hosts.toml": "own", "/etc/containerd/certs.d/_default/hosts.toml": "all"}},
		{Name: "or those of all registries", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Files: disk{"/etc/containerd/certs.d/_default/hosts.toml": "all"}, Left: disk{"kept": "all\n[header]*"}},
		{Name: "an image that is there", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Answers: answers{says("ctr * list *", "ecr.invalid/pause:1")}, Never: calls{"step", ecrPull}},
		{Name: "no login from ECR", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Answers: answers{fails("step")}, Status: 1, Never: calls{ecrPull}},
		{Name: "no room for it", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Answers: answers{fails("sync *")}, Status: 1, Never: calls{ecrPull}},
		{Name: "a pull that fails leaves no login", Run: try(pullsFromECR + "pull_from_ecr ecr.invalid/pause:1"), Answers: answers{fails(ecrPull)}, Status: 1, Left: disk{"/run/kac/ecr": absent}},
	},
}

func asHelm(arguments string) string {
	return run(`source /opt/kac/lib/helm.sh; log_helm_in
command() { if [[ $2 == repo || $2 == registry ]]; then record_input; fi; stand_in "$@"; }
helm ` + arguments + " || exit")
}

var helmTable = table{scripts: "lib/helm.sh", files: withLogins, rows: rows{
	{Name: "a chart is pulled with a login", Run: asHelm("pull chart --version 1 --repo https://x.invalid/charts --untar"), Never: calls{"helm *#1*"},
		Calls: calls{`input p"a\s&s:w #1`, "helm repo add kac https://x.invalid/charts --force-update --username ro$bot --password-stdin", "helm pull kac/chart --version 1 --untar"}},
	{Name: "and installed", Run: asHelm("upgrade name chart --repo https://x.invalid"), Calls: calls{"helm repo add *", "helm upgrade name kac/chart"}},
	{Name: "a refused login", Run: asHelm("pull chart --repo https://x.invalid"), Answers: answers{fails("helm repo *")}, Status: 1, Never: calls{"helm pull *"}},
	{Name: "another repository gets none", Run: asHelm("pull chart --repo https://y.invalid"), Calls: calls{"helm pull chart --repo https://y.invalid"}, Never: calls{"helm repo *"}},
	{Name: "a chart in ECR", Run: pullsFromECR + asHelm("upgrade name "+ecrChart), Files: settings(""), Never: calls{"helm *secret*"},
		Answers: answers{ecrAnswers, {To: "helm upgrade *", Do: `echo "$HELM_REGISTRY_CONFIG" >kept`}}, Left: disk{"kept": "*/run/kac/helm/ecr.json\n"},
		Calls: calls{`input *"image": "` + ecrRegistry + `/charts/a"}`, "input secret", "helm registry login " + ecrRegistry + " --username AWS --password-stdin", "helm upgrade name " + ecrChart}},
	{Name: "no login from ECR", Run: pullsFromECR + asHelm("pull "+ecrChart), Answers: answers{fails("step")}, Status: 1, Never: calls{"helm *"}},
	{Name: "ECR refuses its login", Run: pullsFromECR + asHelm("pull "+ecrChart), Answers: answers{ecrAnswers, fails("helm registry *")}, Status: 1, Never: calls{"helm pull *"}},
	{Name: "ECR's login goes nowhere else", Run: pullsFromECR + asHelm("pull oci://x.invalid/"+ecrRegistry+"/a"), Calls: calls{"helm pull *"}, Never: calls{"step", "helm registry *"}},
	{Name: "a controller without pullFromECR", Run: asHelm("pull " + ecrChart), Calls: calls{"helm pull " + ecrChart}, Never: calls{"helm registry *"}},
	{Name: "registries of charts", Run: asHelm("version"),
		Left: disk{"/run/kac/helm/registries.json": `{"auths": {"x.invalid": {"auth": "` + encodedLogin + `"}, "r.invalid:5000": {"auth": "dTpw"}}}` + "\n"}},
	{Name: "a cluster without logins", Run: asHelm("version"), Files: settings(""), Calls: calls{"helm version"}, Left: disk{"/run/kac/helm": absent}},
}}

var eksLoginsTable = table{
	scripts: "eks/logins.sh", files: hostsPattern,
	answers: answers{says("aws s3 cp --region r s3://b/p/x.invalid.login -", awkwardLogin+"\r\n"), says("aws s3 cp --region r s3://b/p/r.invalid.5000.login -", "u:p")},
	rows: rows{
		{Name: "at boot", Run: script("eks/logins.sh r b p") + "; find /etc/containerd -type f -perm /077", Left: with(filledHosts, disk{"/etc/kac/logins-source": "r b p\n"}), Out: ""},
		{Name: "later", Run: script("eks/logins.sh"), Files: disk{"/etc/kac/logins-source": "r b p\n", hostsFile: "old"}, Left: filledHosts},
		{Name: "a login that two registries share is fetched once", Run: script("eks/logins.sh r b p"), Files: disk{"/etc/kac/registries/s.invalid": `c = "@r.invalid.5000.login@"`},
			Answers: answers{{To: "aws *5000.login -", Out: "u:p", Times: 1}, fails("aws *5000.login -")}, Left: with(filledHosts, disk{"/etc/containerd/certs.d/s.invalid/hosts.toml": "c = \"Basic dTpw\"\n"})},
		{Name: "S3 does not answer", Run: script("eks/logins.sh r b p"), Files: disk{hostsFile: "old"}, Answers: answers{fails("aws *")}, Status: 1, Left: disk{hostsFile: "old"}},
	},
}
