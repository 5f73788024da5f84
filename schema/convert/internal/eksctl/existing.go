package eksctl

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/stackoutputs"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const staysEksctls = "it stays eksctl's, and the cluster keeps it"

// guest converts for a cluster that runs, and stays eksctl's. The names of the stack and its outputs are those of
// eksctl-io/eksctl, pkg/cfn/manager/cluster.go and pkg/cfn/outputs/api.go.
type guest struct {
	*converter
	name *source.Node
}

// ConvertExisting returns pools that can take the place of a running cluster's node groups, under eks.existing.
func ConvertExisting(d *source.Document, deployed *Deployed) *draft.Value {
	c := newConverter(d, deployed, "name region account kmsKeyARN tags kubernetes network eks machines nodePools")
	top := c.top
	g := guest{c, top.Get("metadata", "name")}
	if !g.identity() {
		return c.cluster
	}
	g.facts()
	g.network()
	g.leaveToEksctl()
	// With eksctl's rules, its nodes' shared group and the cluster's, which kac's nodes have, reach each other.
	if !top.Get("vpc", "manageSharedNodeSecurityGroupRules").Bool(true) {
		c.sharedGroup = g.output("SharedNodeSecurityGroup")
	}
	if c.groups(); c.sharedGroup != "" && c.cluster.Has("nodePools") {
		draft.SetAll(c.cluster.At("machines", "securityGroupIDs"), []string{c.sharedGroup}, top.Get("vpc"))
	}
	g.leaveDevicePlugins()
	for _, n := range top.Get("vpc").Entries() {
		if slices.Contains(strings.Fields("id cidr subnets managesharednodesecuritygrouprules"), strings.ToLower(n.Key())) {
			n.MarkHandled()
		} else {
			n.Omit(staysEksctls)
		}
	}
	top.ReportUnhandled()
	return c.cluster
}

func (g guest) find(output string) (string, error) {
	return stackoutputs.Find(g.deployed.stacks, "", g.Region, "eksctl-"+g.name.Text()+"-cluster", output)
}

// output is empty if the stack lacks it, as those of older releases of eksctl do some.
func (g guest) output(name string) string {
	value, _ := g.find(name)
	return value
}

// identity keeps the name and the version as they are, and reports whether the outputs are this cluster's.
func (g guest) identity() bool {
	metadata := g.top.Get("metadata")
	g.Region = metadata.Get("region").Text()
	draft.Set(g.cluster.At("name"), g.name.Text(), g.name)
	draft.Set(g.cluster.At("region"), g.Region, metadata.Get("region"))
	g.cluster.At("tags").TextMap(metadata.Get("tags"))
	version := metadata.Get("version")
	if minor := strings.Split(carry.Version(version), "."); len(minor) > 1 {
		draft.Set(g.cluster.At("kubernetes", "version"), minor[0]+"."+minor[1], version)
	} else {
		g.cluster.At("kubernetes", "version").Missing(version, "the version that the cluster runs", string(spec.DefaultEKSVersion))
	}
	metadata.MarkHandled()
	if _, err := g.find("VPC"); err != nil {
		g.name.Errorf("%v", err).WithHint("save them with aws cloudformation describe-stacks --stack-name eksctl-%s-cluster", g.name.Text())
		return false
	}
	return true
}

// facts leaves the issuer of tokens for deploy.sh to read, as no output has it.
func (g guest) facts() {
	// arn:partition:eks:region:account:cluster/name
	if arn := strings.Split(g.output("ARN"), ":"); len(arn) > 4 {
		draft.Set(g.cluster.At("account"), arn[4], g.name)
	}
	existing := g.eks.At("existing").Keep(g.name)
	for _, fact := range [][2]string{{"endpoint", "Endpoint"}, {"securityGroupID", "ClusterSecurityGroupId"}, {"certificateAuthority", "CertificateAuthorityData"}} {
		if value := g.output(fact[1]); value != "" {
			draft.Set(existing.At(fact[0]), value, g.name).Optional()
		}
	}
}

