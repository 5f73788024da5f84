// Package eksctl converts an eksctl ClusterConfig.
package eksctl

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// Tool is the name for messages.
const Tool = "eksctl"

const apiVersion = "eksctl.io/v1alpha5"

// Recognise reports whether a document says that it is eksctl's.
func Recognise(d *source.Document) bool {
	version, _ := d.Peek("apiVersion")
	kind, _ := d.Peek("kind")
	return strings.HasPrefix(version, "eksctl.io/") || version == "" && kind == "ClusterConfig"
}

type converter struct {
	carry.Resources
	top          *source.Node
	cluster, eks *draft.Value
	deployed     *Deployed
	// upgraded is whether the Kubernetes version changed, which outdates what was pinned for it.
	upgraded bool

	vpcID      func() string
	vpc        netip.Prefix // invalid if the file does not say
	standInVPC netip.Prefix // This is a made-up range if the file gives none.
	subnets    carry.Subnets
	// subnetsByKey holds each subnet under its key in the file, and under its ID.
	subnetsByKey map[string]*carry.Subnet
	accounts     carry.Names
	// boundary is the policy that bounds every role of the file, if there is one.
	boundary string
	// hasNodes is whether any pool starts with a machine.
	hasNodes bool
	// isNewCluster is false for pools that join eksctl's cluster, where its groups and roles hold their names.
	isNewCluster bool
	// For such pools, sharedGroup is the security group by which they reach eksctl's nodes, if they need it,
	// and autoscaled are the groups that the cluster's own autoscaler looks after.
	sharedGroup string
	autoscaled  []*source.Node
}

// newConverter takes the names of the result's top fields, in the order that they are written in.
func newConverter(d *source.Document, deployed *Deployed, outline string) *converter {
	top := d.Open(source.Dialect{Tool: Tool, Strict: true, ViaJSON: true})
	c := &converter{top: top, cluster: (&draft.Value{}).From(top), subnetsByKey: map[string]*carry.Subnet{}, accounts: carry.Names{}, deployed: deployed}
	carry.Outline(c.cluster, outline)
	c.eks = c.cluster.At("eks").Keep(top)
	c.vpcID = sync.OnceValue(c.findVPC)
	return c
}

// Convert returns the cluster that a document describes.
func Convert(d *source.Document, deployed *Deployed) *draft.Value {
	c := newConverter(d, deployed, "name region tags iam kubernetes network eks machines nodePools serviceAccounts addons plugins overrides")
	c.isNewCluster = true
	top := c.top
	for _, field := range [][2]string{{"apiVersion", apiVersion}, {"kind", "ClusterConfig"}} {
		if n := top.Get(field[0]); n.Text() != field[1] {
			n.Errorf("kac reads eksctl files with %s: %s", field[0], field[1]).WithHint("write that, and kac names each key that it does not know")
		}
	}
	c.eks.Comment(differences)
	c.metadata()
	c.boundaries()
	c.network()
	c.controlPlane()
	c.access()
	c.addons()
	c.groups()
	c.serviceAccounts()
	c.fargate()
	c.karpenter()
	c.capabilities()
	top.Get("outpost").Refuse("kac builds no clusters on Outposts")
	top.DropKeys("gitops git", "kac sets up no GitOps; bootstrap Flux from your pipeline")
	top.DropKeys("remoteNetworkConfig", "kac has no hybrid nodes")
	top.DropKeys("kubeAPIServerConfig kubeSchedulerConfig kubeControllerManagerConfig", noField)
	top.DropKeys("status", "it describes the old cluster")
	top.ReportUnhandled()
	return c.cluster
}

const (
	noField = "kac has no field for it"
	ownTags = "the cluster's `tags` reach every resource"
)

// differences are those of every import, which as warnings would leave no file that passes --strict.
const differences = `Unlike eksctl, kac encrypts every volume, makes an S3 gateway endpoint, keeps the control plane in private subnets,
and admits people by access entries alone. Unless the file said otherwise, it turns the private endpoint on for the VPC,
names machines <cluster>-pool-<name>, and buys spot instances by price and capacity. All nodes share EKS's security group.`

func (c *converter) partition() aws.Partition { return aws.PartitionOf(c.Region) }

