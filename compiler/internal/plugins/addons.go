package plugins

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/kac-project/kac/compiler/internal/objects"
	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/internal/yamltext"
)

// planAddons writes the manifests and the releases' values, in the order in which they are applied.
func (h *Hooks) planAddons() {
	order, hasNetwork := map[string]int{}, false
	add := func(addon plan.Addon, at diag.Path, place int, keep bool) {
		addon.At = at
		addon.Keep, addon.Needed = keep || isBuiltInNetwork(at), at[0] == "addons" && place <= podNetworkOrder
		order[addon.Name], hasNetwork = place, hasNetwork || isBuiltInNetwork(at)
		h.Addons = append(h.Addons, addon)
	}
	manifests := map[string]diag.Path{}
	defined := map[objects.ID]*setting{}
	for _, m := range mergeAdded(h, "manifests", func(p spec.Plugin) map[string]spec.Manifest { return p.Manifests }) {
		manifests[m.Name] = m.At
		values := &stackValues{report: h.report}
		contents := h.manifest(m.At, m.Value, values, defined)
		h.checkImageVersions(m.At, contents)
		add(plan.Addon{Name: m.Name, Contents: contents, Values: values.all(), Documents: values.documents}, m.At, m.Value.Order, m.Value.Keep)
	}
	for _, r := range mergeAdded(h, "helmReleases", func(p spec.Plugin) map[string]spec.HelmRelease { return p.HelmReleases }) {
		if other := manifests[r.Name]; other != nil {
			h.report.Errorf(r.At, "the release and a manifest would both be written to addons/%s.yaml", r.Name).WithNote(other, "the manifest is here")
		}
		add(h.helmRelease(r.Name, r.At, r.Value), r.At, r.Value.Order, r.Value.Keep)
	}
	for i, addon := range h.Addons {
		h.Addons[i].Keep = addon.Keep || !hasNetwork && looksLikeNetwork(addon, order[addon.Name])
	}
	slices.SortFunc(h.Addons, func(a, b plan.Addon) int {
		return cmp.Or(cmp.Compare(order[a.Name], order[b.Name]), cmp.Compare(a.Name, b.Name))
	})
}

func (h *Hooks) manifest(at diag.Path, s spec.Manifest, values *stackValues, defined map[objects.ID]*setting) string {
	switch {
	case s.YAML != nil && s.Objects != nil:
		h.report.Errorf(at.Field("yaml"), "give objects or yaml, not both").WithNote(at.Field("objects"), "the objects are here")
		return ""
	case h.report.Given(at.Field("yaml", "source")):
		return h.manifestText(at.Field("yaml", "source"), s.YAML.Contents, defined)
	case s.YAML != nil:
		return h.manifestText(at.Field("yaml", "contents"), s.YAML.Contents, defined)
	case len(s.Objects) == 0:
		h.report.Errorf(at, emptyManifest).WithHint("set objects or yaml")
	}
	var named []spec.Document
	for i, object := range s.Objects {
		at := at.Field("objects").Index(i)
		h.checkPassable(at, object)
		if object = values.document(at, object); object != nil {
			h.checkObject(at, i, object, defined)
			named = append(named, object)
		}
	}
	return h.yaml(at, named...)
}

const emptyManifest = "the manifest holds no objects, and kubectl refuses an empty one"

// manifestText checks YAML that the user wrote, and keeps its comments and layout.
func (h *Hooks) manifestText(at diag.Path, contents string, defined map[objects.ID]*setting) string {
	manifest, err := text.Decode([]byte(contents))
	if err != nil {
		h.report.Errorf(at, "%v", err)
		return ""
	}
	h.checkPassable(at, manifest)
	documents, err := objects.Parse(manifest)
	if err != nil {
		h.report.Errorf(at, "%v", err)
	} else if len(documents) == 0 {
		h.report.Errorf(at, emptyManifest)
	}
	for i, object := range documents {
		h.checkObject(at, i, object, defined)
	}
	return manifest
}