func (g guest) network() {
	vpc, network := g.top.Get("vpc"), g.cluster.At("network").From(g.top.Get("vpc"))
	draft.Set(network.At("vpcID"), g.output("VPC"), vpc)
	usual := defaultVPC
	if vpc.Get("id").Given() || slices.ContainsFunc(g.listed(), func(n *source.Node) bool { return n.Get("id").Given() }) {
		usual = ""
	}
	g.vpc = carry.SetRange(network.At("cidr"), vpc.Get("cidr"), cmp.Or(g.deployed.rangeOf(g.output("VPC")), usual))
	if g.standInVPC = g.vpc; !g.vpc.IsValid() {
		g.standInVPC = netip.MustParsePrefix(defaultVPC)
	}
	carry.Outline(network, "secondaryCIDRs serviceCIDR")
	g.subnetsOfStack()
	if !g.vpc.IsValid() {
		network.At("cidr").Missing(vpc, "the range of the VPC", g.standInVPC.String())
	}

	services := g.top.Get("kubernetesNetworkConfig")
	if family := services.Get("ipFamily"); strings.EqualFold(family.Text(), "IPv6") {
		family.Errorf("the import adds no pools to an IPv6 cluster")
	}
	// EKS takes the one of its two ranges that the VPC leaves free.
	chosen := "10.100.0.0/16"
	if g.standInVPC.Overlaps(netip.MustParsePrefix("10.0.0.0/8")) {
		chosen = "172.20.0.0/16"
	}
	if stated := services.Get("serviceIPv4CIDR"); stated.Given() || g.vpc.IsValid() {
		carry.SetRange(network.At("serviceCIDR"), stated, chosen)
	} else {
		network.At("serviceCIDR").Missing(stated, "the cluster's service range", chosen)
	}
}

// subnetsOfStack takes the subnets' IDs from the outputs. eksctl lists them in no fixed order, so a subnet's zone and
// range come from EC2's description, or from the file if that has the ID.
func (g guest) subnetsOfStack() {
	vpc := g.top.Get("vpc")
	for _, output := range []string{"SubnetsPrivate", "SubnetsPublic"} {
		for _, id := range slices.Sorted(strings.FieldsFuncSeq(g.output(output), func(r rune) bool { return r == ',' })) {
			described := g.deployed.subnet(describedSubnet{SubnetID: id})
			subnet := &carry.Subnet{Zone: described.AvailabilityZone, CIDR: described.CidrBlock, Public: output == "SubnetsPublic", Exists: true}
			for _, n := range vpc.Get("subnets", subnet.Kind()).Entries() {
				if n.Get("id").Text() == id || subnet.CIDR.IsValid() && carry.Range(n.Get("cidr")) == subnet.CIDR {
					g.subnetsByKey[subnet.Kind()+"/"+n.Key()] = subnet
					subnet.CIDR = cmp.Or(subnet.CIDR, carry.Range(n.Get("cidr")))
					if subnet.Zone = cmp.Or(subnet.Zone, n.Get("az").Text()); subnet.Zone == "" && isZone(n.Key()) {
						subnet.Zone = n.Key()
					}
				}
			}
			if !g.vpc.IsValid() && subnet.CIDR.IsValid() {
				g.standInVPC = netip.PrefixFrom(subnet.CIDR.Addr(), g.standInVPC.Bits()).Masked()
			}
			warnOfPublicAddresses(vpc, subnet, described)
			subnet.Name = id
			g.subnets, g.subnetsByKey[id] = append(g.subnets, subnet), subnet
		}
	}
	names := carry.Names{}
	for _, subnet := range g.subnets {
		g.writeSubnet(subnet, names)
	}
}

