package pools

import (
	"cmp"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// From "Placement groups" in EC2's user guide.
const (
	mostSpreadInZone        = 7
	usualPartitions         = 2
	mostDedicatedPartitions = 2
)

const efaGroup = "efa"

// capacity decides the adapters, placement group and reservation of a pool that has its size, purchase and subnets.
type capacity struct {
	report *check.Report
	role   *role.Role
	pool   *plan.Pool
	zones  []*plan.Subnet // one subnet of each
}

func planCapacity(report *check.Report, r *role.Role, pool *plan.Pool, s spec.PoolCapacity, subnets []*plan.Subnet) {
	c := capacity{report, r, pool, network.OnePerZone(subnets)}
	if s.EFA {
		c.planEFA()
	}
	if s.Placement != nil {
		c.planPlacement(*s.Placement)
	}
	if s.CapacityReservation != nil {
		c.planReservation(*s.CapacityReservation)
	}
}

func (c capacity) needOneZone(at diag.Path, why string) {
	if len(c.zones) > 1 {
		c.report.Errorf(at, "%s, and the pool is in %d", why, len(c.zones)).WithHint("name the subnet of one zone, as in subnets: [%q]", c.zones[0].Name)
	}
}

// noteType points from a fault of one of these fields to the pool's instance type number i.
func (c capacity) noteType(d *diag.Diagnostic, i int) *diag.Diagnostic {
	return d.WithNote(group.InstanceTypeField(c.role, i), "the instance type of %s", c.role.Name)
}

// planEFA takes the cards that all of the pool's types have, since they share a launch template.
func (c capacity) planEFA() {
	at, pool := c.role.Path().Field("efa"), c.pool
	c.needOneZone(at, "an EFA reaches only its own zone")
	var shared *aws.Capacity
	for i, name := range pool.InstanceTypes {
		offer, known := aws.CapacityOf(name)
		if !known {
			offer.EFAs = 1
			c.noteType(c.report.Warnf(at, "kac does not know the network cards of %s, and gives the machines one EFA", name), i)
		}
		switch {
		case offer.EFAs == 0:
			c.noteType(c.report.Errorf(at, "%s takes no EFA", name), i).WithHint("aws ec2 describe-instance-types --filters Name=network-info.efa-supported,Values=true lists those that do")
		case shared == nil:
			shared = &offer
		case shared.FirstEFACard != offer.FirstEFACard:
			c.noteType(c.report.Errorf(at, "%s takes its EFAs on other network cards than %s", name, pool.InstanceTypes[0]), i).WithHint("make a pool for each")
		default:
			shared.EFAs = min(shared.EFAs, offer.EFAs)
		}
	}
	if shared == nil {
		return
	}
	pool.EFA = &plan.EFA{}
	for i := range shared.EFAs {
		pool.EFA.Cards = append(pool.EFA.Cards, shared.FirstEFACard+i)
	}
	// From AssociatePublicIpAddress in EC2's API reference.
	if interfaces := shared.FirstEFACard + shared.EFAs; interfaces > 1 && pool.PublicIP {
		c.report.Errorf(at, "EC2 gives no public address to a machine that starts with %d network interfaces", interfaces).WithHint("put the pool in a private subnet")
	}
	if len(pool.SecurityGroups) == firewall.MostGroups {
		c.report.Errorf(at, "the adapters need a security group of their own, and the machines are in %d already", firewall.MostGroups).
			WithNote(c.role.At("securityGroupIDs"), "yours are here")
	}
	// An EFA's traffic has no addresses that a range could match, so the rule names the group itself.
	own := plan.Ref(plan.KindSecurityGroup, efaGroup)
	pool.SecurityGroups = append(pool.SecurityGroups, own)
	pool.EFA.Firewall = plan.SecurityGroup{
		Name: efaGroup, Description: "The Elastic Fabric Adapters of " + c.role.Name,
		Rules: []plan.Rule{{Protocol: "all", Group: own, Reason: "The adapters reach each other"}},
	}
}

func (c capacity) planPlacement(s spec.Placement) {
	at, pool := c.role.Path().Field("placement"), c.pool
	pool.Placement = &plan.Placement{Existing: s.GroupName, Strategy: s.Strategy}
	if s.Strategy != "partition" {
		c.report.Refuse(at, `this is for a new group with strategy: "partition"`, "partitions")
	}
	if s.GroupName != "" {
		c.report.Refuse(at, "give strategy for a new placement group, or groupName for an existing one, not both", "strategy")
		c.report.CheckText(at.Field("groupName"), s.GroupName)
		return
	}
	strategy, dedicated := at.Field("strategy"), c.role.Tenancy == "dedicated"
	switch s.Strategy {
	case "":
		c.report.Errorf(at, "set strategy for a new placement group, or groupName for an existing one")
	case "cluster":
		c.needOneZone(strategy, "a cluster placement group is in one zone")
		for i, name := range pool.InstanceTypes {
			if offer, _ := aws.CapacityOf(name); !offer.Clusters {
				c.noteType(c.report.Errorf(strategy, "%s goes in no cluster placement group", name), i)
			}
		}
	case "partition":
		if pool.Placement.Partitions = cmp.Or(s.Partitions, usualPartitions); dedicated && s.Partitions > mostDedicatedPartitions {
			c.report.Errorf(at.Field("partitions"), "dedicated machines can have %d partitions", mostDedicatedPartitions).WithNote(c.role.At("tenancy"), "the tenancy is set here")
		}
	case "spread":
		if dedicated {
			c.report.Errorf(strategy, "dedicated machines go in no spread placement group").WithNote(c.role.At("tenancy"), "the tenancy is set here")
		}
		if room := mostSpreadInZone * len(c.zones); room > 0 && pool.Max > room {
			fault := c.report.Errorf(strategy, "a spread placement group takes %d machines in each zone, so this pool can have %d, not %d", mostSpreadInZone, room, pool.Max).
				WithHint(`use more zones, or the strategy "partition"`)
			if pool.Min <= room {
				fault.Severity = diag.Warning // It starts, and only cannot grow as far.
			}
		}
	}
}

func (c capacity) planReservation(s spec.CapacityReservation) {
	at, pool := c.role.Path().Field("capacityReservation"), c.pool
	pool.Reservation = &plan.Reservation{ID: plan.Existing(s.ID), Block: s.CapacityBlock, ResourceGroup: plan.Existing(s.ResourceGroupARN), Preference: s.Preference}
	const onlyOne = "give only one of id, resourceGroupARN and preference"
	switch {
	case s.ID != "":
		c.report.Refuse(at, onlyOne, "resourceGroupARN", "preference")
		c.needOneZone(at.Field("id"), "a reservation is in one zone")
		if len(pool.InstanceTypes) > 1 {
			c.report.Errorf(at.Field("id"), "a reservation is for one instance type, and the pool has %d", len(pool.InstanceTypes)).
				WithNote(c.role.At("instanceTypes"), "they are listed here").WithHint("for several reservations, use resourceGroupARN")
		}
	case s.ResourceGroupARN != "":
		c.report.Refuse(at, onlyOne, "preference")
		c.report.CheckARN(at.Field("resourceGroupARN"), string(s.ResourceGroupARN))
	case s.Preference == "":
		c.report.Errorf(at, "set id, resourceGroupARN or preference")
	}
	if pool.Spot != nil && (s.ID != "" || pool.Spot.OnDemandBase == 0 && s.Preference != "none") {
		c.report.Errorf(at, "reservations are for on-demand machines, and this pool has spot instances").WithNote(c.role.Path().Field("spot"), "spot is set here")
	}
	if s.ID == "" {
		c.report.Refuse(at, "machines run in a Capacity Block only by its id", "capacityBlock")
	} else if s.CapacityBlock {
		c.checkBlock(at.Field("capacityBlock"))
	}
}

func (c capacity) checkBlock(at diag.Path) {
	name := c.pool.InstanceTypes[0]
	if offer, known := aws.CapacityOf(name); known && !offer.Blocks {
		c.noteType(c.report.Warnf(at, "EC2 sold no Capacity Blocks of %s when kac's table was made", name), 0)
	}
	if c.pool.Placement != nil { // aws/aws-parallelcluster refuses it too, since its pull request 6311.
		c.report.Errorf(c.role.Path().Field("placement"), "a Capacity Block takes no placement group: EC2 has placed its machines together already").
			WithNote(at, "the block is named here")
	}
}
