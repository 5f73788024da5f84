package cfn

import "github.com/kac-project/kac/internal/diag"

// Share says where the resource comes from, for a limit that it adds so much to. kac's own go by their type.
func (r *Resource) Share(size int) diag.Share {
	if r.At == nil {
		return diag.Share{Name: r.Type, Size: size}
	}
	return diag.ShareAt(r.At, size)
}

// Share is the same for an output.
func (o Output) Share(size int) diag.Share {
	const manifestDepth = 4 // as of plugins.NAME.manifests.NAME
	switch {
	case o.At == nil:
		return diag.Share{Name: "kac's own", Size: size}
	case o.Unnamed:
		return diag.ShareAt(o.At[:min(len(o.At), manifestDepth)], size)
	case o.At[0] == "plugins" && o.At[len(o.At)-1] == "value":
		return diag.ShareAt(o.At[:len(o.At)-1], size)
	}
	return diag.ShareAt(o.At, size)
}
