package main

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/convert"
)

// These tests hold the import to what eksctl builds from a file, which is more than the file says.

const (
	webGroup   = `managedNodeGroups: [{name: web}], `
	someRole   = `"arn:aws:iam::111122223333:role/team/a"`
	somePolicy = `"arn:aws:iam::111122223333:policy/a"`
	readPolicy = `{Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]}`
)

func importEksctl(t *testing.T, keys string) (*convert.Result, diag.List) {
	t.Helper()
	result, report := convert.Import(convert.Input{Name: "in.yaml", Data: layOver(t, eksctlBase, keys), Compile: trialCompile})
	if result == nil {
		t.Fatal(report)
	}
	return result, report
}

func TestImportedBundles(t *testing.T) {
	const pool, controlPlane = "cloudformation/pool-web.json", "cloudformation/control-plane.json"
	for _, c := range []struct{ keys, files, holds, lacks string }{
		{webGroup, "cloudformation/addons.json", `"AddonName": "metrics-server"`, ""},
		{webGroup, pool, `"alpha.eksctl.io/nodegroup-name": "web"`, ""},
		{webGroup, pool, `"NodegroupName": "web"`, ""},
		{webGroup, pool, "AmazonEKS_CNI_Policy", ""},
		{webGroup + `iam: {withOIDC: true}`, pool, "AmazonSSMManagedInstanceCore", "AmazonEKS_CNI_Policy"},
		{webGroup + `iam: {withOIDC: true}`, controlPlane, "AmazonEKS_CNI_Policy", ""},
		{webGroup + `iam: {withOIDC: true}, addons: [{name: vpc-cni, attachPolicy: ` + readPolicy + `}]`, "cloudformation/*", "s3:GetObject", "AmazonEKS_CNI_Policy"},
		{`managedNodeGroups: [{name: web, iam: {attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"]}}]`, pool, "WorkerNodePolicy", "AmazonSSMManagedInstanceCore"},
		{`managedNodeGroups: [{name: web, instanceType: g5.xlarge}]`, "addons/*", "device-plugin", ""},
		{`managedNodeGroups: [{name: web, updateConfig: {maxUnavailablePercentage: 40}}]`, pool, `"MaxUnavailablePercentage": 40`, `"MaxUnavailable":`},
		{`nodeGroups: [{name: web, instancesDistribution: {instanceTypes: [m5.large, m5a.large], onDemandPercentageAboveBaseCapacity: 30, spotAllocationStrategy: capacity-optimized}}]`,
			pool, `"OnDemandPercentageAboveBaseCapacity": 30`, "price-capacity-optimized"},
		{`privateCluster: {enabled: true}, managedNodeGroups: [{name: web, privateNetworking: true}]`, "cloudformation/network.json", "us-west-2.ecr.dkr", "InternetGateway"},
	} {
		t.Run(c.keys, func(t *testing.T) {
			t.Parallel()
			result, _ := importEksctl(t, c.keys)
			var text string
			for name, contents := range clustertest.MustCompile(t, string(result.CUE)).Files {
				if matches, _ := path.Match(c.files, name); matches {
					text += string(contents)
				}
			}
			if !strings.Contains(text, c.holds) || c.lacks != "" && strings.Contains(text, c.lacks) {
				t.Errorf("%s must hold %q and lack %q, from:\n%s", c.files, c.holds, c.lacks, result.CUE)
			}
		})
	}
}

// A node runs each boot command under bash -e, and does not join if one fails. eksctl's did neither.
func TestImportedBootCommands(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	tools := t.TempDir()
	if err := os.Symlink(bash, filepath.Join(tools, "bash")); err != nil {
		t.Fatal(err)
	}
	for written, want := range map[string]string{
		`"false; echo went on"`:                "went on\n",
		`"echo 'it'\"'\"'s' $((1+1)); exit 3"`: "it's 2\n",
		`"set -e\nfalse\necho not this # "`:    "",
	} {
		result, _ := importEksctl(t, `managedNodeGroups: [{name: web, preBootstrapCommands: [`+written+`]}]`)
		command, _ := cuecontext.New().CompileBytes(result.CUE).LookupPath(cue.ParsePath("nodePools.web.bootCommands[0]")).String()
		run := exec.Command(bash, "-e", "-c", command)
		run.Env = []string{"PATH=" + tools}
		if got, err := run.Output(); err != nil || string(got) != want || command == "" {
			t.Errorf("%s prints %q (%v), want %q", command, got, err, want)
		}
	}
}

func TestImportedKeyFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, c := range map[string]struct {
		contents string
		carried  bool
	}{"a.pub": {"ssh-ed25519 AAAAC3Nz me\n", true}, "windows.pub": {"\ufeffssh-ed25519 AAAAC3Nz me\r\n", true}, "a": {"-----BEGIN OPENSSH PRIVATE KEY-----\nAAAAC3Nz\n", false}} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(c.contents), 0o600); err != nil {
			t.Fatal(err)
		}
		result, report := importEksctl(t, `nodeGroups: [{name: a, ssh: {publicKeyPath: "~/`+name+`"}}]`)
		if said := report.String(); strings.Contains(string(result.CUE), "AAAAC3Nz") != c.carried || strings.Contains(said, "AAAAC3Nz") || !strings.Contains(said, "~/"+name) {
			t.Errorf("%s gives\n%s\n%s", name, said, result.CUE)
		}
	}
}

func TestImportEksctlAddons(t *testing.T) {
	runImportCases(t, eksctlBase, []importCase{
		{webGroup, `eks.addons = {"coredns":{},"kube-proxy":{},"vpc-cni":{},"metrics-server":{}}`, ``},
		{webGroup + `metadata: {name: a, region: cn-north-1}`, `eks.addons."metrics-server" = `, ``},
		{`autoModeConfig: {enabled: true}`, `eks.addons = {"metrics-server":{}}`, ``},
		{`addonsConfig: {disableDefaultAddons: true}, nodeGroups: [{name: a}]`, `eks = {"preinstalledAddons":false}`, ``},
		{webGroup + `addonsConfig: {autoApplyPodIdentityAssociations: true}, addons: [{name: adot}]`, `eks.addons."vpc-cni".iam = {}`, `which policies adot needs`},
		{webGroup + `addons: [{name: aws-ebs-csi-driver}]`, ``, `had no role of its own`},
		{webGroup + `iam: {withOIDC: true, serviceAccounts: [{metadata: {name: aws-node, namespace: kube-system}, attachPolicyARNs: [` + somePolicy + `]}]}`, `eks.addons."vpc-cni" = {}`, ``},
		{webGroup + `iam: {withOIDC: true}, addons: [{name: vpc-cni, attachPolicyARNs: [` + somePolicy + `], attachPolicy: ` + readPolicy + `}]`,
			`eks.addons."vpc-cni".iam.statements = `, `attachPolicy: this is left out`},
		{webGroup + `karpenter: {version: v0.20.0, withSpotInterruptionQueue: true}`, `addons.karpenter = {"namespace":"karpenter"}`, `older Kubernetes or an older API`},
		{webGroup + `capabilities: [{name: ack, type: ACK, roleArn: "arn:aws:iam::111122223333:role/a"}]`,
			`plugins.eksctl.stacks.controlPlane.resources = {"CapabilityAck":{"Type":"AWS::EKS::Capability","Properties":{"ClusterName":{"Ref":"Cluster"},` +
				`"CapabilityName":"ack","Type":"ACK","DeletePropagationPolicy":"RETAIN","RoleArn":"arn:aws:iam::111122223333:role/a"}}}`, ``},
	})
}

