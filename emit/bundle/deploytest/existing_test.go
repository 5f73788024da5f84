//go:build unix

package deploytest

import (
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/shelltest"
)

// ownersCluster is what another tool has made.
type ownersCluster struct {
	described               fields
	addons, entries         []string
	associations, providers []fields
}

const (
	issuerHost  = "oidc.invalid/id/A1"
	bareGuest   = `{"Parameters": {"Endpoint": {}}, "Resources": {}}`
	guestClaims = `{"Parameters": {"Endpoint": {}}, "Resources": {
		"A": {"Type": "AWS::EKS::Addon", "Properties": {"AddonName": "metrics-server"}},
		"B": {"Type": "AWS::EKS::AccessEntry", "Properties": {"PrincipalArn": "` + role + `"}},
		"C": {"Type": "AWS::EKS::PodIdentityAssociation", "Properties": {"Namespace": "n", "ServiceAccount": "s"}},
		"D": {"Type": "AWS::IAM::OIDCProvider", "Properties": {"Url": {"Ref": "OIDCIssuer"}}}, "E": {"Type": "AWS::SNS::Topic"}}}`
	ownedByKac = "nothing was changed: dev-control-plane holds a control plane that kac made*"
)

func owners(w *world) {
	w.described = fields{
		"status": "ACTIVE", "version": "1.36", "endpoint": "https://api.invalid", "certificateAuthority": fields{"data": "Y2E="},
		"identity": fields{"oidc": fields{"issuer": "https://" + issuerHost}}, "accessConfig": fields{"authenticationMode": "API_AND_CONFIG_MAP"},
		"resourcesVpcConfig":      fields{"vpcId": "vpc-0a1b2c3d", "clusterSecurityGroupId": "sg-0a1b2c3d"},
		"kubernetesNetworkConfig": fields{"serviceIpv4Cidr": "10.100.0.0/16"}, "deletionProtection": true,
	}
}

// guest gives the bundle a control-plane stack for the owner's cluster.
func guest(w *world) {
	owners(w)
	stacks("control-plane")(w)
	becomes("control-plane", bareGuest)(w)
	w.manifest.EKS = &manifest.EKS{Existing: &manifest.Existing{Stack: "dev-control-plane", Version: "1.36", Facts: []manifest.Fact{
		{Field: "eks.existing.endpoint", Path: "endpoint", Parameter: "Endpoint"},
		{Field: "network.vpcID", Path: "resourcesVpcConfig.vpcId", Value: "vpc-0a1b2c3d"},
	}}}
}

func guestRuns(template string) step {
	return func(w *world) {
		deployed("control-plane")(w)
		was("control-plane", template)(w)
	}
}

func clusterHas(key string, value any) step { return func(w *world) { w.described[key] = value } }

func ownerHasAll(w *world) {
	w.addons, w.entries = []string{"metrics-server", "eks-pod-identity-agent"}, []string{role}
	w.associations, w.providers = []fields{{"namespace": "n", "serviceAccount": "s"}}, []fields{{"Arn": "arn:aws:iam::" + accountID + ":oidc-provider/" + issuerHost}}
}

func needsOwners(w *world) {
	w.manifest.EKS.Existing.NeedsOIDCProvider, w.manifest.EKS.Existing.NeedsPodIdentityAgent = true, true
}

// onlyReads wants every call to EKS or IAM to be a question, and none to go to the cluster itself.
func onlyReads(w *world) {
	for _, c := range w.calls {
		asks := shelltest.Match("aws * describe-*", c) || shelltest.Match("aws * list-*", c)
		if (strings.HasPrefix(c, "aws eks ") || strings.HasPrefix(c, "aws iam ")) && !asks || strings.HasPrefix(c, "kubectl") {
			w.fault("%s may change the owner's cluster", c)
		}
	}
}

var (
	guestCreated = lines{"create dev-control-plane"}
	eksctlsStack = foreign("eksctl-dev-cluster", "EKS cluster [created and managed by eksctl]")
)

