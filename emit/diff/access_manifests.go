package diff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/diff/internal/grant"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// kubernetesObjects returns what the bundle's manifests hold. Helm's values have no kind, and are left out.
func (c *cluster) kubernetesObjects() (objects []object) {
	for _, file := range sorted.Keys(c.files) {
		if path.Dir(file) != "addons" || path.Ext(file) != ".yaml" {
			continue
		}
		for _, document := range documents(string(c.files[file])) {
			for _, element := range append(list{document}, listAt(document, "items")...) {
				if o, _ := element.(object); o["kind"] != nil && o["apiVersion"] != nil {
					objects = append(objects, o)
				}
			}
		}
	}
	return objects
}

func objectName(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func nameOfObject(o object) string {
	return objectName(textAt(o, "kind"), textAt(o, "metadata", "namespace"), textAt(o, "metadata", "name"))
}

func (s *survey) addManifests() {
	objects, roles := s.cluster.kubernetesObjects(), map[string]object{}
	for _, o := range objects {
		if o["kind"] == "Role" || o["kind"] == "ClusterRole" {
			roles[nameOfObject(o)] = o
		}
	}
	bound := map[string]bool{}
	for _, o := range objects {
		switch name := nameOfObject(o); o["kind"] {
		case "RoleBinding", "ClusterRoleBinding":
			bound[s.addBinding(o, roles)] = true
		case plan.NodeClassKind, "NodeClass": // The second is Auto Mode's.
			s.addNodeClass(o)
		case "NetworkPolicy":
			s.holder(wholeCluster).guard(hazard.IngressOpened, "loses the "+name)
		case "Service":
			s.addService(name, o)
		case "Ingress":
			s.holder(name).addIngressObject(o)
		case "Namespace":
			s.holder(name).addPodSecurity(textAt(o, "metadata", "labels", "pod-security.kubernetes.io/enforce"))
		case "Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job", "CronJob":
			walk(o["spec"], s.holder(name).addPodField)
		}
	}
	// Someone else may bind a role, or aggregate it into one that is bound.
	for name, role := range roles {
		if !bound[name] {
			s.holder(name).addRules(role, cmp.Or(textAt(role, "metadata", "namespace"), "*"))
		}
	}
}

// addBinding gives each subject the rules of the role, and returns the role's name.
func (s *survey) addBinding(binding object, roles map[string]object) string {
	namespace, scope := textAt(binding, "metadata", "namespace"), "*"
	if binding["kind"] == "RoleBinding" {
		scope = cmp.Or(namespace, "default")
	}
	kind := textAt(binding, "roleRef", "kind")
	if kind == "ClusterRole" {
		namespace = ""
	}
	role := objectName(kind, namespace, textAt(binding, "roleRef", "name"))
	for _, subject := range listAt(binding, "subjects") {
		h := s.holder(objectName(textAt(subject, "kind"), textAt(subject, "namespace"), textAt(subject, "name")))
		if roles[role] != nil {
			h.addRules(roles[role], scope)
			continue
		}
		place, all := grant.Facet{Values: []string{scope}}, grant.Facet{Values: []string{"*"}}
		h.allow(hazard.RBACWidened, grant.Permission{Facets: []grant.Facet{place, {Values: rolesWithin(role)}}})
		if role == clusterAdmin {
			h.allow(hazard.RBACWidened, grant.Permission{Facets: []grant.Facet{place, all, all, all}})
		}
	}
	return role
}

const clusterAdmin = "ClusterRole cluster-admin"

// builtInRoles are Kubernetes' own roles of which each allows all that those before it do.
var builtInRoles = []string{"ClusterRole view", "ClusterRole edit", "ClusterRole admin", clusterAdmin}

func rolesWithin(role string) []string {
	if rank := slices.Index(builtInRoles, role); rank > 0 {
		return builtInRoles[:rank+1]
	}
	return []string{role}
}

// addRules records permissions whose facets are the namespace, the verb, the resource with its group, and the object's name.
func (h *holder) addRules(role object, scope string) {
	for _, rule := range listAt(role, "rules") {
		resources := texts(at(rule, "nonResourceURLs"))
		for _, group := range texts(at(rule, "apiGroups")) {
			for _, resource := range texts(at(rule, "resources")) {
				resources = append(resources, resource+"."+cmp.Or(group, "core"))
			}
		}
		names := texts(at(rule, "resourceNames"))
		if names == nil {
			names = []string{"*"}
		}
		h.allow(hazard.RBACWidened, grant.Permission{Facets: []grant.Facet{{Values: []string{scope}}, {Values: texts(at(rule, "verbs"))}, {Values: resources}, {Values: names}}})
	}
}

func ruleText(p grant.Permission) string {
	if len(p.Facets) == 2 { // a role that the bundle only refers to
		return "gets the " + highest(p.Facets[1].Values, builtInRoles) + " " + scopeText(p.Facets[0])
	}
	if facetText(p.Facets[2]) == "*" {
		return "gets the " + clusterAdmin + " " + scopeText(p.Facets[0])
	}
	text := "may " + facetText(p.Facets[1]) + " " + strings.ReplaceAll(facetText(p.Facets[2])+" ", ".core ", " ")
	if text = strings.ReplaceAll(text, ".core,", ","); !slices.Contains(p.Facets[3].Values, "*") {
		text += "named " + facetText(p.Facets[3]) + " "
	}
	return text + scopeText(p.Facets[0])
}

// addPodSecurity records the level of the Pod Security Standards that a namespace enforces.
func (h *holder) addPodSecurity(level string) {
	if rank := slices.Index([]string{"baseline", "restricted"}, level); rank >= 0 {
		h.guardAt(hazard.PodPrivileged, "admits privileged pods", rank, "enforces only the level "+level)
	}
}

func (h *holder) addPodField(field string, value any) {
	switch field {
	case "privileged", "hostNetwork", "hostPID", "hostIPC":
		if isTrue(value) {
			h.open(hazard.PodPrivileged, "runs with "+field)
		}
	case "hostPath":
		h.open(hazard.PodPrivileged, "mounts the machine's "+textAt(value, "path"))
	case "capabilities":
		for _, capability := range texts(at(value, "add")) {
			h.open(hazard.PodPrivileged, "gets the capability "+capability)
		}
	}
}
