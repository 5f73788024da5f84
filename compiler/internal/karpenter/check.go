package karpenter

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/text"
)

// checker finds the usual mistakes. Karpenter's CRDs have more rules, which the API server applies.
type checker struct {
	report *check.Report
	pinned bool // the chart is that whose fields and labels are listed here
	ipv6   bool
}

// outline holds the fields of each struct in a spec, by its dotted path. A list has those of its elements.
type outline map[string]string

const taintFields = "effect key timeAdded value"

var (
	nodePoolOutline = outline{
		"":                            "disruption limits replicas template weight",
		"disruption":                  "budgets consolidateAfter consolidationPolicy",
		"disruption.budgets":          "duration nodes reasons schedule",
		"template":                    "metadata spec",
		"template.metadata":           "annotations labels",
		"template.spec":               "expireAfter nodeClassRef requirements startupTaints taints terminationGracePeriod",
		"template.spec.nodeClassRef":  "group kind name",
		"template.spec.requirements":  "key minValues operator values",
		"template.spec.startupTaints": taintFields,
		"template.spec.taints":        taintFields,
	}
	nodeClassOutline = outline{
		"": `amiFamily amiSelectorTerms associatePublicIPAddress blockDeviceMappings capacityReservationSelectorTerms connectionTracking
			context cpuOptions detailedMonitoring instanceProfile instanceStorePolicy ipPrefixCount kubelet metadataOptions
			networkInterfaces placementGroupSelector role securityGroupSelectorTerms subnetSelectorTerms tags userData`,
		"amiSelectorTerms":           "alias id name owner ssmParameter tags",
		"blockDeviceMappings":        "deviceName ebs rootVolume",
		"blockDeviceMappings.ebs":    "deleteOnTermination encrypted iops kmsKeyID snapshotID throughput volumeInitializationRate volumeSize volumeType",
		"kubelet":                    strings.Join(kubeletFields, " "),
		"metadataOptions":            "httpEndpoint httpProtocolIPv6 httpPutResponseHopLimit httpTokens",
		"securityGroupSelectorTerms": "id name tags",
		"subnetSelectorTerms":        "id tags",
	}
)

// awsLabels are those below karpenter.k8s.aws that a NodePool may name.
const awsLabels = `capacity-reservation-id capacity-reservation-interruptible capacity-reservation-type ec2nodeclass
	instance-accelerator-count instance-accelerator-manufacturer instance-accelerator-name instance-capability-flex instance-category
	instance-cpu instance-cpu-manufacturer instance-cpu-sustained-clock-speed-mhz instance-ebs-bandwidth
	instance-encryption-in-transit-supported instance-family instance-generation instance-gpu-count instance-gpu-manufacturer
	instance-gpu-memory instance-gpu-name instance-hypervisor instance-local-nvme instance-memory instance-network-bandwidth
	instance-size instance-tenancy placement-group-id placement-group-partition`

// unknown only warns if the user has chosen another version, which may know the name.
func (c checker) unknown(at diag.Path, kind, name string, known []string) {
	fault := c.report.Errorf(at, "Karpenter has no %s %q here", kind, name)
	if fault.Suggest(name, known); !c.pinned {
		fault.Severity = diag.Warning
	}
}

func (c checker) checkOutline(at diag.Path, o outline, path string, value any) {
	fields, described := o[path]
	if !described || value == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			c.checkOutline(at.Index(i), o, path, element)
		}
	case spec.Document:
		known := strings.Fields(fields)
		for _, name := range sorted.Keys(value) {
			if !slices.Contains(known, name) {
				c.unknown(at.Field(name), "field", name, known)
			}
			c.checkOutline(at.Field(name), o, strings.TrimPrefix(path+"."+name, "."), value[name])
		}
	default:
		c.report.Errorf(at, "Karpenter wants a struct here, of the fields %s", strings.Join(strings.Fields(fields), ", "))
	}
}

// checkVersion follows the compatibility matrix in Karpenter's docs.
func (c checker) checkVersion(chart string, cluster spec.Version) {
	own := spec.Version(strings.TrimPrefix(chart, "v"))
	oldest := map[int]int{32: 2, 33: 5, 34: 6, 35: 9}[cluster.Minor()]
	if oldest = cmp.Or(oldest, 13); strings.HasPrefix(string(own), "0.") || strings.HasPrefix(string(own), "1.") && own.Minor() < oldest {
		c.report.Errorf(Field("version"), "Kubernetes %s needs Karpenter 1.%d or later", cluster, oldest).WithHint("leave it out, for the pinned version")
	}
}

