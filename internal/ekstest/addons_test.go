package ekstest

import (
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

const pool = base + "nodePools: a: {}\n"

func TestNetworkAndDNSArePreserved(t *testing.T) {
	b := mustCompile(t, pool+`eks: addons: {"vpc-cni": {}, "kube-proxy": preserveOnDelete: false, coredns: {}, "metrics-server": {}}`)
	template(t, b, "control-plane").properties("AddonVpcCni").at("PreserveOnDelete").is("true")
	template(t, b, "control-plane").properties("AddonKubeProxy").at("PreserveOnDelete").is("null")
	template(t, b, "addons").properties("AddonCoredns").at("PreserveOnDelete").is("true")
	template(t, b, "addons").properties("AddonMetricsServer").at("PreserveOnDelete").is("null")

	// kac adopts these unasked.
	for _, input := range []string{pool + "eks: autoMode: {}", base + `eks: fargateProfiles: a: selectors: [{namespace: "kube-system"}]`} {
		template(t, mustCompile(t, input), "addons").properties("AddonCoredns").at("PreserveOnDelete").is("true")
	}
}

func TestFunctionsInAConfiguration(t *testing.T) {
	b := mustCompile(t, pool+`eks: addons: coredns: configuration: {
		replicaCount: 3
		podLabels: {vpc: "Fn::ImportValue": "demo-network:VPC", text: "${a} \"b\"", account: Ref: "AWS::AccountId"}
		tolerations: [{operator: "Exists"}, {key: "Fn::Sub": "${AWS::Region}"}]
	}`)
	template(t, b, "addons").properties("AddonCoredns").at("ConfigurationValues").is(`{"Fn::Join": ["", [
		"{\"podLabels\":{\"account\":\"", {"Ref": "AWS::AccountId"},
		"\",\"text\":\"${a} \\\"b\\\"\",\"vpc\":\"", {"Fn::ImportValue": "demo-network:VPC"},
		"\"},\"replicaCount\":3,\"tolerations\":[{\"operator\":\"Exists\"},{\"key\":\"", {"Fn::Sub": "${AWS::Region}"}, "\"}]}"]]}`)
}

func TestTagsAndProxyReachEKSAddons(t *testing.T) {
	b := mustCompile(t, pool+`tags: team: "a", proxy: https: "http://proxy.example.com:3128"
		eks: addons: {"vpc-cni": configuration: env: WARM_IP_TARGET: "2", "aws-ebs-csi-driver": {}, "aws-efs-csi-driver": {}}`)
	template(t, b, "control-plane").properties("AddonVpcCni").at("ConfigurationValues").is(`"{\"env\":{\"ADDITIONAL_ENI_TAGS\":\"{\\\"team\\\":\\\"a\\\"}\",\"WARM_IP_TARGET\":\"2\"}}"`)
	ebs := template(t, b, "addons").properties("AddonAwsEbsCsiDriver").at("ConfigurationValues")
	for _, text := range []string{`extraVolumeTags\":{\"team\":\"a\"}`, `http_proxy\":\"http://proxy.example.com:3128`, "169.254.170.23"} {
		ebs.holds(text, true)
	}
	template(t, b, "addons").properties("AddonAwsEfsCsiDriver").at("ConfigurationValues").is("null")
}

// The control plane's stack could not drop the provider with the last role while the add-ons' stack imported it.
func TestAddonsDoNotImportTheOIDCProvider(t *testing.T) {
	addons := template(t, mustCompile(t, pool+`eks: addons: "aws-ebs-csi-driver": iam: via: "irsa"`), "addons")
	addons.holds("control-plane:OIDCProvider", false)
	addons.holds(`["arn:aws:iam::",{"Ref":"AWS::AccountId"},":oidc-provider/"`, true)
}

func TestTheProxyReachesEKSsOwnWorkloads(t *testing.T) {
	const proxy = `proxy: https: "http://proxy.example.com:3128"` + "\n"
	for input, want := range map[string]string{
		proxy:                               "daemonset/aws-node after control-plane",
		proxy + "eks: privateAccess: false": "daemonset/aws-node after control-plane, daemonset/kube-proxy after control-plane",
		proxy + `eks: addons: "aws-efs-csi-driver": {}`:                        "daemonset/aws-node after control-plane, daemonset/eks-pod-identity-agent after control-plane, deployment/efs-csi-controller after addons",
		proxy + "eks: preinstalledAddons: false, nodePools: a: managed: false": "",
		"": "",
	} {
		b := clustertest.MustCompile(t, pool+input)
		var got []string
		output := template(t, b, "control-plane").at("Outputs", "ProxiedWorkloads", "Value")
		if p := b.Manifest.EKS.Proxy; p != nil {
			for _, w := range p.Workloads {
				got = append(got, w.Object+" after "+strings.TrimPrefix(w.Stack, "demo-"))
				output.holds(w.Object, true)
			}
			direct := strings.Contains(p.Variables["NO_PROXY"], ".eks.amazonaws.com")
			if p.Variables["HTTPS_PROXY"] != "http://proxy.example.com:3128" || direct == strings.Contains(input, "privateAccess") {
				t.Errorf("%s gives the variables %v", input, p.Variables)
			}
		} else {
			output.is("null")
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gives %q, want %s", input, got, want)
		}
	}
}

func TestOnlyPoolsWithNoWayOutNeedTheProxy(t *testing.T) {
	const (
		proxy  = `proxy: https: "http://proxy.example.com:3128"` + "\n"
		closed = `network: nat: "none"` + "\n"
	)
	for input, want := range map[string]string{
		"": "",
		closed + `nodePools: open: subnets: ["public-a"]`:                                                               "demo-pool-a",
		closed + `eks: {preinstalledAddons: false, addons: "eks-pod-identity-agent": {}}, nodePools: a: managed: false`: "",
	} {
		if got := clustertest.MustCompile(t, pool+proxy+input).Manifest.EKS.Proxy.NeededBy; strings.Join(got, " ") != want {
			t.Errorf("%s: the proxy is needed by %q, want %q", input, got, want)
		}
	}
}
