package egress

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/plan"
)

func (e *planner) checkImages() {
	const hint = "set machines.registryMirrors, or name images in a registry of yours"
	pull := func(into *gap, node plan.Client, registry string) {
		if e.isPublic(registry) && !slices.Contains(node.Mirrored, registry) && !slices.Contains(node.Mirrored, "_default") {
			into.add(e.closed(node), registry)
		}
	}
	var toBoot gap
	for _, g := range e.plan.Groups() {
		for _, image := range g.Boot.Images {
			pull(&toBoot, e.clientOf(g), registryOf(image.Name))
		}
	}
	for _, addon := range e.plan.Addons {
		var onOurs, onAWSs gap
		for _, registry := range registriesOf(addon) {
			if addon.Needed && addon.Release == nil && e.plan.Controllers != nil {
				pull(&toBoot, e.clientOf(e.plan.Controllers), registry)
				continue
			}
			for _, node := range e.nodes() {
				if !node.RunByAWS {
					pull(&onOurs, node, registry)
				} else if mayRun(node, addon) {
					pull(&onAWSs, node, registry)
				}
			}
		}
		at, need := fieldOf(addon), "no mirror of"
		if addon.Release != nil {
			need = "the images of the chart " + path.Base(addon.Release.Chart) + " need a mirror of"
		}
		if onAWSs.things != nil {
			e.tell(onAWSs, at, false, need, "name images in a registry of yours: Fargate and Auto Mode take no mirror")
		} else {
			e.tell(onOurs, at, false, need, hint)
		}
	}
	e.tell(toBoot, nat, true, "no mirror of", hint)
}

// chartRegistries has the registry of each built-in chart's own image, from the chart's values.yaml.
var chartRegistries = map[string]string{
	"calico": "quay.io", "cilium": "quay.io", "clusterAutoscaler": "registry.k8s.io", "metricsServer": "registry.k8s.io",
	"ebsCSI": "public.ecr.aws", "efsCSI": "public.ecr.aws", "karpenter": "public.ecr.aws", "loadBalancerController": "public.ecr.aws", "nodeDrainer": "public.ecr.aws",
}

// movesImages matches the values by which those charts take their images from another place.
var movesImages = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(repository|registry|containerRegistry|override):`)
})

// registriesOf returns those that an add-on is known to pull from.
func registriesOf(addon plan.Addon) (registries []string) {
	for _, image := range addon.Images {
		registries = append(registries, registryOf(image))
	}
	if r := addon.Release; r != nil && !r.OnlyCRDs && isBuiltIn(addon) && !movesImages().MatchString(addon.Contents) {
		registries = append(registries, chartRegistries[addon.At[1]])
	}
	return registries
}

// mayRun is false for a Fargate profile that takes none of the add-on's namespaces. Fargate runs no DaemonSet.
func mayRun(node plan.Client, addon plan.Addon) bool {
	workloads := []string{plan.ReleaseKind, "CronJob.batch", "Deployment.apps", "Job.batch", "Pod", "ReplicaSet.apps", "StatefulSet.apps"}
	onlyDaemons := isBuiltIn(addon) && addon.At[1] == "nodeDrainer"
	return node.Namespaces == nil || !onlyDaemons && slices.ContainsFunc(addon.Owns, func(o plan.Owned) bool {
		return slices.Contains(workloads, o.Kind) && plan.TakesNamespace(node.Namespaces, o.Namespace)
	})
}

// registryOf reads an image's name as containerd does: a first part that is no host is one of Docker Hub's.
func registryOf(image string) string {
	if first, _, found := strings.Cut(image, "/"); found && (strings.ContainsAny(first, ".:") || first != strings.ToLower(first) || first == "localhost") {
		return first
	}
	return "docker.io"
}
