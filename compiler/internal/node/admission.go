package node

import (
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/yamltext"
)

// webhookKubeconfig is written by the authenticator, in a folder that the API server's pod has.
const webhookKubeconfig = pki + "authenticator.conf"

// admitWorkers gives a controller what lib/admission.sh needs.
func (m *machine) admitWorkers() {
	k := m.spec.Kubernetes
	if k.Admits(spec.JoinByToken) {
		m.useCredentials(plan.BootstrapToken)
		m.Write("/etc/kac/bootstrap-token.json", bootstrapTokenSecret())
	}
	if !k.Admits(spec.JoinByIAM) {
		return
	}
	m.env["KAC_ADMITS"] = "iam"
	if k.Admits(spec.JoinByToken) {
		m.env["KAC_ADMITS"] = "iam token"
	}
	m.addScripts("bin/admit lib/requests.sh lib/roster.sh units/kac-admit.service units/kac-authenticator.service")
	m.downloadAuthenticator()
	m.Write("/etc/kac/authenticator.json", jsonDocuments(spec.Document{
		"clusterID": m.clusterID(),
		"server": spec.Document{
			"partition":          m.plan.Partition.Name,
			"hostname":           "127.0.0.1",
			"stateDir":           "/var/lib/kac/authenticator",
			"generateKubeconfig": webhookKubeconfig,
			"backendMode":        []string{"DynamicFile"},
			"dynamicFilePath":    "/var/lib/kac/authenticator/roles.json",
		},
	}))
	m.set("KAC_VPC", m.plan.Network.VPC)
	m.env["KAC_CLUSTER"] = m.plan.Name
	m.allow("Learn which pools there are", m.bucketARN(), "s3:ListBucket").Conditions = []plan.Condition{
		{Operator: "StringEquals", Key: "s3:prefix", Values: []plan.Value{plan.Text(m.plan.Name + "/assets/pool-")}},
	}
	// The pattern covers every pool, so that adding one changes nothing here.
	read := m.allow("Learn which roles and hosts may join", plan.Ref(plan.KindStackID, ""), "cloudformation:DescribeStackResource")
	read.Resources = append(read.Resources, m.regionalARN("cloudformation", plan.Text("stack/"+m.plan.Name+"-pool-*/*")))
	m.allow("Learn which addresses a node has", plan.Text("*"), "ec2:DescribeInstances")
}

// trustNodes sets the API server's flags for joining by IAM role.
func (b *Builder) trustNodes(flags flagSet) {
	k := b.spec.Kubernetes
	if k.Admits(spec.JoinByIAM) {
		flags.fixed["authentication-token-webhook-config-file"] = webhookKubeconfig
	}
	if k.VerifiesKubelets() {
		flags.fixed["kubelet-certificate-authority"] = pki + "ca.crt"
	}
}

// addJoinRules adds the objects that joining by IAM role needs in the cluster.
func (b *Builder) addJoinRules() {
	if !b.spec.Kubernetes.Admits(spec.JoinByIAM) {
		return
	}
	const name = "node-join"
	if slices.ContainsFunc(b.plan.Addons, func(a plan.Addon) bool { return a.Name == name }) {
		b.report.Errorf(diag.At("kubernetes", "nodeJoin"), "this needs the add-on name %s, which a plugin has taken", name)
	}
	objects := []spec.Document{letHostsAsk()}
	if b.spec.Network.CNI == "flannel" {
		objects = append(objects, confineFlannel()...)
	}
	contents, _ := yamltext.Stream(objects...) // the values are kac's own
	b.plan.Addons = append(b.plan.Addons, plan.Addon{Name: name, Contents: contents})
}

// letHostsAsk lets an existing host's token make a certificate request, which only lib/requests.sh approves.
// kubeadm's own group of tokens would not do: Kubernetes approves any node's name for those.
func letHostsAsk() spec.Document {
	const rbac = "rbac.authorization.k8s.io"
	return spec.Document{
		"apiVersion": rbac + "/v1",
		"kind":       "ClusterRoleBinding",
		"metadata":   spec.Document{"name": "kac:node-join"},
		"roleRef":    spec.Document{"apiGroup": rbac, "kind": "ClusterRole", "name": "system:node-bootstrapper"},
		"subjects":   []spec.Document{{"apiGroup": rbac, "kind": "Group", "name": "system:bootstrappers"}},
	}
}

// confineFlannel holds Flannel's token, which every worker has, to its own Node. RBAC lets it patch the status of any, and
// that includes the metadata: a worker could take another's pod traffic, or label itself a controller.
func confineFlannel() []spec.Document {
	const api, name = "admissionregistration.k8s.io/v1", "kac-flannel-own-node"
	metadata := spec.Document{"name": name}
	return []spec.Document{{
		"apiVersion": api, "kind": "ValidatingAdmissionPolicy", "metadata": metadata,
		"spec": spec.Document{
			"matchConstraints": spec.Document{"resourceRules": []spec.Document{
				{"apiGroups": []string{""}, "apiVersions": []string{"v1"}, "resources": []string{"nodes/status"}, "operations": []string{"UPDATE"}},
			}},
			"matchConditions": []spec.Document{{"name": "is-flannel", "expression": "request.userInfo.username == 'system:serviceaccount:kube-system:flannel'"}},
			"validations": []spec.Document{{
				"expression": "object.metadata.name in request.userInfo.extra['authentication.kubernetes.io/node-name']",
				"message":    "Flannel may change only the Node that it runs on",
			}, {
				"expression": "object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences",
				"message":    "Flannel may change no labels or owners",
			}},
		},
	}, {
		"apiVersion": api, "kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata,
		"spec": spec.Document{"policyName": name, "validationActions": []string{"Deny"}},
	}}
}