func TestImportEksctlRoles(t *testing.T) {
	const (
		conditional = webGroup + `iam: {serviceAccounts: [{metadata: {name: a}, attachPolicyARNs: [` + somePolicy + `], attachPolicy: {Statement: {Action: "s3:*", Resource: "*", `
		bounded     = `nodeGroups: [{name: a, iam: {instanceRolePermissionsBoundary: ` + somePolicy + `}}], `
		fargate     = `fargateProfiles: [{name: f, selectors: [{namespace: f}]}], `
	)
	runImportCases(t, eksctlBase, []importCase{
		{conditional + `Effect: Allow, Condition: {StringEquals: {"s3:prefix": []}}}}}]}`, `serviceAccounts.a.statements = `, `s3:prefix lists no value, so the whole statement is left out`},
		{conditional + `Effect: Deny, Condition: {StringEquals: {}}}}}]}`, ``, `error: .*tests nothing`},
		{webGroup + `iam: {serviceAccounts: [{metadata: {name: a}, attachRoleARN: ` + someRole + `}]}`,
			`serviceAccounts.a = {"namespace":"default","via":"irsa","roleARN":` + someRole + `}`, `trust the new cluster's token issuer`},
		{webGroup + `iam: {podIdentityAssociations: [{namespace: x, serviceAccountName: a, roleName: hop, targetRoleARN: "arn:aws:iam::444455556666:role/b", disableSessionTags: true, createServiceAccount: true}]}`,
			`serviceAccounts.a = {"namespace":"x","via":"podIdentity","roleName":"hop","targetRoleARN":"arn:aws:iam::444455556666:role/b","sessionTags":false};` +
				`plugins.eksctl.manifests.a.objects[1].metadata = {"name":"a","namespace":"x"}`, `one role of a name`},
		{webGroup + `iam: {serviceAccounts: [{metadata: {name: a}, wellKnownPolicies: {externalDNS: true}}]}`,
			`serviceAccounts.a.statements."follow-dns-changes" = ; serviceAccounts.a.statements."change-dns-records".resources = ["arn:aws:route53:::hostedzone/*"]`, ``},
		{webGroup + `iam: {serviceAccounts: [{metadata: {name: a}, wellKnownPolicies: {autoScaler: true}}]}`, `addons = ; serviceAccounts.a.statements."scale-groups".resources = ["*"]`, ``},
		{`managedNodeGroups: [{name: a, iam: {attachPolicyARNs: [` + somePolicy + `]}}]`, `nodePools.a.sessionManager = false`, `kac adds AmazonEKSWorkerNodePolicy, AmazonEC2.*, the VPC CNI's`},
		{`nodeGroups: [{name: a, iam: {instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/a"}}]`, `nodePools.a.iam.roleARN = "TODO"`, `TODO: add the ARN of the role in`},
		{bounded + `iam: {serviceRolePermissionsBoundary: ` + somePolicy + `}`, `iam.permissionsBoundaryARN = ` + somePolicy + `; nodePools.a.iam = `, `every role in the file`},
		{bounded, `iam = ; nodePools.a.iam.permissionsBoundaryARN = ` + somePolicy, ``},
		{webGroup + fargate + `iam: {fargatePodExecutionRolePermissionsBoundary: ` + somePolicy + `}`,
			`eks.permissionsBoundaryARN = ; overrides."control-plane".FargateRole.Properties.PermissionsBoundary = ` + somePolicy, ``},
		{webGroup + `accessConfig: {accessEntries: [{principalARN: ` + someRole + `, type: EC2_LINUX}]}`, `plugins.eksctl.stacks.controlPlane.resources.NodeEntryA.Properties.Type = "EC2_LINUX"`, ``},
	})
}

