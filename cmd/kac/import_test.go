package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/schema/convert"
)

const (
	kubeAWSBase = `{clusterName: a, externalDNSName: a.example.com, keyName: ops, region: us-west-2, availabilityZone: us-west-2b,
kmsKeyArn: "arn:aws:kms:us-west-2:111122223333:key/0a1b"}`
	eksctlBase = `{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: a, region: us-west-2, version: "1.35"}}`
)

// importCase is top-level keys to lay over a base file, and what must come of them.
type importCase struct {
	keys string
	// want is `path = JSON`, separated by semicolons. A field that must not be there is `path = `.
	want string
	// says is a pattern for the diagnostics. If it holds "error:" the file must be refused, and if "TODO", marked.
	says string
}

func runImportCases(t *testing.T, base string, cases []importCase) {
	for _, c := range cases {
		t.Run(c.keys, func(t *testing.T) {
			t.Parallel()
			result, report := convert.Import(convert.Input{Name: "in.yaml", Data: layOver(t, base, c.keys), Compile: trialCompile})
			said := report.String()
			if !regexp.MustCompile(c.says).MatchString(said) || strings.Contains(said, "knows no such key") {
				t.Errorf("want %q, and no unknown key, in:\n%s", c.says, said)
			}
			if refused := strings.Contains(c.says, "error:"); refused != (result == nil) {
				t.Fatalf("refused: %v, want %v:\n%s", result == nil, refused, said)
			} else if refused {
				return
			}
			if faults, marked := trialCompile(result.CUE), strings.Contains(c.says, "TODO"); faults.HasErrors() != marked || marked != (result.Missing > 0) {
				t.Errorf("%d values are marked, and compiling gives:\n%s\n%s", result.Missing, faults, result.CUE)
			}
			value := cuecontext.New().CompileBytes(result.CUE)
			for field := range strings.FieldsFuncSeq(c.want, func(r rune) bool { return r == ';' }) {
				path, want, _ := strings.Cut(strings.TrimLeft(field, " "), " = ")
				if got, _ := value.LookupPath(cue.ParsePath(path)).MarshalJSON(); string(got) != want {
					t.Errorf("%s is %s, want %s", path, got, want)
				}
			}
		})
	}
}

