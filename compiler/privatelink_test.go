package compiler_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/sorted"
)

const (
	linked        = "network: privateLink: {}\n"
	ownZones      = `network: zones: ["\(region)a", "\(region)b"]` + "\n"
	linkedEKS     = linked + `eks: {}, kubernetes: version: "1.36"` + "\n"
	everyCall     = byIAM + `machines: {pullFromECR: true, drainTimeoutMinutes: 5}, nodePools: a: volumes: a: {sizeGiB: 1, mountPath: "/var/a"}, kmsKeyARN: "arn:aws:kms:us-west-2:111122223333:key/a"`
	corporateWeb  = `proxy: https: "http://proxy.example.com:3128"` + "\n"
	networkStack  = "cloudformation/network.json"
	interfaceType = "AWS::EC2::VPCEndpoint"
)

type linkTemplate struct {
	Resources map[string]struct {
		Type       string
		Properties map[string]any
	}
}

func decoded[T any](t *testing.T, b *bundle.Bundle, file string) (value T) {
	t.Helper()
	if err := json.Unmarshal(b.Files[file], &value); err != nil {
		t.Fatal(file, err)
	}
	return value
}

// endpointNames returns the ServiceName of each interface endpoint.
func endpointNames(t *testing.T, b *bundle.Bundle) (names []string) {
	for _, resource := range decoded[linkTemplate](t, b, networkStack).Resources {
		if resource.Type == interfaceType && resource.Properties["VpcEndpointType"] == "Interface" {
			names = append(names, resource.Properties["ServiceName"].(string))
		}
	}
	return sorted.Copy(names)
}

func linkedServices(t *testing.T, input string) ([]string, *bundle.Bundle) {
	b := clustertest.MustCompile(t, smallest+ownZones+input)
	names := endpointNames(t, b)
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], "com.amazonaws.us-west-2.")
	}
	return names, b
}

// allowedServices reads the inline policies of a bundle's roles, and returns the endpoints that their actions go to.
func allowedServices(t *testing.T, b *bundle.Bundle) (services []string) {
	otherwise := map[string][]string{
		"ecr": {"ecr.api", "ecr.dkr"},
		"s3":  nil,             // has its gateway
		"kms": nil, "iam": nil, // other services call these in the role's name
		"acm": nil, "cognito-idp": nil, // only for an Ingress that asks
		"pricing": nil, // it has no endpoint, and Karpenter does without
	}
	for file := range b.Files {
		if !strings.HasPrefix(file, "cloudformation/") {
			continue
		}
		for id, resource := range decoded[linkTemplate](t, b, file).Resources {
			// EKS takes the cluster's role outside the VPC.
			if !strings.HasPrefix(resource.Type, "AWS::IAM::") || id == "ClusterRole" {
				continue
			}
			policies, _ := json.Marshal([]any{resource.Properties["Policies"], resource.Properties["PolicyDocument"]})
			for _, actions := range regexp.MustCompile(`"Action":(\[.*?\]|".*?")`).FindAllSubmatch(policies, -1) {
				for _, action := range regexp.MustCompile(`([\w-]+):`).FindAllSubmatch(actions[1], -1) {
					if instead, special := otherwise[string(action[1])]; special {
						services = append(services, instead...)
					} else {
						services = append(services, string(action[1]))
					}
				}
			}
		}
	}
	return services
}

func TestEndpointsAreThoseThatThePoliciesAllow(t *testing.T) {
	t.Parallel()
	// With hosts, the only machines are the pool's, which call so little that nothing hides what an add-on adds.
	const quiet = linked + "controllers: hosts: _hosts, apiEndpoints: _lb, nodePools: a: {}\n"
	// No inline policy names these: STS needs no permission, and the policies of EKS's nodes are AWS's own.
	self, eks := []string{"sts"}, []string{"ec2", "ecr.api", "ecr.dkr"}
	inputs := map[string][]string{linked: self, linked + everyCall: self, quiet: self, linkedEKS + `nodePools: a: managed: false`: eks}
	addons, err := os.ReadDir("../schema/addons")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range addons {
		switch name := strings.TrimSuffix(file.Name(), ".cue"); name {
		case "charts", "common", "devices", "none", "flannel", "cloudController": // the last two are in the first input
		case "efaDevicePlugin", "neuronDevicePlugin", "nvidiaDevicePlugin": // they have no role
		case "karpenter":
			inputs[linkedEKS+"nodePools: a: {}, addons: karpenter: {}"] = []string{"ec2", "ecr.api", "ecr.dkr", "eks-auth"}
		case "calico", "cilium":
			inputs[quiet+fmt.Sprintf("network: cni: %q", name)] = self
		default:
			inputs[quiet+"addons: "+name+": {}"] = self
		}
	}
	inputs[linkedEKS+`nodePools: a: {min: 1, max: 3}, addons: {clusterAutoscaler: {}, ebsCSI: {}, efsCSI: {}, loadBalancerController: {}}`] = append([]string{"eks-auth"}, eks...)
	for input, more := range inputs {
		got, b := linkedServices(t, input)
		if difference := cmp.Diff(sorted.Set(append(allowedServices(t, b), more...)), got); difference != "" {
			t.Errorf("%s\n(-allowed +endpoints):\n%s", input, difference)
		}
	}
}