func TestImportEksctlGroups(t *testing.T) {
	const (
		training = `managedNodeGroups: [{name: a, privateNetworking: true, instanceType: p5.48xlarge, efaEnabled: true`
		reserved = `, capacityReservation: {capacityReservationTarget: {capacityReservationID: cr-0a1b2c3d}}`
	)
	runImportCases(t, eksctlBase, []importCase{
		{training + `}]`, `nodePools.a.efa = true; nodePools.a.placement = {"strategy":"cluster"}; nodePools.a.subnets = ["private-a"]`, `keeps to one`},
		{training + `, availabilityZones: [us-west-2b], placement: {groupName: rack}}]`, `nodePools.a.placement = {"groupName":"rack"}`, ``},
		{training + reserved + `, availabilityZones: [us-west-2b], instanceMarketOptions: {marketType: capacity-block}}]`,
			`nodePools.a.capacityReservation = {"id":"cr-0a1b2c3d","capacityBlock":true}; nodePools.a.placement = `, ``},
		{training + reserved + `}]`, `nodePools.a.subnets = ["TODO"]`, `TODO: add the subnet in the zone of cr-0a1b2c3d`},
		{`managedNodeGroups: [{name: a, launchTemplate: {id: lt-0a1b2c3d, version: "2"}}, {name: b}]`,
			`nodePools.a.launchTemplate = {"id":"lt-0a1b2c3d","version":2,"hasInstanceType":true}; machines.rootVolume = ; nodePools.b.rootVolume.sizeGiB = 80`, `cannot read the template`},
		{`nodeGroups: [{name: a, instancePrefix: x, volumeKmsKeyID: alias/a, ssh: {allow: false, publicKeyName: k}}]`,
			`nodePools.a.tags.Name = "x-a-a-Node"; nodePools.a.volumeKeyID = "alias/a"; kmsKeyARN = ; nodePools.a.ssh = {"keyName":"k"}`, ``},
		{`nodeGroups: [{name: a, overrideBootstrapCommand: "yum -y update\n/etc/eks/bootstrap.sh a --container-runtime containerd \\\n --kubelet-extra-args '--node-labels=${NODE_LABELS},x=y --register-with-taints=t=u:NoSchedule --max-pods 20'"}]`,
			`nodePools.a.labels.x = "y"; nodePools.a.taints = [{"key":"t","value":"u","effect":"NoSchedule"}]; nodePools.a.kubelet = {"flags":{"max-pods":"20"}}`, `in bootCommands: yum -y update\n`},
		{`nodeGroups: [{name: a, ami: ami-0a1b2c3d, overrideBootstrapCommand: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {maxPods: 20}, flags: [--node-labels=x=y]}}"}]`,
			`nodePools.a.imageID = "ami-0a1b2c3d"; nodePools.a.labels.x = "y"; nodePools.a.kubelet.config = {"maxPods":20}`, ``},
		{`managedNodeGroups: [{name: a, nodeRepairConfig: {enabled: true, maxParallelNodesRepairedCount: 2}}]`,
			`overrides."pool-a".Nodegroup.Properties.NodeRepairConfig = {"MaxParallelNodesRepairedCount":2}`, ``},
		{`availabilityZones: [us-west-2b, us-west-2c], localZones: [us-west-2-lax-1a], nodeGroups: [{name: a, localZones: [us-west-2-lax-1a]}, {name: b, privateNetworking: true}]`,
			`nodePools.a.subnets = ["public-local-lax-1a"]; nodePools.b.subnets = ["private-b","private-c"]; eks.subnets = ["private-b","private-c"]`, `^$`},
		{`privateCluster: {enabled: true, additionalEndpointServices: [autoscaling]}, cloudWatch: {clusterLogging: {enableTypes: [api]}}, managedNodeGroups: [{name: a, privateNetworking: true}]`,
			`network.privateLink.services = ["autoscaling","sts","logs"]; network.nat = "none"; network.subnets."public-a" = ; network.subnets."private-a".cidr = "192.168.96.0/19"`, ``},
	})
}