// writeSubnet is given a subnet that is still named by its ID.
func (g guest) writeSubnet(subnet *carry.Subnet, names carry.Names) {
	const how = ", or import again with aws ec2 describe-subnets saved as a second --outputs"
	vpc, id := g.top.Get("vpc"), subnet.Name
	if subnet.Zone != "" {
		subnet.Name = names.Take(subnet.UsualName(g.Region))
	}
	field := g.cluster.At("network", "subnets", subnet.Name).From(vpc)
	draft.Set(field.At("id"), id, vpc)
	if draft.Set(field.At("zone"), subnet.Zone, vpc); subnet.Zone == "" {
		field.At("zone").Missing(vpc, "the zone of "+id+how, g.standInZone())
	}
	if draft.Set(field.At("cidr"), subnet.CIDR.String(), vpc); !subnet.CIDR.IsValid() {
		subnet.CIDR, _ = g.subnets.FreeRange(g.standInVPC)
		field.At("cidr").Missing(vpc, "the range of "+id+how, subnet.CIDR.String())
	} else if !g.standInVPC.Overlaps(subnet.CIDR) {
		draft.Set(g.cluster.At("network", "secondaryCIDRs").Append(), subnet.CIDR.String(), vpc)
	}
	draft.Set(field.At("kind"), subnet.Kind(), vpc)
}

// leaveToEksctl takes out all that the cluster has already, of which kac could make no second.
func (g guest) leaveToEksctl() {
	g.top.Get("outpost").Refuse("kac adds no pools to a cluster on Outposts")
	for key := range strings.FieldsSeq("apiVersion kind availabilityZones") {
		g.top.Get(key).MarkHandled()
	}
	if oidc := g.top.Get("iam", "withOIDC"); oidc.Bool(false) {
		draft.Set(g.eks.At("existing", "cniHasOwnRole"), true, oidc)
		oidc.Warnf("eksctl gives the VPC CNI of such a cluster a role of its own, so the new pools' roles do without its policy").
			WithHint("if the service account kube-system/aws-node has no role, remove eks.existing.cniHasOwnRole")
	}
	converted := strings.Fields("apiversion kind metadata vpc availabilityzones kubernetesnetworkconfig nodegroups managednodegroups")
	for _, n := range g.top.Entries() {
		if !slices.Contains(converted, strings.ToLower(n.Key())) {
			n.Omit(staysEksctls)
		}
	}
	for _, group := range g.allGroups() {
		iam := group.Get("iam")
		if iam.Get("withAddonPolicies", "autoScaler").Bool(false) {
			g.autoscaled = append(g.autoscaled, group)
		}
		for key := range strings.FieldsSeq("instanceRoleARN instanceProfileARN") {
			iam.Get(key).Omit("a role has one access entry, which goes with the old group. The pool gets a role of its own; give it the old one's policies in `iam`")
		}
		for key := range strings.FieldsSeq("autoScaler awsLoadBalancerController albIngress ebs efs") {
			iam.Get("withAddonPolicies", key).Omit("kac installs no second controller. If the running one uses its node's role, give it one in serviceAccounts before it moves")
		}
	}
}

// leaveDevicePlugins turns kac's off for the groups that eksctl has installed its own for. Those run on the new nodes too.
func (g guest) leaveDevicePlugins() {
	leave := func(device string, cause *source.Node) {
		if addon := device + "DevicePlugin"; !g.cluster.At("addons").Has(addon) {
			draft.Set(g.cluster.At("addons", addon, "enabled"), false, cause)
			cause.Warnf("eksctl has installed a device plugin for this, so addons.%s is turned off", addon).WithHint("turn it on if the cluster runs none")
		}
	}
	for _, group := range g.allGroups() {
		if efa := group.Get("efaEnabled"); efa.Bool(false) {
			leave("efa", efa)
		}
		if gpus := group.Get("instanceSelector", "gpus"); gpus.Int(0) > 0 {
			leave(string(spec.NVIDIA), gpus)
		}
		for _, n := range slices.Concat([]*source.Node{group.Get("instanceType")}, group.Get("instanceTypes").Items(), group.Get("instancesDistribution", "instanceTypes").Items()) {
			if accelerator := spec.AcceleratorOf(n.Text()); accelerator != "" && accelerator != spec.NoAccelerator {
				leave(string(accelerator), n)
			}
		}
	}
}