var existingRows = []row{
	{
		name: "the cluster's facts are passed to its stack alone", given: steps{guest, stacks("pool-a")}, writes: lines{"create dev-control-plane", "create dev-pool-a"},
		then: steps{onlyReads, sent("control-plane", `.Parameters | map(.[]) | join(" ")`, "Endpoint https://api.invalid"), sent("pool-a", ".Parameters | length", "0")},
	},
	{name: "a plan of a guest", given: steps{guest, guestRuns(guestClaims)}, args: "plan", status: 3, writes: planned("control-plane"), then: steps{onlyReads}},
	{name: "no such cluster", given: steps{guest, denied("aws eks *")}, status: 1, stderr: lines{denial, "error: cannot read the EKS cluster dev in account *"}},
	refusal("a cluster that is being deleted", "", "*the EKS cluster dev is DELETING", guest, clusterHas("status", "DELETING")),
	{
		name: "an input that describes another cluster", given: steps{guest, clusterHas("resourcesVpcConfig", fields{"vpcId": "vpc-2"}), clusterHas("endpoint", nil)}, status: 1,
		stderr: lines{"error: *does not describe the EKS cluster dev", "  eks.existing.endpoint: the cluster has none", "  network.vpcID: the cluster has vpc-2"},
	},
	refusal("nodes may not get ahead of the owner", "", "*the cluster runs Kubernetes 1.35, and its owner must upgrade it*", guest, clusterHas("version", "1.35")),
	{name: "the owner has upgraded", given: steps{guest, clusterHas("version", "1.37")}, writes: guestCreated, stderr: lines{"warning: the cluster runs Kubernetes 1.37*"}},
	{name: "what the owner lacks is made", given: steps{guest, becomes("control-plane", guestClaims)}, writes: guestCreated, then: steps{onlyReads}},
	{
		name: "what the owner has is not taken over", given: steps{guest, becomes("control-plane", guestClaims), ownerHasAll}, status: 1,
		stderr: lines{"error: *the cluster has these already*", "  add-on metrics-server", "  access-entry " + role, "  association n/s", "  provider " + issuerHost},
	},
	{name: "what a guest has made is its own", given: steps{guest, becomes("control-plane", guestClaims), guestRuns(guestClaims), ownerHasAll}, writes: lines{"update dev-control-plane"}},
	{
		name: "a cluster whose add-ons cannot be listed", given: steps{guest, becomes("control-plane", guestClaims), denied("aws eks list-addons *")},
		status: 1, stderr: lines{denial, "error: cannot tell whether the cluster has the add-on metrics-server"},
	},
	refusal("a cluster without access entries", "", "*the cluster takes no access entries*",
		guest, becomes("control-plane", guestClaims), clusterHas("accessConfig", fields{"authenticationMode": "CONFIG_MAP"})),
	{name: "such a cluster takes managed pools", given: steps{guest, clusterHas("accessConfig", fields{"authenticationMode": "CONFIG_MAP"})}, writes: guestCreated},
	{name: "the owner's agent and provider serve", given: steps{guest, needsOwners, ownerHasAll}, writes: guestCreated},
	refusal("a cluster without a provider", "", "*Set eks.oidcProvider to true", guest, needsOwners),
	{
		name: "a cluster without the agent", given: steps{guest, needsOwners, ownerHasAll, func(w *world) { w.addons = nil }},
		writes: guestCreated, stderr: lines{"warning: the cluster lacks the add-on eks-pod-identity-agent*"},
	},
	refusal("no acknowledgement lets a guest delete a cluster that kac made", "--acknowledge mode-changed", ownedByKac,
		guest, guestRuns(`{"Resources": {"Cluster": {"Type": "AWS::EKS::Cluster"}}}`), func(w *world) { w.manifest.DestructiveCodes = []string{"mode-changed"} }),
	refusal("destroy spares a cluster that kac made under that name", "destroy --yes", ownedByKac, guest, guestRuns(template), running("pool-a")),
	{
		name: "destroy deletes only a guest's stacks", given: steps{guest, guestRuns(guestClaims), running("pool-a"), ownerHasAll, eksctlsStack, foreign("dev-pool-x", "Theirs")},
		args: "destroy --yes", writes: lines{"delete dev-pool-a", "delete dev-control-plane"}, stdout: "the EKS cluster dev stays", then: steps{onlyReads, neverSays("is destroyed")},
	},
	{
		name: "--prune deletes only a guest's pools", given: steps{guest, deployed("pool-a"), eksctlsStack, foreign("eksctl-dev-nodegroup-a", "EKS nodes")},
		args: "--prune", writes: lines{"create dev-control-plane", "delete dev-pool-a"}, then: steps{onlyReads},
	},
}

// The rows state their own manifest. This holds the script to the one that kac writes.
func TestACompiledGuestIsDeployed(t *testing.T) {
	t.Parallel()
	b := clustertest.MustCompile(t, `name: "dev", region: "us-west-2", kubernetes: version: "1.36", assets: bucket: "ours"
		network: {vpcID: "vpc-0a1b2c3d", cidr: "192.168.0.0/16", serviceCIDR: "10.100.0.0/16", subnets: a: {id: "subnet-0a1b2c3d", zone: "us-west-2a", cidr: "192.168.0.0/19"}}
		eks: {existing: securityGroupID: "sg-0a1b2c3d", oidcProvider: true, admins: ["`+role+`"], addons: "eks-pod-identity-agent": {}}
		proxy: https: "http://proxy.invalid"
		serviceAccounts: s: namespace: "n"
		nodePools: a: {min: 1, max: 3}`)
	mustPass(t, row{given: steps{compiled(b), owners, ownerHasAll}, status: 1, stderr: lines{
		"error: *the cluster has these already*", "  access-entry " + role, "  add-on eks-pod-identity-agent", "  provider " + issuerHost, "  association n/s",
	}})
	mustPass(t, row{
		given:  steps{compiled(b), owners},
		writes: lines{"put ours/dev/assets/*", "create dev-network", "create dev-control-plane", "create dev-pool-a"},
		stderr: lines{"warning: kubectl is not on the PATH, * daemonset/eks-pod-identity-agent *"},
		then: steps{onlyReads, sent("control-plane", `.Parameters | map(.[]) | join(" ")`,
			"Endpoint https://api.invalid CertificateAuthorityData Y2E= SecurityGroup sg-0a1b2c3d OIDCIssuer https://"+issuerHost)},
	})
}
