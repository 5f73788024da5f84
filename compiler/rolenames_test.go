package compiler_test

import (
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

func TestRoleNameRules(t *testing.T) {
	const existing = `roleARN: "arn:aws:iam::111122223333:role/a"`
	checkRules(t,
		rule{`etcd: iam: roleName: "a", controllers: iam: roleName: "a"`},
		rule{`etcd: {count: 3, iam: roleName: "a"}, controllers: iam: roleName: "A-2"`, "controllers.iam.roleName: another role is named a-2"},
		rule{`etcd: {count: 1, iam: roleName: "a" * 63}`, "etcd.iam.roleName: a role's name has at most 64"},
		rule{`machines: iam: roleName: "a", nodePools: p: {}`, "machines.iam.roleName: several roles would inherit"},
		rule{`controllers: iam: roleName: "AWSServiceRoleForX"`, "controllers.iam.roleName: names like"},
		rule{`controllers: iam: {roleName: "a", ` + existing + `}`, "controllers.iam.roleName: kac does not change an existing role"},
		rule{`serviceAccounts: s: {namespace: "a", path: "/a/", ` + existing + `}`, "serviceAccounts.s.path: kac does not change an existing role"},
		rule{`account: "444455556666", serviceAccounts: s: {namespace: "a", ` + existing + `}`},
		rule{`serviceAccounts: s: {namespace: "a", targetRoleARN: "export:a"}`, "serviceAccounts.s.targetRoleARN: Pod Identity is a service of EKS"},
	)
}

func TestSecondaryRangeRules(t *testing.T) {
	const refused = "network.secondaryCIDRs[0]: AWS does not add"
	checkRules(t,
		rule{`network: secondaryCIDRs: ["100.64.0.0/16", "10.9.0.0/16"]`},
		rule{`network: secondaryCIDRs: ["172.16.0.0/16"]`, refused},
		rule{`network: secondaryCIDRs: ["198.19.0.0/16"]`, refused},
		rule{`network: {cidr: "10.1.0.0/16", secondaryCIDRs: ["10.0.0.0/20"]}`, refused},
		rule{`network: {cidr: "172.16.0.0/16", secondaryCIDRs: ["172.31.0.0/16"]}`, refused},
		rule{`network: {cidr: "100.64.0.0/16", secondaryCIDRs: ["10.9.0.0/16"]}`, refused},
		rule{`network: podSubnetsCIDR: "100.64.0.0/16"`, "network.podSubnetsCIDR: pod subnets are for EKS"},
	)
}

func TestRolesOfSelfManagedClusters(t *testing.T) {
	t.Parallel()
	b := clustertest.MustCompile(t, smallest+`
		network: zones: ["us-west-2a"]
		etcd: {count: 3, iam: roleName: "store"}
		serviceAccounts: app: {namespace: "web", roleARN: "arn:aws:iam::444455556666:role/team/app"}`)
	etcd, controlPlane := string(b.Files["cloudformation/etcd.json"]), string(b.Files["cloudformation/control-plane.json"])
	for _, name := range []string{"store-0", "store-1", "store-2"} {
		if strings.Count(etcd, `"RoleName": "`+name+`"`) != 1 {
			t.Errorf("no one role is named %s", name)
		}
	}
	if !strings.Contains(controlPlane, `"Value": "arn:aws:iam::444455556666:role/team/app"`) || strings.Contains(controlPlane, "AssumeRoleWithWebIdentity") {
		t.Errorf("the existing role must be an output, and no resource:\n%s", controlPlane)
	}
	if !strings.Contains(controlPlane, "AWS::IAM::OIDCProvider") {
		t.Error("the existing role has no provider to trust")
	}
}
