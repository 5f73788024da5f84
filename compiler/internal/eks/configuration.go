package eks

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// addonConfiguration lays the user's configuration over the cluster's tags and proxy. EKS refuses a value that an
// add-on's schema lacks, so kac sets only those that it knows to be there.
func (c *cluster) addonConfiguration(name string, own spec.Document) spec.Document {
	at := field("addons", name, "configuration")
	text, _ := json.Marshal(own) // it was decoded from JSON
	c.report.CheckText(at, string(text))
	c.checkFunctions(at, own)

	if proxy := c.nodeProxy(); proxy != nil && name == ebsAddon {
		own = spec.DocumentOver(own, spec.Document{"proxy": spec.Document{
			"http_proxy": cmp.Or(proxy.HTTPS, proxy.HTTP), // the chart sets both variables from it
			"no_proxy":   strings.Join(append(proxy.Direct, c.podIdentityAgent()...), ","),
		}})
	}
	if name == ebsAddon || name == vpcCNIAddon {
		return tags.ForAddon(c.report, name, own, c.spec.Tags)
	}
	return own
}

// checkFunctions refuses a function that cannot stand for text. CloudFormation joins a configuration as one string.
func (c *cluster) checkFunctions(at diag.Path, value any) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			c.checkFunctions(at.Index(i), element)
		}
	case spec.Document:
		switch name := plan.FunctionOf(value); {
		case name == "":
			for _, key := range sorted.Keys(value) {
				c.checkFunctions(at.Field(key), value[key])
			}
		case name == "Fn::Split", name == "Fn::GetAZs", name == "Fn::Cidr", name == "Fn::Transform", value["Ref"] == "AWS::NoValue", at[len(at)-1] == "configuration":
			c.report.Errorf(at, "in an add-on's configuration a function can stand only for a text, and this %s does not", name).
				WithHint("write out the list or the map, with a function for each text in it")
		}
	}
}
