package software

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// RegistryFolder is where containerd looks for a registry's hosts.toml, both in kac's config and in nodeadm's.
const RegistryFolder = "/etc/containerd/certs.d"

func (c Checker) checkMirrors(r *role.Role) {
	for _, registry := range sorted.Keys(r.RegistryMirrors) {
		mirrors := r.RegistryMirrors[registry]
		for i, mirror := range mirrors {
			at := r.At("registryMirrors", registry).Index(i)
			CheckURL(at, mirror, c.report)
			if slices.Index(mirrors, mirror) < i {
				c.report.Errorf(at, "%s is listed twice, and containerd would then use none of the mirrors", mirror)
			}
			// The kubelet chooses a login by the image's name, and knows nothing of mirrors.
			if aws.IsECR(strings.TrimPrefix(mirror, "https://")) {
				c.report.Warnf(at, "ECR takes a login, and a mirror is sent none, so no image will come from here").
					WithHint("name the images in ECR itself, as by kubernetes.kubeadm.imageRepository and an add-on's image or values")
			}
		}
	}
}

// MirrorsOf returns those that containerd tries for a registry.
func MirrorsOf(r *role.Role, registry string) []string {
	if own, named := r.RegistryMirrors[registry]; named {
		return own
	}
	return r.RegistryMirrors["_default"]
}

// CheckMirrorLogins refuses a mirror that would be sent its login unencrypted.
func CheckMirrorLogins(r *role.Role, logins plan.Logins, report *diag.List) {
	for _, registry := range sorted.Keys(r.RegistryMirrors) {
		for i, mirror := range r.RegistryMirrors[registry] {
			RefuseLoginInClear(r.At("registryMirrors", registry).Index(i), mirror, logins, report)
		}
	}
}

// WriteMirrors writes a hosts.toml for each registry that has mirrors or a login. With any login they are all
// patterns, which the machine fills in. containerd sends a host's header to its service of tokens too.
func (c Contents) WriteMirrors(r *role.Role, logins plan.Logins) {
	const header = "[%sheader]\nauthorization = \"@%s@\"\n"
	for _, registry := range append(sorted.Keys(r.RegistryMirrors), logins...) {
		var hosts strings.Builder
		if slices.Contains(logins, registry) {
			fmt.Fprintf(&hosts, header, "", plan.LoginFile(registry))
		}
		// containerd tries the tables in their order, which a marshalled map would lose.
		for _, mirror := range MirrorsOf(r, registry) {
			table := `host."` + mirror + `"` // The schema keeps quotes and backslashes out of a URL.
			fmt.Fprintf(&hosts, "[%s]\ncapabilities = [\"pull\", \"resolve\"]\n", table)
			if file := logins.FileFor(mirror); file != "" {
				fmt.Fprintf(&hosts, header, table+".", file)
			}
		}
		if len(logins) > 0 {
			c.Write("/etc/kac/registries/"+registry, hosts.String())
		} else {
			c.Write(path.Join(RegistryFolder, registry, "hosts.toml"), hosts.String())
		}
	}
}
