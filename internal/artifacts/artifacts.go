// Package artifacts lists what a cluster fetches. It decides nothing: it reads the values that the machines' files are written from.
package artifacts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// List is one cluster's part of `kac artifacts --format json`. No list in it is null.
type List struct {
	Name string `json:"name"`
	Key  string `json:"key,omitempty"` // in a fleet
	// Architectures are those of the machines, for which images must be mirrored.
	Architectures []string   `json:"architectures"`
	Downloads     []Download `json:"downloads"`
	Images        []Image    `json:"images"`
	Charts        []Chart    `json:"charts"`
	Packages      []Package  `json:"packages"`
	Unknown       []Unknown  `json:"unknown"`
}

// Download has a checksum, or the address of one. Only a Butane snippet's may have neither.
type Download struct {
	URL            string   `json:"url"`
	Source         string   `json:"source"`
	SHA256         string   `json:"sha256,omitempty"`
	SHA512         string   `json:"sha512,omitempty"`
	ChecksumURL    string   `json:"checksumURL,omitempty"`
	ChecksumSource string   `json:"checksumSource,omitempty"`
	UsedBy         []string `json:"usedBy"`
}

type Image struct {
	Image  string   `json:"image"`
	Source string   `json:"source"`
	UsedBy []string `json:"usedBy"`
}

// Chart is named as `helm pull` takes it.
type Chart struct {
	Chart      string `json:"chart"`
	Repository string `json:"repository,omitempty"` // empty if Chart is an oci:// reference
	Version    string `json:"version"`
	Release    string `json:"release"`
	Namespace  string `json:"namespace"`
	Values     string `json:"values"` // a file of the bundle
}

// Package comes from the OS's repositories, if the machine's image lacks it.
type Package struct {
	Name   string   `json:"name"`
	UsedBy []string `json:"usedBy"`
}

// Unknown is something whose images kac cannot name offline.
type Unknown struct {
	Of  string `json:"of"`
	Why string `json:"why"`
}

// Of lists what the planned cluster fetches.
func Of(p *plan.Plan) List {
	l := List{
		Name: p.Name, Key: p.FleetKey,
		Architectures: []string{}, Downloads: []Download{}, Images: []Image{}, Charts: []Chart{}, Packages: []Package{}, Unknown: []Unknown{},
	}
	for _, addon := range p.Addons {
		l.addAddon(addon)
	}
	for _, g := range p.Groups() {
		l.addMachine(g.Role, string(g.Image.Architecture), g.Boot)
	}
	for _, host := range p.Hosts {
		l.addMachine(host.Role, string(host.Architecture), host.Boot)
	}
	if p.EKS != nil {
		l.addEKS(p)
	}

	slices.SortStableFunc(l.Downloads, func(a, b Download) int { return cmp.Compare(a.URL, b.URL) })
	slices.SortFunc(l.Images, func(a, b Image) int { return cmp.Compare(a.Image, b.Image) })
	slices.SortFunc(l.Packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return l
}

// entry returns the element that matches, after adding fresh if none does.
func entry[T any](list *[]T, fresh T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[i]
}

func include(set *[]string, name string) {
	if i, found := slices.BinarySearch(*set, name); !found {
		*set = slices.Insert(*set, i, name)
	}
}

func (l *List) addDownload(user string, d Download) {
	same := func(other Download) bool {
		return other.URL == d.URL && other.SHA256 == d.SHA256 && other.SHA512 == d.SHA512
	}
	include(&entry(&l.Downloads, d, same).UsedBy, user)
}

func (l *List) addImage(user, name, source string) {
	image := entry(&l.Images, Image{Image: name, Source: source}, func(other Image) bool { return other.Image == name })
	if source != name { // a manifest may name one of kubeadm's images, and does not say where that is from
		image.Source = source
	}
	include(&image.UsedBy, user)
}

// addMachine follows the add-ons.
func (l *List) addMachine(role, architecture string, boot plan.Boot) {
	if architecture != "" { // Karpenter's machines have none of their own
		include(&l.Architectures, architecture)
	}
	downloads := boot.Downloads
	if boot.Helm != nil && len(l.Charts) > 0 {
		downloads = append(slices.Clip(downloads), *boot.Helm)
	}
	for _, d := range downloads {
		l.addDownload(role, Download{URL: d.URL, Source: d.Source, SHA256: d.SHA256, ChecksumURL: d.ChecksumURL, ChecksumSource: d.ChecksumSource})
	}
	for _, config := range boot.Configs {
		for _, d := range snippetDownloads(config.Butane) {
			l.addDownload(role, d)
		}
	}
	for _, image := range boot.Images {
		l.addImage(role, image.Name, image.Source)
	}
	for _, name := range boot.Packages {
		include(&entry(&l.Packages, Package{Name: name}, func(other Package) bool { return other.Name == name }).UsedBy, role)
	}
}

func (l *List) addAddon(addon plan.Addon) {
	file := "addons/" + addon.Name + ".yaml"
	for _, image := range addon.Images {
		if slices.ContainsFunc(addon.Values, func(v plan.StackValue) bool { return strings.Contains(image, v.Name) }) {
			l.Unknown = append(l.Unknown, Unknown{file, "the image " + image + " holds a value that only a deployed stack knows"})
		} else {
			l.addImage(file, image, image)
		}
	}
	if r := addon.Release; r != nil {
		l.Charts = append(l.Charts, Chart{Chart: r.Chart, Repository: r.Repository, Version: r.Version, Release: r.Name, Namespace: r.Namespace, Values: file})
		if !r.OnlyCRDs {
			l.Unknown = append(l.Unknown, Unknown{file, "the chart " + r.Chart + " chooses its images; helm template with these values shows them"})
		}
	}
}

func (l *List) addEKS(p *plan.Plan) {
	var addons []string
	if p.EKS.PreinstalledAddons {
		addons = slices.Clone(plan.EssentialAddons)
	}
	for _, addon := range p.EKS.Addons {
		addons = append(addons, addon.Name)
	}
	for _, name := range sorted.Set(addons) {
		l.Unknown = append(l.Unknown, Unknown{"eks.addons." + name, "EKS chooses its images, and serves them from ECR"})
	}
	if p.Karpenter != nil {
		for _, architecture := range p.Karpenter.Architectures {
			include(&l.Architectures, string(architecture))
		}
	}
	if len(p.Groups()) > 0 || len(p.EKS.FargateProfiles) > 0 || p.EKS.AutoMode != nil {
		l.Unknown = append(l.Unknown, Unknown{"eks", "EKS's nodes come with their software, and take any image of their own from ECR"})
	}
}
