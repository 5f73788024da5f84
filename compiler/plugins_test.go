package compiler_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/plan"
)

const allAddons = "../testdata/clusters/addons/cluster.cue"

func TestAddonsChangeOnlyWhatIsTheClusters(t *testing.T) {
	p := clustertest.MustPlan(t, allAddons)
	var statements []plan.Statement
	var roles []string
	for _, role := range p.ServiceAccountRoles {
		roles, statements = append(roles, role.Name), append(statements, role.Statements...)
	}
	if diff := cmp.Diff([]string{"cluster-autoscaler", "ebs-csi", "efs-csi", "load-balancer-controller"}, roles); diff != "" {
		t.Error(diff)
	}
	for _, statement := range p.Controllers.IAM.Statements {
		if strings.HasPrefix(statement.Reason, "Cloud controller") {
			statements = append(statements, statement)
		}
	}
	for _, statement := range statements {
		for _, action := range statement.Actions {
			service, verb, _ := strings.Cut(action, ":")
			reads := slices.ContainsFunc([]string{"Describe", "Get", "List"}, func(prefix string) bool { return strings.HasPrefix(verb, prefix) })
			// The new group needs the tag under another statement; this one names only the VPC.
			resource, _ := statement.Resources[0].Literal()
			inVPC := action == "ec2:CreateSecurityGroup" && strings.HasSuffix(resource, ":vpc/*")
			if service == "s3" || service == "sts" || !reads && !inVPC && len(statement.Conditions) == 0 {
				t.Errorf("%q allows %s without a condition, or reaches credentials", statement.Reason, action)
			}
		}
	}
}

func TestAddonsGiveWorkersNoPermissions(t *testing.T) {
	for _, pool := range clustertest.MustPlan(t, allAddons).Pools {
		if len(pool.IAM.Statements) != len(pool.Boot.Needs) || len(pool.IAM.ManagedPolicyARNs) > 0 {
			t.Errorf("%s may do more than boot: %+v", pool.Name, pool.IAM.Policy)
		}
	}
}

func TestAutoscalerTags(t *testing.T) {
	const prefix = "k8s.io/cluster-autoscaler/"
	want := map[string]map[string]string{
		"general": nil, // its size is fixed
		"batch": {
			prefix + "enabled":                                   "true",
			prefix + "addons":                                    "owned",
			prefix + "node-template/label/workload":              "batch",
			prefix + "node-template/taint/workload":              "batch:NoSchedule",
			prefix + "node-template/resources/ephemeral-storage": "50G",
		},
	}
	for _, pool := range clustertest.MustPlan(t, allAddons).Pools {
		if diff := cmp.Diff(want[pool.Name], pool.GroupTags); diff != "" {
			t.Errorf("%s: %s", pool.Name, diff)
		}
	}
}

func TestAddonsThatMakeNodesReadyComeFirst(t *testing.T) {
	addons := clustertest.MustPlan(t, allAddons).Addons
	if addons[0].Name != "cloud-controller" || addons[1].Name != "cilium" {
		t.Errorf("the first are %s and %s", addons[0].Name, addons[1].Name)
	}
	drainer := addons[slices.IndexFunc(addons, func(a plan.Addon) bool { return a.Name == "aws-node-termination-handler" })].Release
	if drainer.Repository != "" || drainer.Chart != "oci://public.ecr.aws/aws-ec2/helm/aws-node-termination-handler" {
		t.Errorf("Helm takes an OCI chart by its whole address, not as %+v", drainer)
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	const clean = "# café\napiVersion: v1\nkind: Namespace\nmetadata: {name: app}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "UTF-16": utf16} {
		dir := t.TempDir()
		for file, contents := range map[string]string{"app.yaml": saved, "plugin.cue": `plugins: app: manifests: app: yaml: source: "app.yaml"`} {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(contents), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		addons := clustertest.MustPlan(t, filepath.Join(dir, "plugin.cue"), allAddons).Addons
		if got := addons[slices.IndexFunc(addons, func(a plan.Addon) bool { return strings.HasSuffix(a.Name, "app") })].Contents; got != clean {
			t.Errorf("%s: %q", name, got)
		}
	}
}