func TestEndpointsAreThoseThatTheScriptsCall(t *testing.T) {
	t.Parallel()
	called := []string{"ecr.api", "ecr.dkr"} // by the kubelet and containerd
	scripts := os.DirFS("../internal/scripts")
	err := fs.WalkDir(scripts, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".go") {
			return err
		}
		script, err := fs.ReadFile(scripts, name)
		for _, call := range regexp.MustCompile(`(?:\baws_call|\baws_query|\(aws) ([a-z][a-z0-9-]*) `).FindAllSubmatch(script, -1) {
			if service := string(call[1]); service != "s3" {
				called = append(called, service)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := linkedServices(t, linked+everyCall+", addons: cloudController: enabled: false")
	if difference := cmp.Diff(sorted.Set(called), got); difference != "" {
		t.Errorf("(-called +endpoints):\n%s", difference)
	}
	for _, service := range got {
		if !slices.Contains(aws.Services(), aws.Service(service)) {
			t.Errorf("aws.Services lacks %s, so its name in other partitions is a guess, and a proxy would carry its calls", service)
		}
	}
}

func TestEndpointsThatNoPolicyShows(t *testing.T) {
	t.Parallel()
	const pool = linkedEKS + "nodePools: a: {}\n"
	ownEndpoint := func(dns bool) string {
		return fmt.Sprintf(`plugins: p: stacks: network: resources: Own: {Type: %q, Properties: {VpcId: Ref: "VPC", ServiceName: "Fn::Sub": "com.amazonaws.${AWS::Region}.ec2", PrivateDnsEnabled: %t}}`, interfaceType, dns)
	}
	for input, want := range map[string]string{
		pool:                                    "ec2 ecr.api ecr.dkr",
		pool + `machines: sessionManager: true`: "ec2 ecr.api ecr.dkr ssm ssmmessages",
		pool + `serviceAccounts: a: {namespace: "a", statements: a: {actions: ["sqs:*"], resources: ["*"]}}`: "ec2 ecr.api ecr.dkr eks-auth",
		pool + `serviceAccounts: a: {namespace: "a", via: "irsa"}`:                                           "ec2 ecr.api ecr.dkr sts",
		pool + `eks: addons: "aws-efs-csi-driver": {}`:                                                       "ec2 ecr.api ecr.dkr eks-auth elasticfilesystem",
		pool + `eks: addons: "amazon-cloudwatch-observability": iam: via: "irsa"`:                            "ec2 ecr.api ecr.dkr logs monitoring sts",
		pool + `network: privateLink: {services: ["kms", "ec2"], existing: ["ecr.api", "sts"]}`:              "ec2 ecr.dkr kms",
		pool + ownEndpoint(true):  "ecr.api ecr.dkr",
		pool + ownEndpoint(false): "ec2 ecr.api ecr.dkr",
		linkedEKS + `eks: fargateProfiles: a: selectors: [{namespace: "kube-system"}]`: "ecr.api ecr.dkr sts",
		linkedEKS + `eks: autoMode: {}`: "ec2 ecr.api ecr.dkr",
	} {
		if got, _ := linkedServices(t, input); strings.Join(got, " ") != want {
			t.Errorf("%s\nhas endpoints for %s, want %s", input, got, want)
		}
	}
}

func TestEndpointsInOtherPartitions(t *testing.T) {
	t.Parallel()
	for input, want := range map[string][]string{
		`region: "us-gov-west-1", network: privateLink: services: ["kms"]`: {"com.amazonaws.us-gov-west-1.ec2", "com.amazonaws.us-gov-west-1.kms"},
		`region: "cn-north-1", network: privateLink: services: ["logs", "cn.com.amazonaws.cn-north-1.sqs", "com.amazonaws.cn-north-1.sts"]`: {
			"cn.com.amazonaws.cn-north-1.ec2", "cn.com.amazonaws.cn-north-1.sqs", "com.amazonaws.cn-north-1.logs", "com.amazonaws.cn-north-1.sts",
		},
		`region: "us-iso-east-1", network: privateLink: services: ["sts"]`: {"com.amazonaws.us-iso-east-1.sts", "gov.ic.c2s.us-iso-east-1.ec2"},
		`region: "us-isob-east-1"`: {"gov.sgov.sc2s.us-isob-east-1.ec2"},
		`region: "eusc-de-east-1"`: {"com.amazonaws.eusc-de-east-1.ec2"},
		`network: privateLink: services: ["aws.sagemaker.us-west-2.studio"]`: {"aws.sagemaker.us-west-2.studio", "com.amazonaws.us-west-2.ec2"},
	} {
		p := clustertest.MustPlan(t, clustertest.Save(t, "cluster.cue", []byte(smallest+ownZones+linkedEKS+`nodePools: a: {}, network: privateLink: existing: ["ecr.api", "ecr.dkr"]`+"\n"+input)))
		var got []string
		for _, endpoint := range p.Network.PrivateLink.Endpoints {
			got = append(got, endpoint.Name)
		}
		if !slices.Equal(sorted.Copy(got), want) {
			t.Errorf("%s\nhas %s, want %s", input, got, want)
		}
	}
}

func TestAnEndpointServesTheVPCAndChangesNoMachine(t *testing.T) {
	t.Parallel()
	const cluster = smallest + ownZones + "nodePools: a: pullFromECR: true\n"
	without, with := clustertest.MustCompile(t, cluster), clustertest.MustCompile(t, cluster+linked)
	for file, contents := range with.Files {
		if string(contents) != string(without.Files[file]) && file != networkStack && file != planfile.Name {
			t.Errorf("%s changes", file)
		}
	}
	resources := decoded[linkTemplate](t, with, networkStack).Resources
	got, _ := json.Marshal([]any{resources["PrivateLinkEcrApi"].Properties, resources["SecurityGroupPrivateLink"].Properties["SecurityGroupIngress"]})
	const want = `[{"PrivateDnsEnabled":true,"SecurityGroupIds":[{"Ref":"SecurityGroupPrivateLink"}],"ServiceName":"com.amazonaws.us-west-2.ecr.api",` +
		`"SubnetIds":[{"Ref":"SubnetPrivateA"},{"Ref":"SubnetPrivateB"}],"Tags":[{"Key":"Name","Value":"demo-ecr.api"}],"VpcEndpointType":"Interface","VpcId":{"Ref":"VPC"}},` +
		`[{"CidrIp":"10.0.0.0/16","Description":"The VPC calls AWS","FromPort":443,"IpProtocol":"tcp","ToPort":443}]]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if by := decoded[planfile.Plan](t, with, planfile.Name).PrivateLink["elasticloadbalancing"].CalledBy; !slices.Equal(by, []string{"addons.cloudController", "controllers"}) {
		t.Errorf("plan.json says that %s call Elastic Load Balancing", by)
	}
	p := clustertest.MustPlan(t, clustertest.Save(t, "cluster.cue", []byte(cluster+linked)))
	if resolved, _ := json.Marshal(p.Resolved().Data["network"].(map[string]any)["privateLink"]); string(resolved) != `{"subnets":["private-a","private-b"]}` {
		t.Errorf("it resolves to %s", resolved)
	}
}

func TestEndpointsPassTheProxyBy(t *testing.T) {
	t.Parallel()
	const cluster = smallest + ownZones + linked + corporateWeb
	few, many := clustertest.MustCompile(t, cluster), clustertest.MustCompile(t, cluster+`nodePools: a: {pullFromECR: true, sessionManager: true}, addons: efsCSI: {}`)
	environment := clustertest.Machine(t, few, "etcd.ign")["/etc/kac/proxy.env"]
	for _, host := range strings.Fields("cloudformation ec2 api.ecr dkr.ecr elasticfilesystem elasticloadbalancing ssm sts") {
		if !strings.Contains(environment, ","+host+".us-west-2.amazonaws.com") {
			t.Errorf("%s goes through the proxy:\n%s", host, environment)
		}
	}
	if !strings.Contains(environment, ",eks-auth.us-west-2.api.aws") || strings.Contains(environment, "logs.") {
		t.Error(environment)
	}
	if string(few.Files["cloudformation/etcd.json"]) != string(many.Files["cloudformation/etcd.json"]) {
		t.Error("more endpoints replace etcd's machines")
	}
}

func TestPrivateLinkRules(t *testing.T) {
	const at = "network.privateLink"
	link := func(fields string) string { return "network: privateLink: {" + fields + "}\n" }
	const own = `network: {nat: "single", subnets: {a: _a, b: _b, c: {zone: "us-west-2a", cidr: "10.0.2.0/28"}, p: _public, e: {zone: "us-west-2a", cidr: "10.0.3.0/28", kind: "etcd"}}}, controllers: subnets: ["a"], `
	checkRules(t,
		rule{link(`services: ["KMS"]`), at + ".services[0]: "},
		rule{link(`services: ["kms", "com.amazonaws.us-west-2.kms"]`), at + ".services[1]: kms is listed twice"},
		rule{link(`services: ["com.amazonaws.us-east-1.kms"]`), at + ".services[0]: this service is in us-east-1"},
		rule{link(`services: ["s3"]`), at + ".services[0]: S3 is reached through a gateway endpoint"},
		rule{link(`services: ["dynamodb", "com.amazonaws.vpce.us-west-2.vpce-svc-0a"]`), at + ".services[0]: kac's endpoints answer", at + ".services[1]: kac's endpoints answer"},
		rule{link(`services: ["kms"]`) + `region: "cn-north-1"`, at + ".services[0]: endpoints' names in cn-north-1 start in two ways"},
		rule{link(`services: ["ec2"], existing: ["ec2"]`), at + ".services[0]: ec2 has an endpoint already"},
		rule{link(`existing: ["ecr"]`), at + ".existing[0]: kac makes no endpoint for ecr unasked"},
		rule{link(`existing: ["sts", "sts"]`), at + ".existing[1]: sts is listed twice"},
		rule{link(`existing: ["cloudformation", "ec2", "elasticloadbalancing", "ssm", "sts"], subnets: ["private-a"]`), at + ".subnets: kac makes no endpoint here"},
		rule{link(`subnets: ["privat-a"]`), at + `.subnets[0]: there is no subnet "privat-a"`},
		rule{link(`subnets: ["etcd-a"]`), at + ".subnets[0]: etcd-a is for etcd alone"},
		rule{link(`subnets: ["private-a", "public-a"]`), at + ".subnets: an endpoint takes one subnet in each zone"},
		rule{own + linked},
		rule{own + link(`subnets: ["c"], services: ["kms", "logs", "sqs", "sns", "acm", "xray", "events"]`), at + ".subnets: c has 11 addresses, too few for 12 endpoints"},
		rule{`network: {nat: "single", subnets: {a: _a, p: _public}}, ` + linked, "warning: " + at + ": the endpoints are made before etcd"},
		rule{`controllers: hosts: _hosts, apiEndpoints: _lb, ` + linked, at + ": the cluster has no machines in the VPC that call AWS"},
		rule{`controllers: hosts: _hosts, apiEndpoints: _lb, network: subnets: {}, ` + linked, at + ": every machine exists already"},
	)
}

func TestClustersOfOneVPCShareItsEndpoints(t *testing.T) {
	t.Parallel()
	fleet := func(second string) string {
		return `clusters: [key=_]: {
			name: key, region: "us-west-2", eks: {}, kubernetes: version: "1.36", nodePools: a: {}
			network: {vpcID: *"vpc-0a1b2c3d" | _, cidr: "10.0.0.0/16", privateLink: {}}
			network: subnets: {a: {id: "subnet-0a1b2c3d", zone: "us-west-2a", cidr: "10.0.0.0/24"}, b: {id: "subnet-0b1b2c3d", zone: "us-west-2b", cidr: "10.0.1.0/24"}}
		}
		clusters: {one: {}, two: network: ` + second + `}`
	}
	_, faults := clustertest.Compile(t, fleet(`privateLink: existing: ["ec2"]`))
	if len(faults) != 1 || faults[0].Cluster != "two" || faults[0].Position.Line == 0 || !strings.Contains(faults[0].Message, `for "ecr.api" or "ecr.dkr", and clusters.one makes one`) {
		t.Errorf("got %s", faults)
	}
	clustertest.MustCompile(t, fleet(`privateLink: existing: ["ec2", "ecr.api", "ecr.dkr"]`))
	clustertest.MustCompile(t, fleet(`vpcID: "vpc-0b0b0b0b"`))
}
