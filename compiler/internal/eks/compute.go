package eks

import (
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	mostFargateSelectors = 5
	mostSelectorLabels   = 5

	imagePullPolicy = "AmazonEC2ContainerRegistryPullOnly"
)

func (c *cluster) planAutoMode() {
	s, at := c.spec.EKS.AutoMode, field("autoMode")
	if s == nil {
		return
	}
	pools := spec.ListOver(s.NodePools, []string{"general-purpose", "system"})
	check.Distinct(c.report, at.Field("nodePools"), pools)
	if len(pools) == 0 {
		c.report.Refuse(at, "this is the role of the built-in node pools, and none is on", "nodeRoleARN")
	}
	c.plan.EKS.AutoMode = &plan.AutoMode{
		NodePools: sorted.Copy(pools),
		NodeRole:  c.serviceRole(at.Field("nodeRoleARN"), s.NodeRoleARN, imagePullPolicy, "AmazonEKSWorkerNodeMinimalPolicy"),
	}
	if c.plan.EKS.PreinstalledAddons {
		c.report.Warnf(field("preinstalledAddons"), "EKS creates no Auto Mode cluster with these add-ons; true is for turning Auto Mode on in a cluster that has them")
	}
}

func (c *cluster) planFargate() {
	profiles, e := c.spec.EKS.FargateProfiles, c.plan.EKS
	if len(profiles) > 0 && c.plan.Partition.Name == "aws-us-gov" {
		c.report.Errorf(field("fargateProfiles"), "EKS has no Fargate in GovCloud")
	}
	for _, name := range sorted.Keys(profiles) {
		s, at := profiles[name], field("fargateProfiles", name)
		c.checkSelectors(at.Field("selectors"), s.Selectors)
		subnets := c.subnets.Choose(at.Field("subnets"), s.Subnets, spec.PrivateSubnet)
		for _, subnet := range subnets {
			if subnet.Kind != spec.PrivateSubnet {
				c.report.Errorf(at.Field("subnets"), "Fargate takes only private subnets, and %s is %s", subnet.Name, subnet.Kind)
			} else if aws.IsEdgeZone(subnet.Zone) {
				// From the considerations in "Simplify compute management with AWS Fargate" in EKS's user guide.
				c.report.Errorf(at.Field("subnets"), "%s is in %s, and Fargate runs in no Local or Wavelength Zone", subnet.Name, subnet.Zone)
			}
		}
		role := c.serviceRole(at.Field("roleARN"), s.RoleARN, "AmazonEKSFargatePodExecutionRolePolicy")
		if strings.Count(string(s.RoleARN), "/") > 1 {
			c.report.Warnf(at.Field("roleARN"), `EKS's guide "Get started with AWS Fargate" allows no path in this role's ARN, so its pods may never start`).
				WithHint("use a role whose path is /")
		}
		if role.Existing == nil {
			e.FargateRole = &role.Policy
		}
		e.FargateProfiles = append(e.FargateProfiles, plan.FargateProfile{
			Name: name, At: at, Selectors: s.Selectors, Subnets: sorted.Copy(network.Names(subnets)), ExistingRole: role.Existing,
		})
	}
}

func (c *cluster) checkSelectors(at diag.Path, selectors []spec.FargateSelector) {
	if len(selectors) == 0 || len(selectors) > mostFargateSelectors {
		c.report.Errorf(at, "a Fargate profile has from 1 to %d selectors, not %d", mostFargateSelectors, len(selectors))
	}
	for i, selector := range selectors {
		labelsAt := at.Index(i).Field("labels")
		if len(selector.Labels) > mostSelectorLabels {
			c.report.Errorf(labelsAt, "a selector has at most %d labels, not %d", mostSelectorLabels, len(selector.Labels))
		}
		for _, key := range sorted.Keys(selector.Labels) {
			if key == "" || selector.Labels[key] == "" {
				c.report.Errorf(labelsAt.Field(key), "a selector's label needs a key and a value").WithHint(`"*" matches any value`)
			}
			c.report.CheckText(labelsAt.Field(key), key+" "+selector.Labels[key])
		}
	}
}

// fargateProfileOf returns the profile that takes the pods with these labels, or nil.
func (c *cluster) fargateProfileOf(namespace string, labels map[string]string) *plan.FargateProfile {
	matches := func(pattern, text string) bool {
		// A wildcard matches a slash too. A malformed pattern matches nothing.
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(text, "/", " "))
		return matched
	}
	selects := func(selector spec.FargateSelector) bool {
		for key, pattern := range selector.Labels {
			if !slices.ContainsFunc(sorted.Keys(labels), func(own string) bool { return matches(key, own) && matches(pattern, labels[own]) }) {
				return false
			}
		}
		return matches(selector.Namespace, namespace)
	}
	for i, profile := range c.plan.EKS.FargateProfiles {
		if slices.ContainsFunc(profile.Selectors, selects) {
			return &c.plan.EKS.FargateProfiles[i]
		}
	}
	return nil
}

// avoidPodIdentityOnFargate turns to IRSA where a profile takes a whole namespace, unless the user chose otherwise.
func (c *cluster) avoidPodIdentityOnFargate(account *plan.ServiceAccountRole, via diag.Path) {
	profile := c.fargateProfileOf(account.Namespace, nil)
	if profile == nil || !account.PodIdentity {
		return
	}
	account.PodIdentity = false
	if c.report.Given(via) {
		c.report.Errorf(via, "the pods of %s run on Fargate, which has no Pod Identity", account.Namespace).
			WithNote(profile.At, "this profile selects them").WithHint("leave via out, to use IRSA")
	}
}

// startsManagedNodes reports whether a managed node group has a machine from the start.
func (c *cluster) startsManagedNodes() bool {
	for _, pool := range c.spec.NodePools {
		least := pool.Count
		if least == nil {
			least = pool.Min
		}
		if (least == nil || *least > 0) && isManaged(pool) {
			return true
		}
	}
	return false
}