// Each of these would let in more than eksctl's cluster does.
func TestImportEksctlWidensNothing(t *testing.T) {
	const (
		private      = webGroup + `vpc: {clusterEndpoints: {privateAccess: true}`
		bottlerocket = `nodeGroups: [{name: a, amiFamily: Bottlerocket, `
		admin        = `nodePools.a.bottlerocket."host-containers".admin.enabled = `
		balancer     = webGroup + `iam: {serviceAccounts: [{metadata: {name: aws-load-balancer-controller, namespace: kube-system}, wellKnownPolicies: {awsLoadBalancerController: true}, `
		itsRole      = `overrides."control-plane".ServiceAccountRoleLoadBalancerController.Properties`
		mapping      = `{arn: ` + someRole + `, groups: `
	)
	runImportCases(t, eksctlBase, []importCase{
		{private + `}`, `eks.privateAccessCIDRs = []`, ``},
		{private + `, extraCIDRs: [10.0.0.0/8]}`, `eks.privateAccessCIDRs = ["10.0.0.0/8"]`, ``},
		{private + `, extraCIDRs: [10.0.0.0/8], securityGroup: sg-0a1b2c3d}`, `eks.privateAccessCIDRs = []`, `only to a security group of its own`},
		{webGroup + `vpc: {publicAccessCIDRs: [""]}`, ``, `error: .*this range is empty`},
		{webGroup + `vpc: {publicAccessCIDRs: [null]}`, ``, `error: .*this range is empty`},
		{webGroup + `kubernetesNetworkConfig: {ipFamily: IPv6}, vpc: {publicAccessCIDRs: ["2001:db8::/32"]}`, `eks.publicAccessCIDRs = ["2001:db8::/32"]`, ``},

		{bottlerocket + `ssh: {allow: false, publicKeyName: k}}]`, `nodePools.a.ssh = `, `admin container.* is off`},
		{bottlerocket + `ssh: {publicKeyName: k}}]`, `nodePools.a.ssh.keyName = "k"`, ``},
		{bottlerocket + `ssh: {publicKeyName: k}, bottlerocket: {enableAdminContainer: false, settings: {kernel: {lockdown: integrity}}}}]`,
			`nodePools.a.ssh = ; nodePools.a.bottlerocket.kernel.lockdown = "integrity"; ` + admin + `false`, ``},
		{bottlerocket + `bottlerocket: {enableAdminContainer: true, settings: {host-containers: {admin: {enabled: false}}}}}]`, admin + `false`, ``},
		{bottlerocket + `bottlerocket: {settings: {kernel: {lockdown: integrity}, kubernetes: {cluster-name: other}}}}]`, `nodePools.a.bottlerocket.kernel.lockdown = "integrity"`, `cluster-name`},
		{`vpc: {id: vpc-0a1b2c3d, cidr: 10.0.0.0/16, subnets: {public: {a: {id: subnet-0a1b2c3d, az: us-west-2a, cidr: 10.0.0.0/24}, b: {id: subnet-0b1b2c3d, az: us-west-2b, cidr: 10.0.1.0/24}}}},
			managedNodeGroups: [{name: a, privateNetworking: true, subnets: [a], ssh: {publicKeyName: k}}]`, `nodePools.a.ssh.allowedCIDRs = ["10.0.0.0/16"]`, ``},

		{balancer + `permissionsBoundary: ` + somePolicy + `, roleName: a}]}`, itsRole + `.PermissionsBoundary = ` + somePolicy, `names the add-on's role`},
		{balancer + `attachPolicyARNs: [` + somePolicy + `], attachPolicy: ` + readPolicy + `}]}`, `addons.loadBalancerController = {}; serviceAccounts = ; ` + itsRole + `.ManagedPolicyArns = [` + somePolicy + `]; ` +
			`plugins.eksctl.stacks.controlPlane.resources.ServiceAccountRoleLoadBalancerControllerPolicy.Type = "AWS::IAM::RolePolicy"`, ``},
		{webGroup + `iam: {serviceAccounts: [{metadata: {name: cluster-autoscaler, namespace: kube-system}, wellKnownPolicies: {autoScaler: true}, attachPolicyARNs: [` + somePolicy + `]}]}`,
			`overrides."control-plane".ServiceAccountRoleClusterAutoscaler.Properties.ManagedPolicyArns = [` + somePolicy + `]`, ``},
		{webGroup + `iam: {serviceAccounts: [{metadata: {name: a}, attachPolicy: {Statement: {Effect: null, Action: "s3:*", Resource: "*"}}}]}`, ``, `error: .*needs its Effect`},

		{webGroup + `iamIdentityMappings: [` + mapping + `[admins]}, ` + mapping + `[viewers]}]`, `eks.accessEntries.a.groups = ["viewers"]`, `counts in its place`},
		{webGroup + `iamIdentityMappings: [` + mapping + `[viewers]}, ` + mapping + `[admins], noDuplicateARNs: true}]`, `eks.accessEntries.a.groups = ["viewers"]`, `counts in its place`},
		{webGroup + `iamIdentityMappings: [` + mapping + `[admins]}], accessConfig: {accessEntries: [{principalARN: ` + someRole + `, kubernetesGroups: [viewers]}]}`,
			`eks.accessEntries.a.groups = ["viewers"]`, `counts in its place`},

		{`nodeGroups: [{name: a, volumeType: io2}]`, `nodePools.a.rootVolume.iops = 100`, ``},
	})
}

func TestImportSeesThroughAnchors(t *testing.T) {
	const start = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a, region: us-west-2}\n"
	for keys, unknown := range map[string]bool{
		"x-office: &office [203.0.113.0/24]\nvpc: {publicAccessCIDRs: *office}":   false,
		"vpc: {extraCIDRs: &office [203.0.113.0/24], publicAccessCIDR: *office}":  true,
		"vpc: {extraCIDRs: &office [203.0.113.0/24], wholeOtherKey: *office}":     true,
		"publicAccessCIDRs: &office [203.0.113.0/24]\nvpc: {extraCIDRs: *office}": true,
	} {
		_, report := convert.Import(convert.Input{Name: "in.yaml", Data: []byte(start + keys), Compile: trialCompile})
		if strings.Contains(report.String(), "knows no such key") != unknown {
			t.Errorf("%s gives:\n%s", keys, report)
		}
	}
}