func layOver(t *testing.T, base, keys string) []byte {
	merged := map[string]yaml.Node{}
	for _, text := range []string{base, "{" + keys + "}"} {
		if err := yaml.Unmarshal([]byte(text), &merged); err != nil {
			t.Fatal(err)
		}
	}
	data, err := yaml.Marshal(merged)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

const twoSubnets = `availabilityZone: "", subnets: [{availabilityZone: us-west-2c, instanceCIDR: 10.0.5.0/24}, {availabilityZone: us-west-2a, instanceCIDR: 10.0.1.0/24}]`

func TestImportEveryKeyOf2016(t *testing.T) {
	runImportCases(t, kubeAWSBase, []importCase{
		{``, `network.serviceCIDR = "10.3.0.0/24"; network.subnets."public-b".cidr = "10.0.0.0/24"; etcd.count = 1; controllers.count = 1; nodePools.workers.count = 1; machines.rootVolume.sizeGiB = 30`, `Flatcar`},
		{`clusterName: Prod_1`, `name = "Prod-1"`, `clusterName: this becomes`},
		{`clusterName: null`, `name = "kubernetes"`, `default name`},
		{`externalDNSName: API.example.com.`, `apiEndpoints.default.dnsName = "api.example.com"`, ``},
		{`externalDNSName: 203.0.113.9`, `apiEndpoints.default.extraNames = ["203.0.113.9"]`, `this is an address`},
		{`keyName: me, sshAuthorizedKeys: ["ssh-rsa AAAA me", junk]`, `machines.ssh = {"keyName":"me","authorizedKeys":["ssh-rsa AAAA me"]}`, `sshAuthorizedKeys\[1\]: .* is left out`},
		{`region: cn-north-1, availabilityZone: cn-north-1a, kmsKeyArn: "arn:aws-cn:kms:cn-north-1:111122223333:key/a"`, `kmsKeyARN = "arn:aws-cn:kms:cn-north-1:111122223333:key/a"`, ``},
		{`kmsKeyArn: "arn:aws:kms:us-west-2:xxxx:key/xxxx"`, `kmsKeyARN = `, `kmsKeyArn: kmsKeyARN is left out`},
		{`availabilityZone: eu-west-1c`, `network.subnets."public-c".zone = "us-west-2c"`, `not in the region`},
		{`availabilityZone: null`, `etcd.subnets = ["public-a","public-b","public-c"]`, `kac chose us-west-2a, us-west-2b, us-west-2c`},
		{`releaseChannel: alpha, amiId: ami-0a1b2c3d`, `machines.imageID = `, `(?s)amiId: the image.*releaseChannel: Container Linux`},
		{`vpcId: vpc-0a1b2c3d`, `network.vpcID = "vpc-0a1b2c3d"; network.subnets."public-b".routeTableID = "main"`, `main one`},
		{`vpcId: vpc-xxxxx`, `network.vpcID = "TODO"`, `vpcId: network.vpcID is marked TODO`},
		{`vpcId: vpc-0a1b2c3d, routeTableId: rtb-0a1b2c3d, mapPublicIPs: false`, `network.subnets."private-b".routeTableID = "rtb-0a1b2c3d"; apiEndpoints.default.public = false`, ``},
		{`mapPublicIPs: false`, `network.subnets."public-b".cidr = "10.0.255.0/24"; etcd.subnets = ["private-b"]`, `for a NAT gateway`},
		{`vpcCIDR: 10.4.3.0/24, instanceCIDR: 10.4.3.0/24, controllerIP: 10.4.3.5`, `network.cidr = "10.4.3.0/24"`, `controllerIP: no equivalent`},
		{twoSubnets + `, etcdCount: 3`, `etcd.subnets = ["public-c","public-a"]; etcd.count = 3`, ``},
		{`podCIDR: 172.4.0.0/16, serviceCIDR: 172.5.10.10/22, dnsServiceIP: 172.5.10.10`, `network.podCIDR = "172.4.0.0/16"; network.serviceCIDR = "172.5.8.0/22"; network.dnsServiceIP = "172.5.10.10"`, `host bits`},
		{`serviceCIDR: 10.2.0.0/15, podCIDR: 10.8.0.0/16`, `network.dnsServiceIP = "10.3.0.10"`, ``},
		{`kubernetesVersion: v1.5.1_coreos.0`, `kubernetes.version = "1.36.8"`, `kubernetesVersion: .*not 1.5.1`},
		{`kubernetesVersion: v1.35.2`, `kubernetes.version = "1.35.2"`, ``},
		{`hyperkubeImageRepo: a, awsCliImageRepo: b, awsCliTag: c`, ``, `(?s)awsCliImageRepo: no equivalent.*awsCliTag: no equivalent.*hyperkubeImageRepo: no equivalent`},
		{`containerRuntime: rkt`, ``, `rkt becomes containerd`},
		{`useCalico: true`, `network.cni = "calico"`, ``},
		{`stackTags: {Name: a, Note: "a,b"}`, `tags = {"Name":"a"}`, `stackTags.Note: tags.Note is left out`},
		{`elasticFileSystemId: fs-0a1b2c3d`, `addons.efsCSI.fileSystemID = "fs-0a1b2c3d"`, `/efs`},
		{`createRecordSet: true, hostedZoneId: Z123, recordSetTTL: 60`, `apiEndpoints.default.hostedZoneID = "Z123"`, `recordSetTTL: no equivalent`},
		{`createRecordSet: true, hostedZone: example.com`, `apiEndpoints.default.hostedZoneID = `, `hostedZone: no equivalent`},
		{`hostedZoneId: Z123`, `apiEndpoints.default.hostedZoneID = `, `made no record`},
		{`tlsCADurationDays: 100, tlsCertDurationDays: 10`, `credentials = {"caValidityDays":100,"certificateValidityDays":10}`, ``},

		{`workerCount: 0, workerCreateTimeout: PT1H30M, workerInstanceType: m3.xlarge, workerTenancy: dedicated, workerSecurityGroupIds: [sg-0a1b2c3d]`,
			`nodePools.workers = {"count":0,"instanceType":"m6i.xlarge","tenancy":"dedicated","signalTimeoutMinutes":60,"securityGroupIDs":["sg-0a1b2c3d"]}`, `retired family`},
		{`workerRootVolumeType: io1, workerRootVolumeIOPS: 2000`, `nodePools.workers.rootVolume = {"type":"io1","sizeGiB":40,"iops":2000}`, `grows from 30 to 40`},
		{`workerRootVolumeType: gp3, workerRootVolumeSize: 80`, `nodePools.workers.rootVolume = {"type":"gp3","sizeGiB":80}`, ``},
		{`workerSpotPrice: 0.050`, `nodePools.workers.spot = true; nodePools.workers.spotMaxPrice = "0.05"`, ``},
		{`worker: {autoScalingGroup: {minSize: 2, maxSize: 5, rollingUpdateMinInstancesInService: 3}}`, `nodePools.workers = {"min":2,"max":5,"rollingUpdate":{"minInService":3}}`, ``},
		{`worker: {autoScalingGroup: {minSize: 2, maxSize: 2, rollingUpdateMinInstancesInService: 2}}`, `nodePools.workers = {"count":2}`, `leaves no room`},
		{`worker: {clusterAutoscaler: {minSize: 1, maxSize: 4}}`, `nodePools.workers.max = 4; addons.clusterAutoscaler = {}`, ``},
		{`worker: {spotFleet: {targetCapacity: 5, spotPrice: 0.06, iamFleetRoleArn: a, rootVolumeType: gp2, unitRootVolumeSize: 40, unitRootVolumeIOPS: 0,
			launchSpecifications: [{weightedCapacity: 1, instanceType: c4.large, spotPrice: 1, rootVolumeSize: 9}, {weightedCapacity: 2, instanceType: c4.xlarge}]}}`,
			`nodePools.workers = {"count":5,"instanceTypes":["c4.large","c4.xlarge"],"spot":true,"rootVolume":{"type":"gp2","sizeGiB":40}}`, `mixed spot instances`},
		{`controllerCount: 3, controllerCreateTimeout: PT10M, controllerInstanceType: t2.small, controllerTenancy: default`,
			`controllers = {"count":3,"instanceType":"t3.medium","signalTimeoutMinutes":10}`, `a controller needs 2 CPUs`},
		{`controllerRootVolumeType: io1, controllerRootVolumeIOPS: 100, controllerRootVolumeSize: 31`, `controllers.rootVolume = {"type":"io1","sizeGiB":31,"iops":100}`, ``},
		{`controller: {autoScalingGroup: {minSize: 2, maxSize: 3, rollingUpdateMinInstancesInService: 1}}`, `controllers = {"count":2,"rollingUpdate":{"minInService":1}}`, `fixed count`},
		{`controllerCount: 0, etcdCount: 11`, `controllers.count = 1; etcd.count = 9`, `from 1 to 9`},
		{`etcdCount: 2, etcdInstanceType: m4.large, etcdTenancy: dedicated`, `etcd.instanceType = "m4.large"; etcd.tenancy = "dedicated"`, `etcdCount: 2 members tolerate`},
		{`etcdRootVolumeSize: 101, etcdRootVolumeType: io1, etcdRootVolumeIOPS: 102, etcdDataVolumeSize: 103, etcdDataVolumeType: io1, etcdDataVolumeIOPS: 104`,
			`etcd.rootVolume = {"type":"io1","sizeGiB":101,"iops":102}; etcd.dataVolume = {"sizeGiB":103,"type":"io1","iops":104}`, ``},
		{`etcdDataVolumEphemeral: true, etcdDataVolumeEphemeral: true`, ``, `(?s)VolumEphemeral: no equivalent.*VolumeEphemeral: no equivalent`},

		{`experimental: {auditLog: {enabled: true, maxage: 7, logpath: /dev/stdout}}`, `kubernetes.audit.maxAgeDays = 7`, `logpath: no equivalent`},
		{`experimental: {awsEnvironment: {enabled: true, environment: {A: b}}, awsNodeLabels: {enabled: true}}`, ``, `(?s)awsEnvironment: no equivalent.*awsNodeLabels: no equivalent`},
		{`experimental: {ephemeralImageStorage: {enabled: true, disk: xvdb, filesystem: xfs}}, workerInstanceType: c3.large`, `nodePools.workers.instanceStorage.mountPath = "/var/lib/containerd"`, `disk: no equivalent`},
		{`experimental: {ephemeralImageStorage: {enabled: true}}`, `nodePools.workers.instanceStorage = `, `no NVMe disks`},
		{`experimental: {loadBalancer: {enabled: true, names: [a], securityGroupIds: [sg-0a1b2c3d]}}`, `nodePools.workers.securityGroupIDs = ["sg-0a1b2c3d"]`, `names: no equivalent`},
		{`experimental: {nodeDrainer: {enabled: true}, plugins: {rbac: {enabled: false}}}`, `addons.nodeDrainer = {}`, `RBAC is always on`},
		{`experimental: {nodeLabels: {a: b, node-role.kubernetes.io/x: c}}`, `nodePools.workers.labels = {"a":"b"}`, `node-role.kubernetes.io/x" is left out`},
		{`experimental: {taints: [{key: a, value: b, effect: NoExecute}]}`, `nodePools.workers.taints = [{"key":"a","value":"b","effect":"NoExecute"}]`, ``},
		{`experimental: {waitSignal: {enabled: true, maxBatchSize: 2}}`, `nodePools.workers.rollingUpdate.maxBatchSize = 2`, ``},
	})
}

func TestImportRefusesWhatKubeAWSRefused(t *testing.T) {
	var cases []importCase
	for keys, cause := range map[string]string{
		`clusterName: ""`:              `clusterName: .*must be set`,
		`region: null`:                 `region: .*must be set`,
		`externalDNSName: null`:        `externalDNSName: .*must be set`,
		`releaseChannel: nightly`:      `releaseChannel: .*alpha, beta, stable`,
		`routeTableId: rtb-0a1b2c3d`:   `routeTableId: vpcId must be set`,
		`vpcCIDR: 10.0.0.0`:            `vpcCIDR: .*not an IPv4 range`,
		`vpcCIDR: 10.1.0.0/16`:         `vpcCIDR: .*does not contain instanceCIDR`,
		`instanceCIDR: 10.5.3.0/24`:    `instanceCIDR: .*not inside the VPC`,
		`podCIDR: 10.0.0.0/12`:         `podCIDR: .*overlaps`,
		`serviceCIDR: 10.0.0.0/12`:     `serviceCIDR: .*overlaps`,
		`serviceCIDR: 10.5.0.0/16`:     `serviceCIDR: .*does not contain dnsServiceIP`,
		`dnsServiceIP: 10.3.0.1`:       `dnsServiceIP: .*the API server's address`,
		`dnsServiceIP: 10.4.0.10`:      `dnsServiceIP: .*outside`,
		`dnsServiceIP: ten`:            `dnsServiceIP: .*IPv4 address`,
		`createRecordSet: true`:        `createRecordSet: hostedZone or hostedZoneId`,
		`recordSetTTL: 400`:            `recordSetTTL: .*must not be changed`,
		`workerCount: -1`:              `workerCount: .*zero or greater`,
		`workerRootVolumeType: fast`:   `workerRootVolumeType: .*gp3`,
		`workerRootVolumeIOPS: 100`:    `workerRootVolumeIOPS: .*IOPS`,
		`workerRootVolumeType: io1`:    `workerRootVolumeType: .*needs iops`,
		`controllerRootVolumeIOPS: 99`: `controllerRootVolumeIOPS: `,

		`vpcCIDR: 10.2.0.0/16, instanceCIDR: 10.2.0.0/24`:                      `vpcCIDR: .*overlaps`,
		`createRecordSet: true, hostedZone: a, hostedZoneId: Z1`:               `hostedZone: .*cannot both`,
		`createRecordSet: true, hostedZoneId: Z1, recordSetTTL: 0`:             `recordSetTTL: .*at least 1`,
		`workerCount: 2, worker: {autoScalingGroup: {maxSize: 3}}`:             `workerCount: .*without a count`,
		`controller: {autoScalingGroup: {minSize: 3, maxSize: 2}}`:             `controller.autoScalingGroup.minSize: .*greater than maxSize`,
		`workerTenancy: dedicated, workerSpotPrice: "0.1"`:                     `workerTenancy: spot instances cannot`,
		`experimental: {taints: [{key: a, effect: Never}]}`:                    `experimental.taints\[0\].effect: `,
		`availabilityZone: "", subnets: [{instanceCIDR: 10.0.0.0/24}]`:         `subnets\[0\].availabilityZone: `,
		`subnets: [{availabilityZone: us-west-2a, instanceCIDR: 10.0.0.0/24}]`: `availabilityZone: .*must be empty`,
		strings.Replace(twoSubnets, "10.0.5.0", "10.0.1.0", 1):                 `subnets\[\d\].instanceCIDR: .*overlaps`,
	} {
		cases = append(cases, importCase{keys: keys, says: "error: " + cause})
	}
	runImportCases(t, kubeAWSBase, cases)
}

func TestImportNestedKubeAWS(t *testing.T) {
	const bothKinds = `availabilityZone: "", subnets: [{availabilityZone: us-west-2a, instanceCIDR: 10.0.0.0/24}, {name: Inner, private: true, availabilityZone: us-west-2a, instanceCIDR: 10.0.1.0/24}], `
	const endpoint = `externalDNSName: null, apiEndpoints: [{name: default, dnsName: a.example.com, loadBalancer: `
	runImportCases(t, kubeAWSBase, []importCase{
		{endpoint + `{apiAccessAllowedSourceCIDRs: []}}]`, `apiEndpoints.default.allowedCIDRs = ["10.0.0.0/16"]; nodePools = `, `admit nobody`},
		{endpoint + `{id: old-elb}}]`, `apiEndpoints.default.dnsName = "a.example.com"`, `loadBalancer.id: no equivalent`},
		{`workerInstanceType: c5.large, worker: {nodePools: [{name: a}, {name: b, instanceType: r5.large}]}`, `nodePools.a.instanceType = "c5.large"; nodePools.b.instanceType = "r5.large"; nodePools.workers = `, ``},
		{`controllerCount: 2, controller: {count: 3}`, `controllers.count = 3`, `controllerCount: this is left out`},
		{`worker: {nodePools: [{name: a, kubernetesVersion: v1.6.0, instanceType: m5.large, autoScalingGroup: {minSize: 0, maxSize: 4, mixedInstances:
			{enabled: true, onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 0, instanceTypes: [m5.large, m4.large]}}}]}`,
			`nodePools.a = {"min":0,"max":4,"instanceTypes":["m5.large","m4.large"],"spot":true,"onDemandBase":1}`, `kubernetesVersion is left out`},
		{`worker: {nodePools: [{name: a, subnets: [{name: Privat}]}]}`, ``, `error: .*there is no subnet "Privat"`},
		{`controller: {customFiles: [{path: /usr/bin/x, content: x}], customSystemdUnits: [{name: a.service, content: "[Install]\nWantedBy=x.target\n"}]}`,
			`controllers.files = ; controllers.units."a.service".enabled = false`, `customFiles\[0\].path: .* is left out`},
		{`etcd: {customFiles: [{path: /etc/key, type: credential, content: x}]}`, `etcd.files = `, `the file is a secret`},
		{`worker: {nodePools: [{name: a, kubeletOpts: --allow-privileged --max-pods 50, securityGroupIds: [sg-0a1b2c3d], loadBalancer: {enabled: true, securityGroupIds: [sg-0a1b2c3d]}}]}`,
			`nodePools.a.kubelet.flags = {"max-pods":"50"}; nodePools.a.securityGroupIDs = ["sg-0a1b2c3d"]`, `--allow-privileged is left out`},
		{endpoint + `{private: false, apiAccessAllowedSourceCIDRs: null}}]`, `apiEndpoints.default.allowedCIDRs = ["10.0.0.0/16"]`, `admit nobody`},
		{bothKinds + `worker: {nodePools: [{name: a, private: true}, {name: b}, {name: c, subnets: [{name: Subnet0}]}]}`,
			`nodePools.a.subnets = ; nodePools.b.subnets = ["public-a"]; nodePools.c.subnets = ["public-a"]`, ``},
		{`worker: {nodePools: [{name: a, private: true}]}`, ``, `private: the pool's subnets are public`},
		{`workerSpotPrice: "0.1", workerSecurityGroupIds: [sg-0a1b2c3d], worker: {nodePools: [{name: a}]}`, `nodePools.a = {"count":1}`, `(?s)workerSecurityGroupIds: .*did not pass.*workerSpotPrice: .*did not pass`},
		{`workerRootVolumeType: io1, workerRootVolumeIOPS: 200, worker: {nodePools: [{name: a, rootVolume: {type: gp2}}, {name: b}]}`,
			`nodePools.a.rootVolume = {"type":"gp2"}; nodePools.b.rootVolume = {"type":"io1","iops":200}`, ``},
		{`worker: {autoScalingGroup: {minSize: 0, maxSize: 3}}`, `nodePools.workers = {"min":1,"max":3}`, `took 0 for unset`},
		{`worker: {nodePools: [{name: a, autoScalingGroup: {minSize: 3}}]}`, ``, `error: .*minSize needs a maxSize`},
		{`worker: {nodePools: [{name: a, spotFleet: {targetCapacity: 2, spotPrice: 0.01}}]}`, `nodePools.a = {"count":2,"spot":true}`, `names no instance type`},
		{`s3URI: "s3://assets"`, `network.cni = "calico"`, `later default was Canal`},
		{`s3URI: "s3://assets", kubernetesVersion: v1.9.3`, `network.cni = `, ``},
		{`s3URI: "s3://assets", kubernetes: {authentication: {awsIAM: {enabled: true}}, networking: {selfHosting: {type: flannel}}}`, `network.cni = `, `awsIAM: no equivalent`},
		{`controller: {securityGroupIds: [sg-0a1b2c3d], iam: {role: {managedPolicies: [{arn: "arn:aws:iam::aws:policy/A"}]}}}`, ``, `(?s)belongs to one VPC.*can no longer use their node's role`},
		{`nodePoolName: a`, ``, `error: nodePoolName: this file describes one node pool`},
		{`etcd: {iam: {role: {name: old, manageExternally: true}}}`, `etcd.iam.roleARN = "TODO"`, `TODO: add the ARN of the existing role old`},
		{`availabilityZone: "", vpc: {id: vpc-0a1b2c3d}, internetGateway: {idFromStackOutput: net-IGW}, subnets: [{name: a, availabilityZone: us-west-2a, instanceCIDR: 10.0.0.0/24},
			{name: b, private: true, availabilityZone: us-west-2a, instanceCIDR: 10.0.1.0/24, natGateway: {id: nat-0a1b2c3d}}]`,
			`network.internetGatewayID = "export:net-IGW"; controllers.subnets = ["a"]`, `TODO: add a route table that leads to the NAT gateway nat-0a1b2c3d`},
	})
}

func TestImportEksctl(t *testing.T) {
	const (
		vpc     = `vpc: {id: vpc-0a1b2c3d, cidr: 10.0.0.0/16, subnets: {private: {us-west-2a: {id: subnet-0a1b2c01, cidr: 10.0.0.0/20}, second: {id: subnet-0a1b2c02, az: us-west-2b, cidr: 100.64.0.0/20}}}}, `
		account = `iam: {serviceAccounts: [{metadata: {name: a}, attachPolicy: {Statement: `
	)
	runImportCases(t, eksctlBase, []importCase{
		{``, `network = {"cidr":"192.168.0.0/16","zones":["us-west-2a","us-west-2b","us-west-2c"],"nat":"single","serviceCIDR":"10.100.0.0/16"}; eks.addons = {"kube-proxy":{},"vpc-cni":{}}`, `(?s)eksctl adds coredns and metrics-server.*kac chose|kac chose.*eksctl adds coredns`},
		{`nodeGroups: [{name: a}]`, `nodePools.a.managed = false; nodePools.a.count = 2; nodePools.a.subnets = ["public-a","public-b","public-c"]; machines.instanceType = "m5.large"`, ``},
		{`managedNodeGroups: [{name: a, privateNetworking: true, availabilityZones: [us-west-2d], maxSize: 1}]`, `nodePools.a.count = 1; nodePools.a.subnets = ["private-d"]`, `us-west-2c, us-west-2d`},
		{`managedNodeGroups: [{name: a, minSize: 3, desiredCapacity: 1}]`, ``, `error: .*desiredCapacity`},
		{`metadata: {name: a, region: us-west-2, version: 1.20}, addons: [{name: coredns, version: v1.8.3-eksbuild.1}], nodeGroups: [{name: a, ami: ami-0a1b2c3d}]`,
			`kubernetes.version = "1.36"; eks.addons.coredns = {}; nodePools.a.imageID = `, `1.20 becomes 1.36`},
		{`nodeGroups: [{name: a, amiFamily: WindowsServer2022CoreContainer}]`, `nodePools = `, `no Windows nodes`},
		{`nodeGroups: [{name: a, taints: {a: ":NoSchedule", b: NoExecute}}]`, `nodePools.a.taints = [{"key":"a","effect":"NoSchedule"},{"key":"b","effect":"NoExecute"}]`, ``},
		{`nodeGroups: [{name: a, instanceType: mixed, instancesDistribution: {instanceTypes: [m5.large, m5a.large]}}]`, `nodePools.a.instanceTypes = ["m5.large","m5a.large"]; nodePools.a.spot = `, ``},
		{`managedNodeGroups: [{name: a, instanceType: m5.larg}]`, `nodePools.a.instanceType = "TODO"`, `TODO.*did you mean "m5.large"`},
		{`managedNodeGroups: [{name: a, ssh: {publicKeyPath: no-such.pub, sourceSecurityGroupIds: [sg-0a1b2c3d]}}]`, `nodePools.a.ingress.ssh = {"port":22,"securityGroupIDs":["sg-0a1b2c3d"]}`, `no SSH key: no-such.pub`},
		{`managedNodeGroups: [{name: a, iam: {instanceRoleARN: "arn:aws:iam::111122223333:role/a"}}], nodeGroups: [{name: b, iam: {instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/b", instanceRoleARN: "arn:aws:iam::111122223333:role/b"}}]`,
			`nodePools.a.iam.roleARN = "arn:aws:iam::111122223333:role/a"`, ``},
		{vpc + `managedNodeGroups: [{name: a, privateNetworking: true, subnets: [subnet-0a1b2c02]}]`, `nodePools.a.subnets = ["second"]; network.secondaryCIDRs = ["100.64.0.0/20"]; network.serviceCIDR = "172.20.0.0/16"`, ``},
		{vpc + `managedNodeGroups: [{name: a, privateNetworking: true, subnets: [subnet-0a1b2c03]}]`, `network.subnets."subnet-0a1b2c03".zone = "TODO"`, `TODO: add the range of the subnet subnet-0a1b2c03`},
		{`vpc: {id: vpc-0a1b2c3d, subnets: {public: {us-west-2a-pub: {id: subnet-0a1b2c01}}, private: {us-west-2a: {id: subnet-0a1b2c02}, us-west-2b: {id: subnet-0a1b2c03}}}},
			nodeGroups: [{name: a, privateNetworking: true, subnets: [us-west-2a-pub, us-west-2b]}]`, `network.subnets."us-west-2a-pub".zone = "TODO"; nodePools.a.subnets = ["private-b"]`, `(?s)keeps only private-b.*TODO`},
		{`managedNodeGroups: [{name: a, desiredCapacity: 0, privateNetworking: true}]`, `nodePools.a.min = 0; nodePools.a.max = 1`, `able to grow`},
		{`vpc: {id: vpc-0a1b2c3d}`, `network.cidr = "TODO"`, `TODO: add the ID of a private subnet in us-west-2a`},
		{`privateCluster: {enabled: true}, managedNodeGroups: [{name: a, privateNetworking: true}]`, `eks.publicAccess = false`, `becomes network.privateLink`},
		{`vpc: {clusterEndpoints: {publicAccess: true, privateAccess: false}, nat: {gateway: Disable}}`, `eks.privateAccess = false; network.nat = "none"`, ``},
		{`upgradePolicy: {supportType: STANDARD}, deletionProtection: true, zonalShiftConfig: {enabled: true}`, `eks.support = "standard"; eks.deletionProtection = true; eks.zonalShift = true`, ``},
		{`autoModeConfig: {enabled: true, nodePools: []}`, `eks.autoMode.nodePools = []`, ``},
		{`identityProviders: [{name: a, type: oidc, issuerURL: "https://a.example.com", clientID: b}]`, `kubernetes.oidc.clientID = "b"`, ``},
		{`addons: [{name: aws-ebs-csi-driver, wellKnownPolicies: {ebsCSIController: true}}]`, `eks.addons."aws-ebs-csi-driver".iam.via = "irsa"`, ``},
		{account + `{Effect: Allow, Action: "s3:*", Resource: {"Fn::Sub": "arn:${AWS::Partition}:s3:::a"}}}}]}`, `serviceAccounts.a.statements.imported.resources = [{"Fn::Sub":"arn:${AWS::Partition}:s3:::a"}]; serviceAccounts.a.namespace = "default"`, ``},
		{account + `[{Effect: Deny, NotAction: "s3:*", Resource: "*"}]}}]}`, ``, `error: .*the role could do more`},
		{`iam: {serviceAccounts: [{metadata: {name: a}, attachPolicyARNs: ["arn:aws:iam::<account>:policy/a"]}]}`, `serviceAccounts.a.managedPolicyARNs = ["TODO"]`, `TODO.*<account>`},
		{`iamIdentityMappings: [{arn: "arn:aws:iam::111122223333:role/a", groups: [b, b, "system:masters"]}]`,
			`eks.accessEntries = {"a":{"principalARN":"arn:aws:iam::111122223333:role/a","groups":["b"],"policies":{"AmazonEKSClusterAdminPolicy":{}}}}`, ``},
		{`availabilityZones: [us-west-2c, us-west-2a], nodeGroups: [{name: a}]`,
			`network.zones = ; network.subnets."public-a".cidr = "192.168.32.0/19"; network.subnets."private-c".cidr = "192.168.64.0/19"`, `^$`},
		{`vpc: {cidr: 10.9.2.0/24}`, `network.subnets."private-c" = {"zone":"us-west-2c","cidr":"10.9.2.160/27","kind":"private"}`, ``},
		{`vpc: {cidr: 10.9.2.0/27}`, ``, `error: vpc.cidr: .*too small`},
		{`metadata: {name: a, region: us-east-1}, availabilityZones: [us-east-1a, us-east-1b, us-east-1c, us-east-1d, us-east-1f], nodeGroups: [{name: a}]`,
			`network.subnets."private-f".cidr = "192.168.144.0/20"`, ``},
		{`nodeGroups: [{name: a, minSize: 0, desiredCapacity: 2, maxSize: 4}, {name: b, minSize: 0, maxSize: 4}]`, `nodePools.a.min = 2; nodePools.b.min = 0`, `without any node`},
		{`nodeGroups: [{name: a, minSize: 0, desiredCapacity: 2, maxSize: 4}, {name: b}]`, `nodePools.a.min = 0`, `starts with its least, 0`},
		{`nodeGroups: [{name: a, ami: ami-0a1b2c3d, overrideBootstrapCommand: /etc/eks/bootstrap.sh a}]`, `nodePools.a.imageID = `, `ami: no equivalent`},
		{`nodeGroups: [{name: a, instanceType: m19gd.large}, {name: b, instanceType: c19i.2xlarge}]`, `nodePools.a.architecture = "arm64"; nodePools.b.architecture = "amd64"`, `a new arm64 type`},
		{`nodeGroups: [{name: a, volumeKmsKeyID: 0a1b}]`, `nodePools.a.volumeKeyID = "TODO"`, `TODO: add a value in place of "0a1b"`},
		{`nodeGroups: [{name: a, securityGroups: {attachIDs: [sg-0a1b2c3d]}}]`, ``, `attachIDs\[0\]: a security group belongs to one VPC`},
		{`iamIdentityMappings: [{arn: "arn:aws:iam::111122223333:role/a", username: "a:{{SessionName}}", groups: [b]}]`, `eks.accessEntries.a.username = "a:{{SessionName}}"`, ``},
		{`vpc: {id: "${VPC:-vpc-0a1b2c3d}"}`, ``, `error: .*never filled in(?s:.*)envsubst leaves this form`},
		{`outpost: {controlPlaneOutpostARN: a}`, ``, `error: outpost: `},
		{`karpenter: {version: 1.0.0}, kubernetesNetworkConfig: {ipFamily: IPv6}`, `network.ipFamily = "ipv6"; network.serviceCIDR = `, `becomes addons.karpenter`},
	})
}

func TestImportSparesNeedlessWarnings(t *testing.T) {
	for _, c := range []struct{ base, keys, needless string }{
		{kubeAWSBase, `kmsKeyArn: "arn:aws:kms:us-west-2:xxxx:key/xxxx"`, "with this key too"},
		{kubeAWSBase, `sshAccessAllowedSourceCIDRs: null`, "port 22"},
		{kubeAWSBase, `createRecordSet: true, hostedZoneId: Z1, recordSetTTL: 300`, "warning: recordSetTTL"},
		{kubeAWSBase, `availabilityZone: "", subnets: [{name: OuterA, availabilityZone: us-west-2a, instanceCIDR: 10.0.0.0/24}]`, "this becomes"},
		{kubeAWSBase, `vpcId: vpc-0a1b2c3d, workerSecurityGroupIds: [sg-0a1b2c3d]`, "belongs to one VPC"},
		{kubeAWSBase, `vpcId: vpc-xxxxx`, ", found"},
		{eksctlBase, `iamIdentityMappings: [{arn: "arn:aws:iam::111122223333:role/a", groups: [b]}]`, "ClusterAdmin"},
	} {
		result, report := convert.Import(convert.Input{Name: "in.yaml", Data: layOver(t, c.base, c.keys), Compile: trialCompile})
		if result == nil || strings.Contains(report.String(), c.needless) {
			t.Errorf("%s: want a result and no %q, got:\n%s", c.keys, c.needless, report)
		}
	}
}

func TestImportKnowsEveryKeyOfItsFixtures(t *testing.T) {
	fixtures, err := os.ReadDir("../../testdata/import")
	if err != nil || len(fixtures) == 0 {
		t.Fatal("no fixtures", err)
	}
	for _, fixture := range fixtures {
		data, err := os.ReadFile("../../testdata/import/" + fixture.Name())
		if err != nil {
			t.Fatal(err)
		}
		result, report := convert.Import(convert.Input{Name: fixture.Name(), Data: data, Compile: trialCompile})
		if said := report.String(); result == nil || strings.Contains(said, "knows no such key") {
			t.Errorf("%s", said)
		} else if faults := trialCompile(result.CUE); faults.HasErrors() != strings.Contains(fixture.Name(), "existing") {
			t.Errorf("%s compiles unless it lacks what exists; got:\n%s", fixture.Name(), faults)
		}
	}
}