func (c *converter) metadata() {
	metadata := c.top.Get("metadata")
	c.Region = carry.Identity(c.cluster, metadata.Get("name").Text(), metadata.Get("name"), metadata.Get("region"))
	c.cluster.At("tags").TextMap(metadata.Get("tags"))
	metadata.DropKeys("annotations", "use comments")
	metadata.DropKeys("forceUpdateVersion rollbackConfig", noField)

	n := metadata.Get("version")
	version := spec.Version(carry.Version(n))
	switch {
	case slices.Contains([]spec.Version{"", "auto", "default", "latest"}, version):
		n.Warnf("the file names no version, so the cluster gets %s", spec.DefaultEKSVersion)
		version = spec.DefaultEKSVersion
	case version.Minor() > 0 && version.Minor() < spec.OldestEKSMinor:
		n.Warnf("EKS runs Kubernetes from 1.%d, so %s becomes %s", spec.OldestEKSMinor, version, spec.DefaultEKSVersion)
		version, c.upgraded = spec.DefaultEKSVersion, true
	case strings.Count(string(version), ".") == 2:
		version = version[:strings.LastIndex(string(version), ".")]
		n.Warnf("EKS chooses the patch release itself, so this becomes %s", version)
	}
	draft.Else(draft.Set(c.cluster.At("kubernetes", "version"), string(version), n), string(spec.DefaultEKSVersion))
}

func (c *converter) controlPlane() {
	top, eks := c.top, c.eks
	logging := top.Get("cloudWatch", "clusterLogging")
	all := []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
	types := logging.Get("enableTypes")
	if named := types.Texts(); slices.Contains(named, "*") || slices.Contains(named, "all") {
		draft.SetAll(eks.At("logs"), all, types)
	} else {
		eks.At("logs").Texts(types)
	}
	eks.At("logRetentionDays").Positive(logging.Get("logRetentionInDays")).Optional()
	c.Reference(eks.At("secretsKMSKeyARN"), top.Get("secretsEncryption", "keyARN"), "key")
	if support := top.Get("upgradePolicy", "supportType"); support.Given() {
		draft.Set(eks.At("support"), strings.ToLower(support.Text()), support)
	}
	eks.At("deletionProtection").Bool(top.Get("deletionProtection"))
	eks.At("zonalShift").Bool(top.Get("zonalShiftConfig", "enabled"))

	iam, auto := top.Get("iam"), top.Get("autoModeConfig")
	c.Reference(eks.At("roleARN"), iam.Get("serviceRoleARN"), "role")
	eks.At("oidcProvider").Bool(iam.Get("withOIDC"))
	iam.Get("vpcResourceControllerPolicy").Always(true, "kac chooses the policies of the control plane's role; set eks.roleARN for your own")
	if auto.Enabled() {
		mode, pools := eks.At("autoMode").Keep(auto), auto.Get("nodePools")
		mode.At("nodePools").Data(pools)
		c.Reference(mode.At("nodeRoleARN"), auto.Get("nodeRoleARN"), "role")
	}
	tier := top.Get("controlPlaneScalingConfig", "tier")
	c.patch(plan.ControlPlaneStack, "Cluster", tier).At("ControlPlaneScalingConfig", "Tier").Text(tier).Optional()
	c.identityProviders()
}

func (c *converter) identityProviders() {
	for i, provider := range c.top.Get("identityProviders").Items() {
		if i > 0 || provider.Get("type").Text() != "oidc" {
			provider.Drop("a cluster has one OpenID Connect provider")
			continue
		}
		oidc := c.cluster.At("kubernetes", "oidc").From(provider).Optional()
		for _, key := range []string{"issuerURL", "clientID", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"} {
			oidc.At(key).Text(provider.Get(key))
		}
		provider.Get("requiredClaims").Refuse("kac cannot require claims, and without them more people could log in")
		provider.DropKeys("name", "kac names the provider itself")
		provider.DropKeys("tags", ownTags)
	}
}

func (c *converter) fargate() {
	names := carry.Names{}
	for _, n := range c.top.Get("fargateProfiles").Items() {
		name := names.Carry(n.Get("name"), "default")
		profile := c.eks.At("fargateProfiles", name).Keep(n)
		for _, from := range n.Get("selectors").Items() {
			selector := profile.At("selectors").Append().Keep(from)
			selector.At("namespace").Text(from.Get("namespace"))
			for _, label := range from.Get("labels").Entries() {
				draft.Set(selector.At("labels", label.Key()), label.Text(), label)
			}
		}
		if draft.SetAll(profile.At("subnets"), c.namedSubnets(n.Get("subnets"), false).Names(), n.Get("subnets")).Empty() {
			c.subnets.Place(profile.At("subnets"), c.regional().OfKind(false), n)
		}
		c.Reference(profile.At("roleARN"), n.Get("podExecutionRoleARN").Or(c.top.Get("iam", "fargatePodExecutionRoleARN")), "role")
		c.tagResource("FargateProfile"+aws.LogicalID(name), n.Get("tags"))
		n.DropKeys("status", "it describes the old cluster")
	}
	c.top.Get("iam").Know("fargatePodExecutionRoleARN")
}