// checkNodeClass is given a class as the user wrote it, and whole.
func (c checker) checkNodeClass(at diag.Path, written, whole spec.Document, r *role.Role, p *plan.Plan) {
	if written != nil {
		c.checkOutline(at, nodeClassOutline, "", written)
	}
	c.report.Refuse(at, "Karpenter may hand out only the role of its machines, which is "+Field("nodes", "iam").String(), "role", "instanceProfile")
	all, _ := whole["tags"].(spec.Document)
	if len(all) > tags.Most-ownTags {
		c.report.Errorf(at, "EC2 takes %d tags and Karpenter needs %d, which leaves %d, not %d", tags.Most, ownTags, tags.Most-ownTags, len(all))
	}
	own, _ := written["tags"].(spec.Document)
	for _, key := range sorted.Keys(own) {
		if isOwnTag(key) {
			c.report.Errorf(at.Field("tags", key), "Karpenter keeps such keys for itself")
		}
	}
	terms, _ := whole["amiSelectorTerms"].([]any)
	family, _ := whole["amiFamily"].(string)
	for i, term := range terms {
		if _, computed := spec.ValueAt(term, diag.At("ssmParameter")).(spec.Document); computed {
			c.report.Warnf(at.Field("amiSelectorTerms").Index(i).Field("ssmParameter"), "kac lets Karpenter read only the parameters whose names it can see").WithHint("write the name")
		}
		alias, _ := spec.ValueAt(term, diag.At("alias")).(string)
		switch os, version, _ := strings.Cut(alias, "@"); {
		case alias == "":
		case len(terms) > 1 || version == "":
			c.report.Errorf(at.Field("amiSelectorTerms").Index(i), `an alias is the only term, and has the form "%s@VERSION"`, r.OS)
		case family != "Custom" && !strings.EqualFold(os, family):
			c.report.Errorf(at.Field("amiSelectorTerms").Index(i), "this is an image of %s, and the class is for %s", os, family).WithHint("set %s", Field("nodes", "os"))
		}
	}
	switch {
	case written["userData"] == nil && family != imageFamily(r.OS):
		c.report.Errorf(at.Field("amiFamily"), "kac writes the class's user data and disks for %s", r.OS).WithHint("set %s, or give the class its own userData", Field("nodes", "os"))
	case written["userData"] != nil && (len(p.TrustedCAs)+len(p.Logins) > 0 || c.report.Given(diag.At("proxy")) || len(r.RegistryMirrors)+len(r.Files)+len(r.Units) > 0):
		c.report.Warnf(at.Field("userData"), "this takes the place of kac's, so the machines lack the cluster's proxy, CAs, logins, mirrors, files and units").
			WithHint("use files and units in machines instead")
	}
}

func (c checker) checkNodePool(at diag.Path, written spec.Document, classes []string) {
	c.checkOutline(at, nodePoolOutline, "", written)
	if disruption, _ := written["disruption"].(spec.Document); disruption != nil && disruption["consolidateAfter"] == nil {
		c.report.Errorf(at.Field("disruption"), "Karpenter wants consolidateAfter here").WithHint(`its default is "0s"`)
	}
	if written["replicas"] != nil {
		c.report.Refuse(at, "a NodePool with replicas takes no weight", "weight")
		limits, _ := written["limits"].(spec.Document)
		c.report.Refuse(at.Field("limits"), "a NodePool with replicas takes only a limit of nodes", slices.DeleteFunc(sorted.Keys(limits), func(name string) bool { return name == "nodes" })...)
	}
	// A plugin may bring the class, so this only warns.
	reference := diag.At("template", "spec", "nodeClassRef", "name")
	if name, named := spec.ValueAt(written, reference).(string); named && !slices.Contains(classes, name) {
		c.report.Warnf(at.Field(reference...), "%s has no class %q, and until the cluster has one this NodePool starts nothing", Field("nodeClasses"), name).Suggest(name, classes)
	}
	labels, _ := spec.ValueAt(written, labelsPath).(spec.Document)
	for _, key := range sorted.Keys(labels) {
		c.checkLabel(at.Field(labelsPath...).Field(key), key)
	}
	at = at.Field(requirementsPath...)
	if _, isStruct := spec.ValueAt(written, requirementsPath).(spec.Document); isStruct {
		c.report.Errorf(at, "Karpenter wants a list here")
	}
	all, _ := spec.ValueAt(written, requirementsPath).([]any)
	for i, r := range requirementsOf(written) {
		values, _ := spec.ValueAt(all[i], diag.At("values")).([]any)
		if slices.ContainsFunc(values, func(value any) bool { _, isText := value.(string); return !isText }) {
			c.report.Errorf(at.Index(i).Field("values"), "a requirement's values are text, so numbers go within quotes")
		} else {
			c.checkRequirement(at.Index(i), r)
		}
	}
}

func (c checker) checkRequirement(at diag.Path, r requirement) {
	if r.Key == "" {
		c.report.Errorf(at, "a requirement needs a key")
	}
	c.checkLabel(at.Field("key"), r.Key)
	switch r.Operator {
	case "NotIn", "Exists", "DoesNotExist":
	case "In":
		if least := max(1, r.MinValues); len(r.Values) < least {
			c.report.Errorf(at, "this requirement needs at least %s", text.Count(least, "value"))
		}
		for i, name := range r.Values {
			if hardware, known := aws.InstanceTypeOf(name); c.ipv6 && r.Key == instanceTypeLabel && known && !hardware.Nitro {
				c.report.Errorf(at.Field("values").Index(i), "with IPv6, EKS needs instance types on the Nitro system, and %s is not", name)
			}
		}
	case "Gt", "Gte", "Lt", "Lte":
		if number, err := strconv.Atoi(strings.Join(r.Values, " ")); err != nil || number < 0 {
			c.report.Errorf(at, `%s takes one whole number, as in values: ["4"]`, r.Operator)
		}
	default:
		c.report.Errorf(at.Field("operator"), "the operator is In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt or Lte, not %q", r.Operator)
	}
}

func (c checker) checkLabel(at diag.Path, key string) {
	switch domain, name, _ := strings.Cut(key, "/"); {
	case key == "karpenter.sh/nodepool", key == "kubernetes.io/hostname":
		c.report.Errorf(at, "Karpenter keeps the label %s for itself", key)
	case domain == "karpenter.sh" && name != "capacity-type":
		c.unknown(at, "label", name, []string{"capacity-type"})
	case domain == awsGroup && !slices.Contains(strings.Fields(awsLabels), name):
		c.unknown(at, "label", name, strings.Fields(awsLabels))
	}
}
