package eksnode

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

// largest returns the file that takes much of the user data, if there is one, and else the pool.
func (b *builder) largest() diag.Path {
	files := b.Role.Files
	if len(files) > 0 {
		name := slices.MaxFunc(sorted.Keys(files), func(a, b string) int { return cmp.Compare(len(files[a].Contents), len(files[b].Contents)) })
		if len(files[name].Contents) > aws.MostUserDataBytes/4 {
			return b.Role.At("files", name)
		}
	}
	return b.Role.Path()
}

// shares estimates what each of the user's settings adds to the user data.
func (b *builder) shares() (shares []diag.Share) {
	r := b.Role
	for name, file := range r.Files {
		shares = append(shares, diag.ShareAt(r.At("files", name), len(name)+len(file.Contents)))
	}
	for i, command := range b.Pool.BootCommands {
		shares = append(shares, diag.ShareAt(r.Path().Field("bootCommands").Index(i), len(command)))
	}
	for _, ca := range b.TrustedCAs {
		shares = append(shares, diag.Share{Of: diag.At("trustedCAs"), Name: ca.Subject, Size: len(ca.PEM)})
	}
	if b.Proxy != nil {
		shares = append(shares, diag.Share{Of: diag.At("proxy"), Size: len(b.Proxy.Environment())})
	}
	if keys := r.AuthorizedKeys(); keys != nil {
		shares = append(shares, diag.Share{Of: r.At("ssh", "authorizedKeys"), Size: jsonSize(keys)})
	}
	if len(r.Taints) > 0 {
		shares = append(shares, diag.Share{Of: r.At("taints"), Size: jsonSize(r.Taints)})
	}
	return slices.Concat(shares,
		entryShares(b, r.Units, "units"), entryShares(b, r.Labels, "labels"), entryShares(b, r.RegistryMirrors, "registryMirrors"),
		entryShares(b, r.Kubelet.Flags, "kubelet", "flags"), entryShares(b, r.Kubelet.Config, "kubelet", "config"),
		entryShares(b, r.Containerd.Config, "containerd", "config"), entryShares(b, b.Pool.Bottlerocket, bottlerocketField))
}

func entryShares[T any](b *builder, entries map[string]T, field ...string) (shares []diag.Share) {
	for name, entry := range entries {
		shares = append(shares, diag.ShareAt(b.Role.At(diag.At(field...).Field(name)...), len(name)+jsonSize(entry)))
	}
	return shares
}

func jsonSize(value any) int {
	text, _ := json.Marshal(value) // it was decoded from what JSON can hold
	return len(text)
}
