package ekstest

import (
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

const (
	ownRole    = `"arn:aws:iam::111122223333:role/team/own"`
	targetRole = `"arn:aws:iam::444455556666:role/target"`
)

// expectFaults wants one diagnostic of each input, and is given how it starts.
func expectFaults(t *testing.T, cases map[string]string) {
	t.Helper()
	for input, want := range cases {
		if _, faults := clustertest.Compile(t, base+input); len(faults) != 1 || !strings.HasPrefix(string(faults[0].Severity)+": "+faults[0].Summary(), want) {
			t.Errorf("%s\nwant just %s, got\n%s", input, want, faults)
		}
	}
}

func TestExistingRolesOfServiceAccounts(t *testing.T) {
	b := mustCompile(t, base+`nodePools: p: {}
		account: "111122223333"
		eks: addons: "aws-ebs-csi-driver": {}
		serviceAccounts: {
			associated: {namespace: "a", roleARN: `+ownRole+`}
			annotated: {namespace: "a", via: "irsa", roleARN: `+targetRole+`}
			"ebs-csi-controller-sa": {namespace: "kube-system", roleARN: "export:ebs"}
		}`)
	stack := template(t, b, "control-plane")
	if roles := stack.ofType("AWS::IAM::Role"); len(roles) != 1 {
		t.Errorf("only the cluster's role is kac's to make, and there are %v", roles)
	}
	stack.ofType("AWS::EKS::PodIdentityAssociation")[0].at("Properties", "RoleArn").is(ownRole)
	stack.at("Outputs", "ServiceAccountRoleAnnotated", "Value").is(targetRole)
	stack.at("Resources", "OIDCProvider", "Type").is(`"AWS::IAM::OIDCProvider"`)
	if accounts := b.Manifest.EKS.ServiceAccounts; len(accounts) != 1 || accounts[0].RoleARN.Output != "ServiceAccountRoleAnnotated" {
		t.Errorf("the pipeline is to annotate %+v", accounts)
	}
	template(t, b, "addons").properties("AddonAwsEbsCsiDriver").at("PodIdentityAssociations", "0", "RoleArn").is(`{"Fn::ImportValue": "ebs"}`)
}

func TestPodIdentityIntoAnotherAccount(t *testing.T) {
	b := mustCompile(t, base+`nodePools: p: {}, account: "111122223333"
		serviceAccounts: app: {namespace: "a", roleName: "hop", targetRoleARN: `+targetRole+`, sessionTags: false}`)
	stack := template(t, b, "control-plane")
	stack.ofType("AWS::EKS::PodIdentityAssociation")[0].at("Properties").is(`{"ClusterName": {"Ref": "Cluster"}, "Namespace": "a", "ServiceAccount": "app",
		"RoleArn": {"Fn::GetAtt": ["ServiceAccountRoleApp", "Arn"]}, "TargetRoleArn": ` + targetRole + `, "DisableSessionTags": true}`)
	role := stack.properties("ServiceAccountRoleApp")
	role.at("RoleName").is(`"hop"`)
	role.at("Policies", "0", "PolicyDocument", "Statement").is(`[{"Sid": "TakeTheTargetRole", "Effect": "Allow",
		"Action": ["sts:AssumeRole", "sts:TagSession"], "Resource": [` + targetRole + `]}]`)
	stack.at("Outputs", "ExternalIDApp", "Value", "Fn::GetAtt", "1").is(`"ExternalId"`)
	for _, s := range b.Manifest.Stacks {
		if named := slices.Contains(s.Capabilities, "CAPABILITY_NAMED_IAM"); named != (s.Name == "demo-control-plane") {
			t.Errorf("%s needs %q", s.Name, s.Capabilities)
		}
	}
}

func TestRoleFaults(t *testing.T) {
	const account = `nodePools: p: {}, serviceAccounts: s: namespace: "a", serviceAccounts: s: `
	expectFaults(t, map[string]string{
		account + `{via: "irsa", targetRoleARN: ` + targetRole + `}`:          "error: serviceAccounts.s.targetRoleARN: this is for Pod Identity",
		account + `{roleARN: ` + ownRole + `, targetRoleARN: roleARN}`:        "error: serviceAccounts.s.targetRoleARN: this is the service account's own role",
		account + `roleARN: ` + targetRole + `, account: "111122223333"`:      "error: serviceAccounts.s.roleARN: this is in the account 444455556666",
		account + `targetRoleARN: "arn:aws-cn:iam::444455556666:role/a"`:      "error: serviceAccounts.s.targetRoleARN: the ARN is in the partition aws-cn",
		account + `roleName: "a", nodePools: p: iam: roleName: "A"`:           "error: serviceAccounts.s.roleName: another role is named A",
		account + `roleName: "a", eks: addons: "vpc-cni": iam: roleName: "a"`: "error: eks.addons.vpc-cni.iam.roleName: another role is named a",

		`nodePools: p: {}, eks: addons: "vpc-cni": {}, serviceAccounts: "aws-node": {namespace: "kube-system", sessionTags: false}`: "error: serviceAccounts.aws-node.sessionTags: an EKS add-on makes",
	})
}
