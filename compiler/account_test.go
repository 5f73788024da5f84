package compiler_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

func TestARNsOfAnotherAccount(t *testing.T) {
	const (
		pinned  = `account: "111122223333", `
		foreign = "arn:aws:iam::444455556666:"
		role    = `"` + foreign + `role/a"`
		policy  = `"` + foreign + `policy/a"`
		key     = `"arn:aws:kms:us-west-2:444455556666:key/a"`
		targets = `"arn:aws:elasticloadbalancing:us-west-2:444455556666:targetgroup/a/1"`
		why     = ": this is in the account 444455556666, and AWS takes it only from the cluster's own, 111122223333"
	)
	refused := func(input, field string) rule { return rule{pinned + input, field + why} }
	refusedOnEKS := func(input, field string) rule { return withPool(pinned+input, field+why) }
	checkRules(t,
		refused(`etcd: {count: 1, iam: roleARN: `+role+`}`, "etcd.iam.roleARN"),
		refused(`controllers: iam: instanceProfileARN: "`+foreign+`instance-profile/a"`, "controllers.iam.instanceProfileARN"),
		refused(`nodePools: a: iam: managedPolicyARNs: [`+policy+`]`, "nodePools.a.iam.managedPolicyARNs"),
		refused(`nodePools: a: iam: permissionsBoundaryARN: `+policy, "nodePools.a.iam.permissionsBoundaryARN"),
		refused(`nodePools: a: targetGroupARNs: [`+targets+`]`, "nodePools.a.targetGroupARNs[0]"),
		refused(`apiEndpoints: a: existing: {address: "lb.example.com", targetGroupARN: `+targets+`}`, "apiEndpoints.a.existing.targetGroupARN"),
		refused(`serviceAccounts: a: {namespace: "a", managedPolicyARNs: [`+policy+`]}`, "serviceAccounts.a.managedPolicyARNs"),
		refused(`plugins: a: serviceAccounts: a: {namespace: "a", permissionsBoundaryARN: `+policy+`}`, "plugins.a.serviceAccounts.a.permissionsBoundaryARN"),
		refused(`plugins: a: roles: controllers: iam: managedPolicyARNs: [`+policy+`]`, "plugins.a.roles.controllers.iam.managedPolicyARNs"),
		refusedOnEKS(`eks: roleARN: `+role, "eks.roleARN"),
		refusedOnEKS(`eks: permissionsBoundaryARN: `+policy, "eks.permissionsBoundaryARN"),
		refusedOnEKS(`eks: autoMode: nodeRoleARN: `+role, "eks.autoMode.nodeRoleARN"),
		refusedOnEKS(`eks: fargateProfiles: a: {selectors: [{namespace: "a"}], roleARN: `+role+`}`, "eks.fargateProfiles.a.roleARN"),
		refusedOnEKS(`eks: addons: "vpc-cni": iam: roleARN: `+role, "eks.addons.vpc-cni.iam.roleARN"),
		refusedOnEKS(`eks: addons: "vpc-cni": iam: {via: "irsa", roleARN: `+role+`}`, "eks.addons.vpc-cni.iam.roleARN"),
		refusedOnEKS(`eks: addons: "vpc-cni": iam: managedPolicyARNs: [`+policy+`]`, "eks.addons.vpc-cni.iam.managedPolicyARNs"),
		refusedOnEKS(`nodePools: a: iam: roleARN: `+role, "nodePools.a.iam.roleARN"),

		rule{pinned + `kmsKeyARN: ` + key},
		rule{pinned + `machines: iam: managedPolicyARNs: ["arn:aws:iam::aws:policy/ReadOnlyAccess", "arn:aws:iam::111122223333:policy/a"]`},
		rule{pinned + `machines: iam: statements: a: {actions: ["sts:AssumeRole"], resources: [` + role + `]}`},
		rule{pinned + `controllers: iam: roleARN: "export:a"`},
		withPool(pinned+`eks: {secretsKMSKeyARN: `+key+`, admins: [`+role+`], accessEntries: a: principalARN: "`+foreign+`user/a"}`),
	)
}

// YAML's plain 012345678901 is no number to kac, and 012345670123 no octal one.
func TestEveryTemplateAssertsTheAccount(t *testing.T) {
	t.Parallel()
	const cluster = "name: demo\nregion: us-west-2\nnetwork: {zones: [us-west-2a, us-west-2b]}\nnodePools: {a: {}}\n"
	for account, mode := range map[string]string{
		"012345678901": "kubernetes: {version: 1.36.8}\n",
		"012345670123": "kubernetes: {version: '1.36'}\neks: {addons: {coredns: {}}}\n",
	} {
		b, faults := clustertest.CompilePaths(clustertest.Save(t, "cluster.yaml", []byte(cluster+mode+"account: "+account)))
		if b == nil {
			t.Fatal(faults)
		}
		if b.Manifest.Account != account {
			t.Errorf("the manifest has the account %q, want %q", b.Manifest.Account, account)
		}
		for _, stack := range b.Manifest.Stacks {
			var template struct {
				Rules map[string]struct{ Assertions []struct{ Assert any } }
			}
			if err := json.Unmarshal(b.Files[stack.Template], &template); err != nil {
				t.Fatal(err)
			}
			got, _ := json.Marshal(template.Rules["Account"].Assertions)
			if want := `[{"Assert":{"Fn::Equals":[{"Ref":"AWS::AccountId"},"` + account + `"]}}]`; string(got) != want {
				t.Errorf("%s asserts %s, want %s", stack.Name, got, want)
			}
		}
	}
}

func TestFleetsAcrossAccounts(t *testing.T) {
	t.Parallel()
	const (
		fleet = `clusters: [_]: {
			name: *"demo" | _, region: "us-west-2", kubernetes: version: "1.36.8"
			network: subnets: a: {zone: "us-west-2a", cidr: "10.0.0.0/24", kind: "public"}
			etcd: members: [{subnet: "a", ip: "10.0.0.9"}]
		}
		`
		one, two  = `account: "111122223333"`, `account: "444455556666"`
		sharedVPC = `, network: {vpcID: "vpc-0a1b2c3d", cidr: "10.0.0.0/16", subnets: a: id: "subnet-0a1b2c3d"}`
		exportVPC = `, network: {vpcID: "export:vpc", cidr: "10.0.0.0/16", subnets: a: id: "export:subnet"}`
		named     = `, controllers: iam: roleName: "admin"`
		bucket    = `, assets: bucket: "shared"`
	)
	for _, test := range []struct{ a, b, want string }{
		{one, two, ""},
		{one, one, "the two would share their stacks"},
		{one, "", "give each its `account`"},
		{one + bucket, two + bucket, "the two would share their credentials"},
		{one + bucket, two + bucket + `, name: "other"`, ""},
		{one + named, two + named, ""},
		{one + named, `name: "other", controllers: iam: roleName: "ADMIN"`, "clusters.a has a role named ADMIN too"},
		{one + sharedVPC, two + sharedVPC, "has the address 10.0.0.9 in the same VPC"},
		{one + exportVPC, two + exportVPC, ""},
		{one + exportVPC, `name: "other"` + exportVPC, "has the address 10.0.0.9 in the same VPC"},
	} {
		_, faults := clustertest.Compile(t, fleet+"clusters: a: {"+test.a+"}\nclusters: b: {"+test.b+"}")
		if faults.HasErrors() != (test.want != "") || !strings.Contains(faults.String(), test.want) {
			t.Errorf("{%s} beside {%s} gives\n%s\nwant %q", test.a, test.b, faults, test.want)
		}
	}
}
