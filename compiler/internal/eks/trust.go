package eks

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/eksnode"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
)

// giveLogins lets a pool's nodes read them from the bucket. Bottlerocket could take one only in its user data, which is in the bundle.
func (c *cluster) giveLogins(pool *plan.Pool, n *eksnode.Node) {
	const folder = "workers"
	p := c.plan
	if len(p.Logins) == 0 || distro.Of(n.Role.OS).Format != distro.Nodeadm {
		return
	}
	n.Logins, n.Bucket, n.LoginsPrefix = p.Logins, p.Bucket, p.Name+"/credentials/"+folder
	pool.Boot.Credentials = plan.CredentialSet{Role: folder, Files: p.Logins.Files()}
	needs := iam.ReadFolders(p, "Read the logins of registries", []string{"credentials/" + folder})
	pool.IAM.Statements = slices.Concat(needs, pool.IAM.Statements)
}

// checkTrustReachesNodes follows the pools. Only their user data is kac's to write.
func (c *cluster) checkTrustReachesNodes() {
	var beyondReach, withoutLogins []string
	if len(c.plan.EKS.FargateProfiles) > 0 {
		beyondReach = append(beyondReach, "Fargate")
	}
	if c.plan.EKS.AutoMode != nil {
		beyondReach = append(beyondReach, "Auto Mode")
	}
	groups := c.plan.Groups()
	for _, group := range groups {
		if group.Boot.Credentials.Files != nil {
			continue
		}
		if name, isPool := strings.CutPrefix(group.Role, "pool-"); isPool {
			withoutLogins = append(withoutLogins, "the pool "+name)
		} else {
			withoutLogins = append(withoutLogins, "Karpenter")
		}
	}
	tell := func(field string, reachesAny bool, missed []string, hint string) {
		if !reachesAny {
			c.report.Errorf(diag.At(field), "no node of this cluster can take these").WithHint("%s", hint)
		} else if missed != nil {
			c.report.Warnf(diag.At(field), "these do not reach the nodes of %s", strings.Join(missed, ", ")).WithHint("%s", hint)
		}
	}
	if len(c.plan.TrustedCAs) > 0 {
		tell("trustedCAs", len(groups) > 0, beyondReach, "only those of nodePools do")
	}
	if len(c.plan.Logins) > 0 {
		tell("logins", len(withoutLogins) < len(groups), append(beyondReach, withoutLogins...), "only pools on Amazon Linux do; give other pods imagePullSecrets")
	}
}
