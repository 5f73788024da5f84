package compiler_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/plan"
)

// Property tests are seeded, unless the command line says otherwise.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// layout is what addresses depend on. Zones are letters.
type layout struct {
	vpc     netip.Prefix
	zones   []string
	members int
}

func drawLayout(t *rapid.T) layout {
	first := netip.AddrFrom4([4]byte{10, byte(rapid.IntRange(4, 255).Draw(t, "second")), rapid.Byte().Draw(t, "third"), 0})
	return layout{
		vpc:     netip.PrefixFrom(first, rapid.IntRange(16, 22).Draw(t, "bits")).Masked(),
		zones:   rapid.Permutation(strings.Split("abcdef", "")).Draw(t, "zones")[:rapid.IntRange(1, 6).Draw(t, "zone count")],
		members: rapid.IntRange(1, 9).Draw(t, "members"),
	}
}

func (l layout) plan(t *testing.T, more string) *plan.Plan {
	zones, _ := json.Marshal(l.zones)
	return clustertest.MustPlan(t, clustertest.Save(t, "cluster.cue", fmt.Appendf(nil, `
		name: "demo", region: "us-east-1", kubernetes: version: "1.36.8", addons: cloudController: enabled: false
		network: {cni: "none", cidr: %q, zones: [for z in %s {region + z}]}
		etcd: count: %d
		%s`, l.vpc, zones, l.members, more)))
}

func etcdPlaces(p *plan.Plan) (places []string) {
	for _, m := range p.Etcd.Members {
		places = append(places, fmt.Sprint(m.Name, " ", m.Subnet, " ", m.IP))
	}
	return places
}

func TestAddressesAreFrozen(t *testing.T) {
	p := layout{netip.MustParsePrefix("10.0.0.0/16"), []string{"f", "b", "a"}, 5}.plan(t, "")
	var got []string
	for _, subnet := range p.Network.Subnets {
		got = append(got, fmt.Sprint(subnet.Name, " ", subnet.CIDR))
	}
	got = append(slices.Concat(got, etcdPlaces(p)), p.Etcd.Members[0].Hostname, p.Network.KubernetesServiceIP.String(), p.Network.DNSServiceIP.String())
	want := []string{
		"etcd-a 10.0.224.0/28", "etcd-b 10.0.224.16/28", "etcd-f 10.0.224.80/28",
		"private-a 10.0.0.0/19", "private-b 10.0.32.0/19", "private-f 10.0.160.0/19",
		"public-a 10.0.192.0/22", "public-b 10.0.196.0/22", "public-f 10.0.212.0/22",
		"etcd-0 etcd-a 10.0.224.4", "etcd-1 etcd-b 10.0.224.20", "etcd-2 etcd-f 10.0.224.84", "etcd-3 etcd-a 10.0.224.5", "etcd-4 etcd-b 10.0.224.21",
		"ip-10-0-224-4.ec2.internal", "10.3.0.1", "10.3.0.10",
	}
	if !slices.Equal(got, want) {
		t.Errorf("running clusters depend on\n%q\nnot\n%q", want, got)
	}
}

func TestCarvedSubnetsAreApartAndStay(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		l := drawLayout(r)
		subnets := l.plan(t, "").Network.Subnets
		if len(subnets) != 3*len(l.zones) {
			r.Fatalf("%d subnets for %v", len(subnets), l.zones)
		}
		l.zones = rapid.Permutation(strings.Split("abcdef", "")).Draw(r, "all zones")
		grown := l.plan(t, "").Network
		for i, s := range subnets {
			if !l.vpc.Contains(s.CIDR.Addr()) || s.CIDR.Bits() < l.vpc.Bits() || s.CIDR.Bits() > 28 || s.CIDR != s.CIDR.Masked() {
				r.Fatalf("%s, %s, is no subnet of %s", s.Name, s.CIDR, l.vpc)
			}
			for _, other := range subnets[:i] {
				if s.CIDR.Overlaps(other.CIDR) {
					r.Fatalf("%s overlaps %s", s.Name, other.Name)
				}
			}
			if now := grown.Subnet(s.Name); now.CIDR != s.CIDR || now.Zone != s.Zone {
				r.Fatalf("%s moves from %s to %s", s.Name, s.CIDR, now.CIDR)
			}
		}
	})
}

func TestEtcdAddressesAreUsableAndStay(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		l := drawLayout(r)
		kind := rapid.SampledFrom([]string{"etcd-", "private-", "public-"}).Draw(r, "kind")
		written := fmt.Sprintf(`etcd: subnets: ["%s"]`, kind+strings.Join(l.zones, `", "`+kind))
		p := l.plan(t, written)
		taken := map[netip.Addr]bool{}
		for _, gateway := range p.Network.NATGateways {
			taken[gateway.IP] = true
		}
		for i, m := range p.Etcd.Members {
			subnet := p.Network.Subnet(m.Subnet)
			// AWS keeps a subnet's first four addresses, and its last.
			if taken[m.IP] || !subnet.CIDR.Contains(m.IP.Prev().Prev().Prev().Prev()) || !subnet.CIDR.Contains(m.IP.Next()) {
				r.Fatalf("%s cannot have %s in %s", m.Name, m.IP, subnet.CIDR)
			}
			taken[m.IP] = true
			if m.Subnet != kind+l.zones[i%len(l.zones)] || !strings.Contains(p.Etcd.InitialCluster, fmt.Sprintf("%s=https://%s:2380", m.Name, m.IP)) {
				r.Fatalf("%s is in %s, and the cluster is %s", m.Name, m.Subnet, p.Etcd.InitialCluster)
			}
		}
		l.zones, l.members = strings.Split("fedcba", ""), rapid.IntRange(l.members, 9).Draw(r, "more members")
		if before, after := etcdPlaces(p), etcdPlaces(l.plan(t, written)); !slices.Equal(before, after[:len(before)]) {
			r.Fatalf("members move from %q to %q", before, after)
		}
	})
}
