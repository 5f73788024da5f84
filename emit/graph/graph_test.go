package graph

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/plan"
)

func clusterWithPools(n int) *plan.Plan {
	cidr := netip.MustParsePrefix("10.0.0.0/16")
	p := &plan.Plan{Name: "end", EKS: &plan.EKS{PrivateAccess: true}, Network: plan.Network{
		CIDRs: []netip.Prefix{cidr}, Subnets: []plan.Subnet{{Name: "a", Zone: "us-west-2a", CIDR: cidr}},
	}}
	for i := range n {
		p.Pools = append(p.Pools, &plan.Pool{
			Name: fmt.Sprint("p", i), Group: plan.Group{Min: 1, Max: 2, InstanceTypes: []string{"m6i.large"}, Subnets: []string{"a"}},
		})
	}
	return p
}

func TestManyPoolsShareABox(t *testing.T) {
	chart := Draw(clusterWithPools(300))
	if chart.TooLarge || !strings.Contains(chart.Text, "<b>293 more pools</b><br>293 to 586 machines") {
		t.Error(chart.Text)
	}
}

func TestAFleetBeyondMermaidsLimitsIsNoticed(t *testing.T) {
	var fleet []*plan.Plan
	for range 60 {
		fleet = append(fleet, clusterWithPools(8))
	}
	if !Draw(fleet...).TooLarge {
		t.Error("60 clusters fit")
	}
}

func TestNamesAreNoSyntax(t *testing.T) {
	if got, want := escape("a\"]<b>`#\n%%"), "a#34;#93;#60;b#62;#96;#35;#10;#37;#37;"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
