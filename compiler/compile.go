// Package compiler makes every decision about a cluster, and checks the rules that span fields. It does no I/O.
package compiler

import (
	"cmp"
	"path"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// compilation is the state of one Compile. Each step reads what earlier ones put in the plan, and
// must bear with a plan that their errors left incomplete, so that all faults show in one run.
type compilation struct {
	spec    *spec.Cluster
	plan    *plan.Plan
	report  diag.List
	plugins pluginHooks
	// inherited is what each kind of role gets from `machines` and from plugins.
	inherited map[role.Kind]spec.Machine
	nodes     *node.Builder // nil under EKS
	// imageUsers holds the first role to use each pinned image.
	imageUsers map[string]*role.Role
}

// Compile plans a cluster. The plan is nil if the list holds errors.
func Compile(cluster *spec.Cluster) (*plan.Plan, diag.List) {
	own := *cluster // plugins' settings are merged into it
	c := &compilation{spec: &own, imageUsers: map[string]*role.Role{}}

	c.planCluster()
	c.planRanges()
	c.planSubnets()
	if c.selfManaged() {
		c.planEtcdMembers()
		c.planEndpoints()
	}
	c.planNAT()

	c.evaluatePlugins()
	c.inherit()
	c.planServiceAccounts()
	c.planEKS()
	if c.selfManaged() {
		c.planControlPlane()
	}
	c.planPools()
	c.planHosts()
	if c.selfManaged() {
		c.nodes.Finish()
		c.planFirewall()
		c.checkPodCapacity()
	}

	if c.report.HasErrors() {
		return nil, c.report
	}
	return c.plan, c.report
}

func (c *compilation) planCluster() {
	s := c.spec
	credentials := "../credentials"
	if s.FleetKey != "" {
		credentials = path.Join("../../credentials", s.FleetKey)
	}
	c.plan = &plan.Plan{
		Name:      s.Name,
		FleetKey:  s.FleetKey,
		Region:    s.Region,
		Partition: aws.PartitionOf(s.Region),
		Version:   s.Kubernetes.Version,
		Tags:      s.Tags,
		KMSKeyARN: s.KMSKeyARN,
		Bucket:    plan.Text(s.Assets.Bucket),
		OIDC:      s.Kubernetes.OIDC,
		Credentials: plan.Credentials{
			Path:                    cmp.Or(s.Credentials.Path, credentials),
			CAValidityDays:          s.Credentials.CAValidityDays,
			CertificateValidityDays: s.Credentials.CertificateValidityDays,
			EtcdLastsAsItsCA:        !c.given(diag.At("credentials", "certificateValidityDays")),
		},
	}
	if s.Assets.Bucket == "" {
		c.plan.Bucket, c.plan.CreateBucket = plan.Ref(plan.KindBucket, ""), true
	}
	c.checkRegion()
	c.checkARN(diag.At("kmsKeyARN"), s.KMSKeyARN)
	c.checkStackTags(diag.At("tags"), s.Tags)
	if c.selfManaged() {
		c.checkVersion(diag.At("kubernetes", "version"), s.Kubernetes.Version)
	}
}

func (c *compilation) selfManaged() bool { return c.spec.EKS == nil }

// onHosts reports whether existing machines run etcd and the control plane.
func (c *compilation) onHosts() bool { return len(c.spec.Controllers.Hosts) > 0 }

func (c *compilation) given(at diag.Path) bool { return c.spec.Input.Given(at) }
