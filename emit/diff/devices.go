package diff

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/sorted"
)

// checkDevicePlugins finds the pools that have run with their devices, and without kac's plugin for them.
func (c *comparison) checkDevicePlugins() {
	for _, device := range []string{"neuron", "nvidia"} {
		file := "addons/" + device + "-device-plugin.yaml"
		own := func(of *cluster) bool {
			return strings.Contains(string(of.files[file]), "name: kac-"+device+"-device-plugin\n")
		}
		if own(c.old) || !own(c.new) {
			continue
		}
		chosen := func(instanceType string) bool {
			return strings.Contains(string(c.new.files[file]), "- "+instanceType+"\n")
		}
		for _, name := range sorted.Keys(c.old.plan.NodePools) {
			if slices.ContainsFunc(c.old.plan.NodePools[name].InstanceTypes, chosen) {
				c.find(hazard.DevicePluginAdded, "addons."+device+"DevicePlugin, on pool-"+name)
			}
		}
	}
}
