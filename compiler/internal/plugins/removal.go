package plugins

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/objects"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// podNetworkOrder is that of the pod network. Built-in add-ons up to it are what a node needs to become ready.
const podNetworkOrder = 20

// isBuiltInNetwork reports whether the path leads into one of the add-ons that network.cni turns on.
func isBuiltInNetwork(at diag.Path) bool {
	return at[0] == "addons" && slices.Contains([]string{"calico", "cilium", "flannel"}, at[1])
}

// looksLikeNetwork tells a pod network of the user's by its order, its chart, or the folder where it must put its config.
func looksLikeNetwork(addon plan.Addon, order int) bool {
	charts := []string{"antrea", "aws-vpc-cni", "cilium", "flannel", "kube-ovn", "tigera-operator"}
	return order == podNetworkOrder || strings.Contains(addon.Contents, "/etc/cni/net.d") ||
		addon.Release != nil && slices.Contains(charts, path.Base(addon.Release.Chart))
}

// clustersOwn are objects that kubeadm, EKS or the controllers make. A manifest may change one, and the cluster still needs it afterwards.
func clustersOwn(id objects.ID) bool {
	if strings.HasPrefix(id.Kind, "ClusterRole") {
		return slices.Contains([]string{"aws-node", "system:coredns"}, id.Name)
	}
	return id.Namespace == "kube-system" && slices.Contains([]string{"ConfigMap", "DaemonSet", "Deployment", "Service", "ServiceAccount"}, id.Kind) &&
		slices.Contains([]string{"aws-auth", "aws-node", "coredns", "kube-dns", "kube-proxy"}, id.Name)
}

var dataKinds = []string{"CustomResourceDefinition.apiextensions.k8s.io", "Namespace", "PersistentVolume", "PersistentVolumeClaim"}

// listOwned adds to what the add-on owns its release, or its manifest's objects, whose images it notes too.
func listOwned(addon *plan.Addon) {
	var owned []plan.Owned
	if r := addon.Release; r == nil {
		documents := objects.Of(*addon)
		addon.Images = objects.Images(documents)
		for _, object := range objects.Flatten(documents) {
			id, _ := objects.Identify(object)
			o := plan.Owned{Fate: plan.FateRemove, Kind: strings.TrimSuffix(id.Kind+"."+id.Group, "."), Namespace: cmp.Or(id.Namespace, "default"), Name: id.Name}
			if clustersOwn(id) {
				o.Fate = plan.FateKeep
			} else if slices.Contains(dataKinds, o.Kind) {
				o.Fate = plan.FateData
			}
			owned = append(owned, o)
		}
	} else if !r.OnlyCRDs {
		owned = []plan.Owned{{Fate: plan.FateRemove, Kind: plan.ReleaseKind, Namespace: r.Namespace, Name: r.Name}}
	}
	addon.Owns = append(owned, addon.Owns...)
	for i := range addon.Owns {
		if addon.Keep {
			addon.Owns[i].Fate = plan.FateKeep
		}
	}
}

// CompleteAddons follows the planning of all add-ons and roles. tell is the mode's way to tell a service account its role.
func CompleteAddons(report *check.Report, s *spec.Cluster, p *plan.Plan, tell RoleTeller) {
	at := diag.At("purgeAddons")
	for i := range p.Addons {
		listOwned(&p.Addons[i])
		if n := slices.Index(s.PurgeAddons, p.Addons[i].Name); n >= 0 {
			report.Errorf(at.Index(n), "%s is still in the bundle", p.Addons[i].Name).WithHint("name it here as you remove it, or afterwards")
		}
	}
	check.Distinct(report, at, s.PurgeAddons)
	p.AddonSet = plan.AddonSet{Roles: rolesAddon(report, p, tell), Purge: sorted.Set(s.PurgeAddons), Used: usedAccounts(p)}
}
