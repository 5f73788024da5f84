package emit

import (
	"bytes"
	"slices"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
)

// The functions here say what takes the room, once one of the limits in sizes.go is passed.

func templateShares(t cfn.Template) (shares []diag.Share) {
	size := func(id string, entry any) int {
		const indent = len("    ")
		text, _ := plainjson.Indented(entry) // the whole template has been written
		return len(id) + len(text) + indent*bytes.Count(text, []byte("\n"))
	}
	for id, resource := range t.Resources {
		whole := size(id, resource)
		if patch := resource.Override; patch != nil {
			patched := min(whole, size(id, patch.Patch))
			shares, whole = append(shares, diag.ShareAt(patch.At, patched)), whole-patched
		}
		shares = append(shares, resource.Share(whole))
	}
	for id, output := range t.Outputs {
		shares = append(shares, output.Share(size(id, output)))
	}
	return shares
}

// policyShares names a statement by its field, or by its Sid if the role's policies are not as kac has made them.
func policyShares(role *cfn.Resource) (shares []diag.Share) {
	planned := role.Statements
	if role.Override.Wrote(diag.At("Properties", "Policies")) {
		planned = nil
	}
	policies, _ := role.Properties["Policies"].(cfn.List)
	for _, policy := range policies {
		policy, _ := policy.(cfn.Object)
		document, _ := policy["PolicyDocument"].(cfn.Object)
		statements, isList := document["Statement"].(cfn.List)
		if !isList {
			statements = cfn.List{policy}
		}
		for i, statement := range statements {
			share := diag.Share{Name: "kac's own statements", Size: resolvedSize(statement)}
			if i >= len(planned) {
				share.Name = statementName(policy, statement)
			} else if planned[i].At != nil {
				share = diag.ShareAt(planned[i].At, share.Size)
			}
			shares = append(shares, share)
		}
	}
	return shares
}

func statementName(policy cfn.Object, statement any) string {
	fields, _ := statement.(cfn.Object)
	for _, name := range []any{fields["Sid"], policy["PolicyName"]} {
		if name, ok := name.(string); ok && name != "" {
			return name
		}
	}
	return "statements without a Sid"
}

// stubShares measures the parts of the user data of the group at a field, by writing it without each.
func (r *rendering) stubShares(at diag.Path, size int) []diag.Share {
	groups := r.plan.Groups()
	i := slices.IndexFunc(groups, func(g *plan.Group) bool { return slices.Equal(g.At, at) && len(g.Boot.Configs) > 0 })
	if i < 0 {
		return nil
	}
	write, stub := formatOf(groups[i].Boot.Configs[0]).stub, r.stubOf(groups[i])
	noProxy, noCAs := stub, stub
	noProxy.Proxy, noCAs.CAs = nil, ""
	whole := len(write(stub))
	proxy, cas := whole-len(write(noProxy)), whole-len(write(noCAs))
	shares := []diag.Share{{Of: diag.At("proxy", "noProxy"), Size: proxy}, {Name: "kac's own settings and code", Size: size - proxy - cas}}
	for _, ca := range r.plan.TrustedCAs {
		shares = append(shares, diag.Share{Of: diag.At("trustedCAs"), Name: ca.Subject, Size: cas * len(ca.PEM) / max(len(stub.CAs), 1)})
	}
	return shares
}
