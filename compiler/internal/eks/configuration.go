package eks

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/spec"
)

// addonConfiguration lays the user's configuration over the cluster's tags and proxy. EKS refuses a value that an
// add-on's schema lacks, so kac sets only those that it knows to be there.
func (c *cluster) addonConfiguration(name string, own spec.Document) spec.Document {
	at := field("addons", name, "configuration")
	text, _ := json.Marshal(own) // it was decoded from JSON
	c.report.CheckText(at, string(text))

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