func (h *Hooks) checkObject(at diag.Path, index int, object spec.Document, defined map[objects.ID]*setting) {
	id, missing := objects.Identify(object)
	switch {
	case slices.ContainsFunc(objects.Flatten([]spec.Document{object}), hasUnusableID):
		h.report.Errorf(at, "kac could not tell object %d of the manifest from others, to remove it later", index+1).
			WithHint("write its apiVersion, kind, namespace and name as plain text of one line, with no stack value")
	case missing != "":
		h.report.Errorf(at, "object %d of the manifest has no %s", index+1, missing)
	case id.Kind == "List":
	case defined[id] == nil:
		defined[id] = &setting{at: at, value: object}
		if pods, found := schedule.OfObject(id.Kind, id.Namespace, id.Name, at, object); found {
			h.Pods = append(h.Pods, pods)
		}
	case h.yaml(at, object) != h.yaml(at, defined[id].value.(spec.Document)):
		h.report.Errorf(at, "%s defines the %s differently", author(defined[id].at), id).WithNote(defined[id].at, "the other definition is here")
	}
	if id.Group == "" && id.Kind == "Secret" && (object["data"] != nil || object["stringData"] != nil) {
		h.report.Warnf(at, "the data of the %s will be readable in the bundle", id).WithHint("create secrets from your pipeline, or with a secrets operator")
	}
}

// hasUnusableID reports whether the object's ID is unknown at compile time, or would not fit a line of the applier's list.
func hasUnusableID(object spec.Document) bool {
	metadata, _ := object["metadata"].(spec.Document)
	id, _ := objects.Identify(object)
	return slices.ContainsFunc([]any{object["apiVersion"], object["kind"], metadata["namespace"], metadata["name"]}, func(field any) bool {
		_, fromStack := field.(yamltext.Quoted)
		return fromStack
	}) || strings.ContainsFunc(id.Group+id.Kind+id.Namespace, unicode.IsSpace) || strings.ContainsFunc(id.Name, unicode.IsControl) || id.Name != strings.TrimSpace(id.Name)
}

func (h *Hooks) helmRelease(name string, at diag.Path, s spec.HelmRelease) plan.Addon {
	h.checkPassable(at.Field("values"), s.Values)
	if pods, known := schedule.OfChart(s.Chart, at, s.Namespace, s.Values); known || pods.Provisions || pods.NodeSelector != nil {
		h.Pods = append(h.Pods, pods)
	}
	h.checkChartVersion(at, s)
	release := &plan.HelmRelease{Name: name, Namespace: s.Namespace, Repository: s.Repository, Chart: s.Chart, Version: s.Version, OnlyCRDs: s.OnlyCRDs}
	if strings.HasPrefix(s.Repository, "oci://") {
		release.Repository, release.Chart = "", strings.TrimSuffix(s.Repository, "/")+"/"+s.Chart
	}
	values, settings := &stackValues{report: h.report}, at
	if at[0] == "addons" {
		settings = diag.At("addons", at[1])
	}
	if strings.Contains(s.Repository, "@") {
		software.CheckURL(settings.Field("repository"), s.Repository, &h.report.List)
	}
	contents := h.yaml(at, values.document(settings.Field("values"), s.Values))
	return plan.Addon{Name: name, Contents: contents, Release: release, Values: values.all(), Documents: values.documents}
}

func (h *Hooks) yaml(at diag.Path, documents ...spec.Document) string {
	formatted, err := yamltext.Stream(documents...)
	if err != nil {
		h.report.Errorf(at, "cannot write this as YAML: %v", err)
	}
	return formatted
}

// checkPassable refuses what cannot go into a file of addons/.
func (h *Hooks) checkPassable(at diag.Path, value any) {
	switch value := value.(type) {
	case string:
		if software.HoldsPrivateKey(value) {
			h.report.Errorf(at, "this holds a private key, and the bundle holds no secrets").WithHint("create secrets from your pipeline, or with a secrets operator")
		}
	case []any:
		for _, element := range value {
			h.checkPassable(at, element)
		}
	case spec.Document:
		for _, key := range sorted.Keys(value) {
			h.checkPassable(at, value[key])
		}
	}
}
