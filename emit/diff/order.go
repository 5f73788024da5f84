package diff

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// This file finds what fails only because of the order in which CloudFormation works.

// regional is the name of an export, which is unique in an account's region.
type regional struct{ region, name string }

// importers holds the running stacks that import each export, across a fleet.
type importers map[regional][]importer

// importer is as much of a stack as tells it from others.
type importer struct{ account, name, base string }

func importersIn(clusters []*stored) (importers, error) {
	index := importers{}
	for _, from := range clusters {
		c, err := from.read()
		if err != nil {
			return nil, err
		}
		for _, s := range c.stacks {
			for name := range s.imports {
				index[regional{c.region, name}] = append(index[regional{c.region, name}], importer{from.account, s.name, s.base})
			}
		}
	}
	return index, nil
}

// checkExports finds exports that change while in use. The old templates count, because an exporter is deployed before its importers.
// running reads the whole fleet, so it is called only for an export that changes.
func (c *comparison) checkExports(running func() (importers, error)) error {
	for _, name := range sorted.Keys(c.old.exports) {
		exporter := c.new.stack(c.old.exports[name].stack.base)
		if !exporter.exists() {
			continue // a removed stack is deleted last
		}
		what := "is removed"
		if c.new.exports[name].stack == exporter {
			if what = "changes"; same(c.before.export(name), c.after.export(name)) {
				continue
			}
		}
		index, err := running()
		if err != nil {
			return err
		}
		var users []string
		for _, importer := range index[regional{c.old.region, name}] {
			if otherAccounts(importer.account, c.old.manifest.Account) {
				continue
			}
			next := c.new.stack(importer.base)
			if letsGoFirst := next.name == importer.name && next.order < exporter.order && !next.imports[name]; !letsGoFirst {
				users = append(users, importer.name)
			}
		}
		if len(users) > 0 {
			c.find(exportAdvice(name, exporter), fmt.Sprintf("%s %s; imported by %s", name, what, firstFew(users)))
		}
	}
	return nil
}

// exportAdvice knows the export of kac's own that no edit of its importers lets go of.
func exportAdvice(name string, exporter *stack) hazard.Hazard {
	if exporter.base == plan.AssetsStack && strings.HasSuffix(name, ":Bucket") {
		return hazard.ExportInUse.Advising("Set kubernetes.serviceAccountIssuer to the issuer's URL as well, so that the assets stack leaves the bundle, and never prune it.")
	}
	return hazard.ExportInUse
}

// uniqueProperties are those that, taken together, no two resources of a type can share.
// The types that CloudFormation deletes before it creates them are not here.
var uniqueProperties = map[string][]string{
	"AWS::EC2::NatGateway":             {"AllocationId"},
	"AWS::EC2::NetworkInterface":       {"SubnetId", "PrivateIpAddress"},
	"AWS::EC2::Route":                  {"RouteTableId", "DestinationCidrBlock"},
	"AWS::EC2::SecurityGroup":          {"VpcId", "GroupName"},
	"AWS::EKS::AccessEntry":            {"ClusterName", "PrincipalArn"},
	"AWS::EKS::Addon":                  {"ClusterName", "AddonName"},
	"AWS::EKS::FargateProfile":         {"ClusterName", "FargateProfileName"},
	"AWS::EKS::PodIdentityAssociation": {"ClusterName", "Namespace", "ServiceAccount"},
	"AWS::IAM::OIDCProvider":           {"Url"},
	"AWS::Route53::RecordSet":          {"HostedZoneId", "Name", "Type"},
	"AWS::KMS::Alias":                  {"AliasName"},
	nodeGroupType:                      {"ClusterName", "NodegroupName"},
}

