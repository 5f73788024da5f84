package compiler

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/text"
)

// Claims are the name, the roles' names, the etcd addresses and the interface endpoints of a cluster, which no other in its fleet may have.
// They are small, so a fleet's plans need not all be kept.
type Claims struct {
	key, name, region string
	account           string // empty if it could be any
	bucket            string // empty if the cluster makes its own
	etcd              []addressClaim
	endpoints         []endpointClaim
	roles             []plan.RoleName
}

type endpointClaim struct {
	vpc     plan.Part
	service aws.Service
}

type addressClaim struct {
	vpc plan.Part
	ip  netip.Addr
}

// ClaimsOf returns what a planned cluster claims.
func ClaimsOf(p *plan.Plan) Claims {
	claims := Claims{key: p.FleetKey, name: p.Name, region: p.Region, account: p.Account, roles: iam.RoleNames(p)}
	if !p.CreateBucket {
		claims.bucket, _ = p.Bucket.Literal()
	}
	if !p.Network.CreateVPC && p.Network.VPC != nil {
		for _, member := range p.Etcd.Members {
			claims.etcd = append(claims.etcd, addressClaim{p.Network.VPC[0], member.IP})
		}
		if link := p.Network.PrivateLink; link != nil {
			for _, endpoint := range link.Endpoints {
				claims.endpoints = append(claims.endpoints, endpointClaim{p.Network.VPC[0], endpoint.Service})
			}
		}
	}
	return claims
}

func (c Claims) mayShareAccount(other Claims) bool {
	return c.account == other.account || c.account == "" || other.account == ""
}

// CheckFleet returns, for each cluster, its clashes with earlier ones. The zero Claims clash with nothing.
func CheckFleet(fleet []Claims) []diag.List {
	type regional[T comparable] struct {
		region string
		claim  T
	}
	names := map[regional[string]][]Claims{}
	addresses := map[regional[addressClaim]][]Claims{}
	clashes := make([]diag.List, len(fleet))
	for i, cluster := range fleet {
		if cluster.name == "" {
			continue
		}
		name := regional[string]{cluster.region, strings.ToLower(cluster.name)}
		cluster.checkName(&clashes[i], names[name])
		names[name] = append(names[name], cluster)
		cluster.checkEndpoints(&clashes[i], fleet[:i])
		cluster.checkRoles(&clashes[i], fleet[:i])
		for j, claim := range cluster.etcd {
			address := regional[addressClaim]{cluster.region, claim}
			// Accounts can share a VPC, but each has its own exports.
			if k := slices.IndexFunc(addresses[address], func(other Claims) bool {
				return claim.vpc.Kind == plan.KindText || cluster.mayShareAccount(other)
			}); k >= 0 {
				clashes[i].Errorf(diag.At("etcd", "members").Index(j).Field("ip"), "an etcd member of clusters.%s has the address %s in the same VPC", addresses[address][k].key, claim.ip)
			}
			addresses[address] = append(addresses[address], cluster)
		}
	}
	return clashes
}

// checkEndpoints is given the earlier clusters. A VPC takes one endpoint with a service's DNS name.
func (c Claims) checkEndpoints(clashes *diag.List, earlier []Claims) {
	for _, other := range earlier {
		var shared []aws.Service
		for _, claim := range c.endpoints {
			if other.region == c.region && (claim.vpc.Kind == plan.KindText || c.mayShareAccount(other)) && slices.Contains(other.endpoints, claim) {
				shared = append(shared, claim.service)
			}
		}
		if shared != nil {
			clashes.Errorf(diag.At("network", "privateLink"), "the VPC takes no second endpoint for %[2]s, and clusters.%[1]s makes one", other.key, text.Choices(shared)).
				WithHint("list them in network.privateLink.existing, and leave them out of services")
		}
	}
}

// checkRoles is given the earlier clusters. IAM has no regions, so a name is taken in a whole account.
func (c Claims) checkRoles(clashes *diag.List, earlier []Claims) {
	for _, name := range c.roles {
		i := slices.IndexFunc(earlier, func(other Claims) bool {
			return c.mayShareAccount(other) && aws.PartitionOf(c.region).Name == aws.PartitionOf(other.region).Name &&
				slices.ContainsFunc(other.roles, func(taken plan.RoleName) bool { return strings.EqualFold(taken.Text, name.Text) })
		})
		if i >= 0 {
			clashes.Errorf(name.At, "clusters.%s has a role named %s too", earlier[i].key, name.Text).
				WithHint("put the cluster's name in it, or if they go to different AWS accounts, give each its `account`")
		}
	}
}

// checkName is given the earlier clusters of the same name and region.
func (c Claims) checkName(clashes *diag.List, namesakes []Claims) {
	if i := slices.IndexFunc(namesakes, c.mayShareAccount); i >= 0 {
		d := clashes.Errorf(diag.At("name"), "clusters.%s is named %q in %s too, so the two would share their stacks", namesakes[i].key, c.name, c.region)
		if c.account == "" || namesakes[i].account == "" {
			d.WithHint("if they go to different AWS accounts, give each its `account`")
		}
	} else if i := slices.IndexFunc(namesakes, func(other Claims) bool { return c.bucket != "" && c.bucket == other.bucket }); i >= 0 {
		clashes.Errorf(diag.At("assets", "bucket"), "clusters.%s is named %q too and uses this bucket, so the two would share their credentials and snapshots", namesakes[i].key, c.name)
	}
}
