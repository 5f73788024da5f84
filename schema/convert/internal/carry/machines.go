package carry

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// DefaultInstanceType is kac's own default.
const DefaultInstanceType = "m6i.large"

// InstanceType reads an instance type, and replaces one of a retired family; "" if there is none.
func InstanceType(n *source.Node) string {
	name := n.Text()
	family, size, _ := strings.Cut(name, ".")
	successor := map[string]string{
		"t1": "t3", "m1": "m6i", "m2": "r6i", "m3": "m6i", "c1": "c6i", "c3": "c6id", "cc2": "c6i",
		"cr1": "r6i", "r3": "r6id", "i2": "i4i", "hs1": "d3", "g2": "g4dn", "g3": "g4dn", "g3s": "g4dn", "p2": "g4dn",
	}[family]
	if successor == "" {
		return name
	}
	for _, size := range []string{size, "large", "xlarge"} {
		if _, known := aws.InstanceTypeOf(successor + "." + size); known {
			n.Warnf("%s is of a retired family, so it becomes %s.%s", name, successor, size)
			return successor + "." + size
		}
	}
	return name
}

// InstanceTypes sets a machine's instanceType, or its instanceTypes if the nodes name several.
func InstanceTypes(machine *draft.Value, nodes ...*source.Node) []string {
	var names []string
	var from []*source.Node
	for _, n := range nodes {
		if name := InstanceType(n); name != "" && !slices.Contains(names, name) {
			names, from = append(names, name), append(from, n)
		}
	}
	if len(names) > 0 {
		newFamily(machine, names[0], from[0])
	}
	if len(names) == 1 {
		draft.Set(machine.At("instanceType"), names[0], from[0]).Like(DefaultInstanceType)
		return names
	}
	for i, name := range names {
		draft.Set(machine.At("instanceTypes").Append(), name, from[i]).Optional()
	}
	return names
}

// newFamily sets the architecture of a family that is newer than kac's table. By EC2's naming, a g after the generation is Graviton.
func newFamily(machine *draft.Value, name string, from *source.Node) {
	found := regexp.MustCompile(`^[cgimprtx](?:[7-9]|1\d)(g?)[a-z]*(?:-flex)?\.(?:nano|micro|small|medium|large|\d*xlarge|metal.*)$`).FindStringSubmatch(name)
	if _, known := aws.FamilyArchitecture(name); known || found == nil {
		return
	}
	architecture := "amd64"
	if found[1] == "g" {
		architecture = "arm64"
	}
	draft.Set(machine.At("architecture"), architecture, from)
	from.Warnf("kac does not know %s, and by its name takes it for a new %s type", name, architecture)
}

// Volume names the keys that describe an EBS volume.
type Volume struct{ Type, Size, IOPS *source.Node }

// Set carries the volume over. usualGiB is the other tool's default size, or 0 if v inherits that.
func (from Volume) Set(v *draft.Value, usualGiB int) {
	v.At("type").Text(from.Type)
	size, iops := cmp.Or(from.Size.Int(0), usualGiB), from.IOPS.Int(0)
	// EBS refuses more, though the other tools did not check.
	const io1IOPSPerGiB = 50
	if least := (iops + io1IOPSPerGiB - 1) / io1IOPSPerGiB; from.Type.Literal() == "io1" && size > 0 && size < least {
		from.IOPS.Warnf("an io1 volume has at most %d IOPS a GiB, so this one grows from %d to %d GiB", io1IOPSPerGiB, size, least)
		size = least
	}
	if from.Size.Int(0) != 0 || size != usualGiB {
		draft.Set(v.At("sizeGiB"), size, from.Size)
	}
	v.At("iops").Positive(from.IOPS)
}

// PoolSize sets a pool's count, or its min and max.
func PoolSize(pool *draft.Value, least, most int, leastFrom, mostFrom *source.Node) {
	if least == most {
		draft.Set(pool.At("count"), least, leastFrom.Or(mostFrom))
		return
	}
	draft.Set(pool.At("min"), least, leastFrom.Or(mostFrom))
	draft.Set(pool.At("max"), most, mostFrom.Or(leastFrom))
}

// Distribution names the keys of an Auto Scaling group's mix of on-demand and spot instances.
type Distribution struct{ Base, Percentage, MaxPrice *source.Node }

// Set carries the mix over. Without a percentage, all instances are on-demand. share takes a percentage between the two ends, if it is not nil.
func (from Distribution) Set(pool, share *draft.Value, usualPercentage int) {
	percentage := from.Percentage.Int(usualPercentage)
	if percentage >= 100 {
		from.Base.Int(0) // all are on-demand, whatever the base
		return
	}
	if percentage > 0 && share != nil {
		draft.Set(share, percentage, from.Percentage)
	} else if percentage > 0 {
		from.Percentage.Warnf("a spot pool has only a fixed number of on-demand machines, so all above onDemandBase are spot").
			WithHint("add a second pool for the on-demand share")
	}
	draft.Set(pool.At("spot"), true, from.Percentage)
	SpotPrice(pool, from.MaxPrice)
	pool.At("onDemandBase").Positive(from.Base).Optional()
}

// SpotPrice makes a spot pool if there is a price.
func SpotPrice(pool *draft.Value, n *source.Node) {
	price := n.Literal()
	if price == "" {
		return
	}
	if dollars, err := strconv.ParseFloat(price, 64); err == nil {
		price = strconv.FormatFloat(dollars, 'f', -1, 64)
	}
	draft.Set(pool.At("spot"), true, n)
	draft.Set(pool.At("spotMaxPrice"), price, n)
}

// Taints adds a list of {key, value, effect} to a machine's.
func Taints(machine *draft.Value, n *source.Node) {
	for _, item := range n.Items() {
		taint := machine.At("taints").Append().From(item).Optional()
		taint.At("key").Text(item.Get("key"))
		taint.At("value").Text(item.Get("value"))
		TaintEffect(taint, item.Get("effect").Text(), item.Get("effect"))
	}
}

// TaintEffect refuses what is not an effect, as both tools do.
func TaintEffect(taint *draft.Value, effect string, from *source.Node) {
	if !slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect) {
		from.Errorf("a taint's effect is NoSchedule, PreferNoSchedule or NoExecute, not %q", effect)
	}
	draft.Set(taint.At("effect"), effect, from)
}

// Version returns the numbers that a version starts with: 1.5.1 of "v1.5.1_coreos.0".
func Version(n *source.Node) string {
	text := n.Literal()
	if found := regexp.MustCompile(`^v?(\d+\.\d+(\.\d+)?)`).FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return text
}
