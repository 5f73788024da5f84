package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/diff/internal/grant"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/sorted"
)

// addPolicies finds the policy documents anywhere in a resource's properties, also those that are given as text.
func (h *holder) addPolicies(value any) {
	switch value := value.(type) {
	case string:
		var document object
		if strings.Contains(value, `"Statement"`) && decode([]byte(value), &document) == nil {
			h.addPolicies(document)
		}
	case list:
		for _, element := range value {
			h.addPolicies(element)
		}
	case object:
		for _, statement := range each(value["Statement"]) {
			h.addStatement(statement)
		}
		for _, key := range sorted.Keys(value) {
			h.addPolicies(value[key])
		}
	}
}

// addEndpointPolicy records a filter, which grants nothing itself. An endpoint without one lets everything through.
func (s *survey) addEndpointPolicy(endpoint string, document any) {
	h := s.holder("the policy of " + endpoint)
	h.narrows = true
	if document == nil {
		document = object{"Statement": object{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}}
	}
	h.addPolicies(document)
}

// addStatement records a permission whose facets are the principal, the action and the resource.
func (h *holder) addStatement(statement any) {
	p := grant.Permission{Facets: []grant.Facet{element(statement, "Principal"), element(statement, "Action"), element(statement, "Resource")}}
	p.Facets[1].AnyCase = true
	operators, _ := at(statement, "Condition").(object)
	for _, operator := range sorted.Keys(operators) {
		keys, _ := operators[operator].(object)
		for _, key := range sorted.Keys(keys) {
			p.Conditions = append(p.Conditions, grant.Condition{Operator: operator, Key: key, Values: texts(keys[key])})
		}
	}
	kind := hazard.TrustWidened
	if at(statement, "Principal") == nil && at(statement, "NotPrincipal") == nil {
		kind = hazard.IAMWidened
	}
	switch {
	case textAt(statement, "Effect") == "Deny":
		h.denied[kind] = append(h.denied[kind], p)
	case !onlyRunsKacsMachines(statement):
		h.allow(kind, p)
	}
}

// onlyRunsKacsMachines is true of a role's trust in EC2 or EKS. They take a role only for what is given that role,
// which the report shows by itself.
func onlyRunsKacsMachines(statement any) bool {
	principals, _ := at(statement, "Principal").(object)
	service := strings.TrimSuffix(textAt(principals, "Service"), ".cn")
	return len(principals) == 1 && at(statement, "Resource") == nil &&
		slices.Contains([]string{"ec2.amazonaws.com", "eks.amazonaws.com", "pods.eks.amazonaws.com"}, service)
}

// element reads a part of a statement, or its Not form. A part that is left out has one empty value.
func element(statement any, name string) grant.Facet {
	value, except := at(statement, name), false
	if excluded := at(statement, "Not"+name); excluded != nil {
		value, except = excluded, true
	}
	values := texts(value)
	if byKind, isPrincipal := value.(object); isPrincipal && name == "Principal" {
		values = nil
		for _, kind := range sorted.Keys(byKind) {
			values = append(values, texts(byKind[kind])...)
		}
	}
	if value == nil {
		values = []string{""}
	}
	return grant.Facet{Values: values, Except: except}
}

func facetText(f grant.Facet) string {
	if f.Except {
		return "all but " + strings.Join(f.Values, ", ")
	}
	return strings.Join(f.Values, ", ")
}

func statementText(p grant.Permission) string {
	who := facetText(p.Facets[0])
	if i := slices.IndexFunc(p.Conditions, func(c grant.Condition) bool { return strings.HasSuffix(c.Key, ":sub") }); i >= 0 &&
		len(p.Facets[0].Values) == 1 && strings.Contains(who, "<control-plane/") && p.Conditions[i].Operator == "StringEquals" {
		return "goes to the pods of " + strings.NewReplacer("system:serviceaccount:", "", ":", "/").Replace(strings.Join(p.Conditions[i].Values, ", "))
	}
	if slices.Contains(p.Facets[0].Values, "*") && !p.Facets[0].Except {
		who = "everyone"
	}
	text := strings.TrimSpace(who + " may " + facetText(p.Facets[1]))
	if resources := facetText(p.Facets[2]); resources != "" {
		text += " on " + resources
	}
	joint := " if "
	for _, c := range p.Conditions {
		text += fmt.Sprintf("%s%s %s %s", joint, c.Key, c.Operator, strings.Join(c.Values, " or "))
		joint = " and "
	}
	return text
}

// accessPolicyRanks are EKS's policies of which each allows all that those before it do.
var accessPolicyRanks = []string{"AmazonEKSViewPolicy", "AmazonEKSEditPolicy", "AmazonEKSAdminPolicy", "AmazonEKSClusterAdminPolicy"}

// addAccessEntry records each access policy as a permission whose facets are the policy and the namespace.
func (h *holder) addAccessEntry(entry object) {
	if kind := textAt(entry, "Type"); kind != "" && kind != "STANDARD" {
		h.open(hazard.ClusterAccess, "may join the cluster as a node")
	} else if entry["AccessPolicies"] == nil && entry["KubernetesGroups"] == nil {
		h.openTo(hazard.ClusterAccess, "entry", 0, "may sign in")
	} else {
		h.openTo(hazard.ClusterAccess, "entry", 0, "")
	}
	if name := textAt(entry, "Username"); name != "" {
		h.open(hazard.ClusterAccess, "signs in as the user "+name)
	}
	for _, group := range texts(entry["KubernetesGroups"]) {
		h.open(hazard.ClusterAccess, "joins the group "+group)
	}
	for _, policy := range listAt(entry, "AccessPolicies") {
		names := []string{lastPart(textAt(policy, "PolicyArn"))}
		if rank := slices.Index(accessPolicyRanks, names[0]); rank == len(accessPolicyRanks)-1 {
			names = append(names, "*")
		} else if rank > 0 {
			names = accessPolicyRanks[:rank+1]
		}
		namespaces := texts(at(policy, "AccessScope", "Namespaces"))
		if textAt(policy, "AccessScope", "Type") != "namespace" {
			namespaces = []string{"*"}
		}
		h.allow(hazard.ClusterAccess, grant.Permission{Facets: []grant.Facet{{Values: names}, {Values: namespaces}}})
	}
}

func accessPolicyText(p grant.Permission) string {
	return "gets " + highest(p.Facets[0].Values, accessPolicyRanks) + " " + scopeText(p.Facets[1])
}

// highest returns the name that comes last in ranks.
func highest(names, ranks []string) string {
	return slices.MaxFunc(names, func(a, b string) int { return slices.Index(ranks, a) - slices.Index(ranks, b) })
}

func scopeText(namespaces grant.Facet) string {
	if slices.Contains(namespaces.Values, "*") {
		return "in the whole cluster"
	}
	return "in " + facetText(namespaces)
}

func lastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
