package eksnode

import (
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Images returns those that a node's settings name. The rest come with its machine image, or from EKS's registry.
func Images(r *role.Role, node plan.EKSNode) (images []plan.ContainerImage) {
	add := func(settings any, path ...string) {
		if name, _ := spec.ValueAt(settings, diag.At(path...)).(string); name != "" {
			images = append(images, plan.ContainerImage{Name: name, Source: name})
		}
	}
	add(r.Containerd.Config, "plugins", "io.containerd.cri.v1.images", "pinned_images", "sandbox")
	add(r.Containerd.Config, "plugins", "io.containerd.grpc.v1.cri", "sandbox_image")
	for _, kind := range []string{"bootstrap-containers", "host-containers"} {
		containers, _ := node.Settings[kind].(spec.Document)
		for _, name := range sorted.Keys(containers) {
			// Of the host containers, only "control" runs unasked.
			container, _ := containers[name].(spec.Document)
			if container["enabled"] == true || name == "control" && container["enabled"] == nil || container["mode"] == "once" || container["mode"] == "always" {
				add(container, "source")
			}
		}
	}
	return images
}
