package ignition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/butane/config/common"
	fcos "github.com/coreos/butane/config/fcos/v1_5"
	flatcar "github.com/coreos/butane/config/flatcar/v1_1"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/report"
	"github.com/coreos/vcontext/validate"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
)

var options = common.TranslateBytesOptions{TranslateOptions: common.TranslateOptions{NoResourceAutoCompression: true}}

// variants holds the newest version of each Butane variant that makes Ignition 3.4.0.
var variants = map[distro.ButaneVariant]struct {
	versions       []string // that a user's snippet may name
	translateBytes func([]byte, common.TranslateBytesOptions) ([]byte, report.Report, error)
}{
	distro.FlatcarVariant: {[]string{"1.0.0", "1.1.0"}, flatcar.ToIgn3_4Bytes},
	distro.FCOSVariant:    {[]string{"1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0", "1.5.0"}, fcos.ToIgn3_4Bytes},
}

// mergeSnippet adds the user's Butane. A warning is an error here: Butane only warns of a key that it ignores.
func mergeSnippet(own types.Config, config, shared *plan.Config, faults *diag.List) types.Config {
	at, variant := config.ButaneAt, distro.Of(config.OS).Butane
	versions, translateBytes := variants[variant].versions, variants[variant].translateBytes
	var header struct{ Variant, Version string }
	if err := yaml.Unmarshal([]byte(config.Butane), &header); err != nil {
		faults.Errorf(at, "this is not a Butane config: %v", err)
		return own
	}
	if header.Variant != "" && header.Variant != string(variant) || header.Version != "" && !slices.Contains(versions, header.Version) {
		faults.Errorf(at, "%s takes Butane's variant %s, up to version %s, not %s %s", config.Name, variant, versions[len(versions)-1], header.Variant, header.Version).
			WithHint("leave variant and version out")
		return own
	}
	translated, findings, err := translateBytes([]byte(config.Butane), options)
	for _, finding := range findings.Entries {
		place := strings.TrimPrefix(finding.Context.String(), "$.")
		if start := finding.Marker.StartP; start != nil {
			place += fmt.Sprintf(", on line %d of the snippet", start.Line)
		}
		faults.Errorf(at, "%s: %s", place, finding.Message)
	}
	if len(findings.Entries) > 0 {
		return own
	}
	var snippet types.Config
	if err == nil {
		snippet, _, err = v3_4.Parse(translated)
	}
	if err != nil {
		faults.Errorf(at, "Butane refuses this: %v", err)
		return own
	}
	if snippet.Ignition.Config.Replace.Source != nil {
		faults.Errorf(at, "ignition.config.replace would drop all of kac's config").WithHint("use ignition.config.merge")
	}
	merged := v3_4.Merge(own, snippet)
	validateWhole(merged, shared, at, faults)
	return merged
}

// validateWhole runs Ignition's validator as a machine does: once more, when it has merged all its configs.
func validateWhole(config types.Config, shared *plan.Config, at diag.Path, faults *diag.List) {
	if shared != nil && check(shared) == nil { // its faults are reported with its own file
		config = v3_4.Merge(translate(shared), config)
	}
	paths := map[string][]string{}
	for _, file := range config.Storage.Files {
		paths["files"] = append(paths["files"], file.Path)
	}
	for _, directory := range config.Storage.Directories {
		paths["directories"] = append(paths["directories"], directory.Path)
	}
	for _, link := range config.Storage.Links {
		paths["links"] = append(paths["links"], link.Path)
	}
	for _, finding := range validate.Validate(config, "json").Entries {
		// A place is given by its number in the merged lists, which the user never sees.
		place := finding.Context.String()
		if steps := finding.Context.Path; len(steps) > 2 {
			list, _ := steps[1].(string)
			if i, _ := steps[2].(int); i < len(paths[list]) {
				place = paths[list][i]
			}
		}
		if finding.Kind.IsFatal() {
			faults.Errorf(at, "Ignition refuses this together with the machine's own files and units: %s: %s", place, finding.Message)
		}
	}
}
