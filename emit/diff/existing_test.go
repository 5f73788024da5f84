package diff

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

const (
	ownersVPC = `
network:
  zones: null
  vpcID: vpc-0a1b2c3d
  cidr: 192.168.0.0/16
  serviceCIDR: 10.100.0.0/16
  subnets:
    a: {id: subnet-0a1b2c3d, zone: us-west-2a, cidr: 192.168.0.0/19}
    b: {id: subnet-0b1b2c3d, zone: us-west-2b, cidr: 192.168.32.0/19}`
	asGuest = "eks: {existing: {}}"
)

func TestAnExistingCluster(t *testing.T) {
	ca := func(body string) string {
		return "eks: {existing: {certificateAuthority: " + base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n"+body+"\n-----END CERTIFICATE-----\n")) + "}}"
	}
	for name, c := range map[string]struct {
		from, edit string
		verdict    Verdict
		says       string
		guards     string
		rolls      int
	}{
		"turned on":            {"", asGuest, Destructive, "eks.existing is added: the stack would delete the cluster", "eks-cluster-lost mode-changed", -1},
		"turned off":           {asGuest, "eks: {existing: null}", Destructive, "eks.existing is removed: the stack would make a second cluster", "mode-changed", -1},
		"a fact is written":    {asGuest, "eks: {existing: {endpoint: https://a.example.com}}", Changed, "Parameters.Endpoint.Default", "", 0},
		"another endpoint":     {"eks: {existing: {endpoint: https://a.example.com}}", "eks: {existing: {endpoint: https://b.example.com}}", Destructive, "dev-control-plane:Endpoint changes", "", 1},
		"another CA":           {ca("YQ=="), ca("Yg=="), Changed, "pool-batch", "", 1},
		"the owner's upgrades": {`{eks: {existing: {}}, kubernetes: {version: "1.34"}}`, version("1.36"), Changed, "", "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from := slices.Clip([]string{onEKS, ownersVPC, cmp.Or(c.from, onEKS)})
			report := mustCompare(t, compile(t, from...), compile(t, append(from, c.edit)...))
			if text := report.Text(false); report.Verdict != c.verdict || !strings.Contains(text, c.says) || c.rolls >= 0 && len(report.clusters[0].Rolls) != c.rolls {
				t.Errorf("want %s, %d rolls and %q in\n%s", c.verdict, c.rolls, c.says, text)
			}
			if got := strings.Join(tripped(t, render(t, from...), render(t, append(from, c.edit)...)), " "); got != c.guards {
				t.Errorf("deploy.sh refuses %q, want %q", got, c.guards)
			}
		})
	}
	if got := tripped(t, render(t, onEKS, ownersVPC, asGuest), render(t)); !slices.Contains(got, "mode-changed") {
		t.Errorf("a control plane of kac's machines over a guest trips only %q", got)
	}
}