// uniqueName returns the name or address that a resource holds and no other can share, or "".
func (r *resolver) uniqueName(s *stack, id string) string {
	resourceType := textAt(s.resources[id], "Type")
	properties := r.resource(s, id)
	names, listed := uniqueProperties[resourceType]
	if !listed {
		// A name of one's own choosing: RoleName, BucketName, or plain Name, where changing it replaces.
		kind := resourceType[strings.LastIndex(resourceType, ":")+1:]
		names = slices.DeleteFunc([]string{kind + "Name", "Name"}, func(name string) bool {
			return properties[name] == nil || !replaces(resourceType, change{New: name, fields: []string{name}})
		})
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return properties[name] == nil }) {
		return ""
	}
	unique := resourceType
	for _, name := range names {
		unique += " " + name + "=" + show(properties[name])
	}
	if set := properties["SetIdentifier"]; set != nil {
		unique += " SetIdentifier=" + show(set)
	}
	return unique
}

// checkCollisions finds new resources that would collide with those they succeed.
func (c *comparison) checkCollisions() {
	holders := map[string]address{}
	c.eachReplacedOr(c.old, removed, func(s *stack, id string) { holders[c.before.uniqueName(s, id)] = address{s.base, id} })
	delete(holders, "")
	c.eachReplacedOr(c.new, added, func(s *stack, id string) {
		unique := c.after.uniqueName(s, id)
		if holder, held := holders[unique]; held && !c.isGoneBefore(holder, s) {
			c.find(hazard.StillTaken, fmt.Sprintf("%s %s: %s", s.name, id, unique))
		}
	})
	c.checkRanges(subnetType)
	c.checkRanges("AWS::EC2::VPCCidrBlock")
	c.checkLogGroup()
}

// isGoneBefore reports whether a resource that the deployment deletes is gone when a stack's turn comes.
func (c *comparison) isGoneBefore(resource address, s *stack) bool {
	home := c.new.stack(resource.stack)
	return home.exists() && home.order < s.order && !c.fate(resource.stack, resource.id).Retained
}

// checkLogGroup finds a log group that EKS has made by itself, as it does once logs are on.
func (c *comparison) checkLogGroup() {
	controlPlane := c.old.stack(plan.ControlPlaneStack)
	if at(controlPlane.resources["Cluster"], "Properties", "Logging") == nil {
		return
	}
	c.eachReplacedOr(c.new, added, func(s *stack, id string) {
		if name := textAt(c.after.resource(s, id), "LogGroupName"); name == "/aws/eks/"+c.new.name+"/cluster" && textAt(s.resources[id], "Type") == "AWS::Logs::LogGroup" {
			c.find(hazard.StillTaken.Advising("Delete the log group, or set its retention outside kac."), fmt.Sprintf("%s %s: EKS has made %s already", s.name, id, name))
		}
	})
}

// eachReplacedOr visits the resources that the deployment replaces, and those that get the other action.
func (c *comparison) eachReplacedOr(side *cluster, other action, visit func(s *stack, id string)) {
	for _, s := range side.stacks {
		for _, id := range sorted.Keys(s.resources) {
			if action := c.fate(s.base, id).Action; action == other || action == replaced {
				visit(s, id)
			}
		}
	}
}

// checkRanges is for a type whose resources in one VPC cannot overlap.
func (c *comparison) checkRanges(resourceType string) {
	type subnet struct {
		id, vpc string
		cidr    netip.Prefix
	}
	collect := func(r *resolver, other action) (subnets []subnet) {
		c.eachReplacedOr(r.cluster, other, func(s *stack, id string) {
			if textAt(s.resources[id], "Type") == resourceType {
				cidr, _ := netip.ParsePrefix(textAt(r.resource(s, id), "CidrBlock")) // an invalid one overlaps nothing
				subnets = append(subnets, subnet{s.name + " " + id, textAt(r.resource(s, id), "VpcId"), cidr})
			}
		})
		return subnets
	}
	leaving := collect(c.before, removed)
	for _, coming := range collect(c.after, added) {
		for _, old := range leaving {
			if old.vpc == coming.vpc && old.cidr.Overlaps(coming.cidr) {
				c.find(hazard.StillTaken, fmt.Sprintf("%s: %s overlaps the old %s", coming.id, coming.cidr, old.id))
			}
		}
	}
}
