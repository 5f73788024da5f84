package eks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/kac-project/kac/compiler/internal/karpenter"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// The labels by which the add-ons in schema/addons choose nodes. Nodes with the second keep NVIDIA's plugin off, as they do its operator's.
const (
	efaLabel      = "vpc.amazonaws.com/efa.present"
	noNVIDIALabel = "nvidia.com/gpu.deploy.device-plugin"
)

// The names of charts, images and add-ons that offer the same devices to the kubelet.
const (
	otherNVIDIAPlugin = `nvidia\S*device-plugin|gpu-operator|nvidia\S*dra-driver`
	otherNeuronPlugin = `neuron\S*device-plugin|neuron-helm-chart`
	otherEFAPlugin    = `\befa\S*device-plugin`
)

// typesNeedingPlugins returns the pools' instance types by the device that a plugin must offer on them.
func (c *cluster) typesNeedingPlugins(roles *role.Inheritance) map[spec.Accelerator][]string {
	types := map[spec.Accelerator][]string{}
	for _, name := range sorted.Keys(c.spec.NodePools) {
		s := c.spec.NodePools[name]
		r := roles.Role(role.Worker, name, diag.At("nodePools", name), s.Machine)
		for _, instanceType := range spec.ListOver(r.InstanceTypes, []string{r.InstanceType}) {
			accelerator := cmp.Or(spec.AcceleratorOf(instanceType), s.Accelerator)
			if s.Accelerator != spec.NoAccelerator && !hasOwnPlugin(r.OS, accelerator) {
				types[accelerator] = append(types[accelerator], instanceType)
			}
		}
	}
	return types
}

// briefDevicePlugins tells them their nodes, and whether any needs them. It comes before the plugins, which can
// change neither a pool's hardware nor its OS.
func (c *cluster) briefDevicePlugins() map[string]spec.Briefing {
	roles := role.Inherit(c.spec, nil)
	types, efa := c.typesNeedingPlugins(roles), false
	for _, pool := range c.spec.NodePools {
		efa = efa || pool.EFA
	}
	c.nvidiaTypes = types[spec.NVIDIA]
	k := c.spec.Addons.Karpenter
	brief := func(accelerator spec.Accelerator, other string) spec.Briefing {
		onKarpenter := k.On() && !hasOwnPlugin(karpenterRole(roles, k).OS, accelerator)
		return spec.Briefing{
			Facts:  spec.Document{"types": append([]string{}, sorted.Set(types[accelerator])...), "karpenter": onKarpenter},
			Needed: c.unlessInstalled(len(types[accelerator]) > 0 || onKarpenter && karpenter.AsksFor(k, accelerator), other),
		}
	}
	return map[string]spec.Briefing{
		"nvidiaDevicePlugin": brief(spec.NVIDIA, otherNVIDIAPlugin),
		"neuronDevicePlugin": brief(spec.Neuron, otherNeuronPlugin),
		"efaDevicePlugin":    {Needed: c.unlessInstalled(efa || k.On() && karpenter.Labels(k, efaLabel, "true"), otherEFAPlugin)},
	}
}

// hasOwnPlugin reports whether the OS runs the device plugin itself, as Bottlerocket's NVIDIA variant does.
func hasOwnPlugin(os spec.OS, accelerator spec.Accelerator) bool {
	return accelerator == spec.NVIDIA && distro.Of(os).Format == distro.BottlerocketSettings
}

// unlessInstalled leaves a device to a plugin or an EKS add-on that names its software anywhere. Two would take turns at the kubelet.
func (c *cluster) unlessInstalled(needed bool, other string) func([]spec.Plugin) bool {
	if !needed {
		return nil
	}
	return func(plugins []spec.Plugin) bool {
		texts := sorted.Keys(c.spec.EKS.Addons)
		for _, p := range plugins {
			for name, release := range p.HelmReleases {
				texts = append(texts, name, release.Repository+"/"+release.Chart)
			}
			for name, manifest := range p.Manifests {
				if texts = append(texts, name, fmt.Sprint(manifest.Objects)); manifest.YAML != nil {
					texts = append(texts, manifest.YAML.Contents)
				}
			}
		}
		return !slices.ContainsFunc(texts, regexp.MustCompile(other).MatchString)
	}
}

// checkNVIDIAPluginFits finds the pools that the plugin's choice of nodes, by their types, takes in by mistake.
func (c *cluster) checkNVIDIAPluginFits(roles *role.Inheritance) {
	if !slices.ContainsFunc(c.plan.Addons, func(a plan.Addon) bool { return slices.Equal(a.At[:2], diag.At("addons", "nvidiaDevicePlugin")) }) {
		return
	}
	for _, r := range roles.All() {
		if !hasOwnPlugin(r.OS, spec.NVIDIA) && r.Accelerator != spec.NoAccelerator || r.Labels[noNVIDIALabel] == "false" || r.Name == plan.KarpenterNodes {
			continue
		}
		for _, name := range spec.ListOver(r.InstanceTypes, []string{r.InstanceType}) {
			if slices.Contains(c.nvidiaTypes, name) {
				c.report.Warnf(r.Path(), "NVIDIA's device plugin runs on every %s for another pool's sake, and this one has its own or has no drivers", name).
					WithHint(`give this pool labels: %q: "false"`, noNVIDIALabel)
			}
		}
	}
}
