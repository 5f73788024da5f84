package supply

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kac-project/kac/testdata/lab/internal/shell"
)

// Busybox is an image for tests' own pods.
const Busybox = "registry.invalid/busybox:1"

const mediaType = "application/vnd.oci.image."

// Registry mirrors every registry. It has one image for each repository, and serves it under any tag.
type Registry struct {
	manifests map[string]descriptor // by HOST/REPOSITORY
	blobs     map[string][]byte     // by digest
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// NewRegistry builds the images. standin is the path of that program.
func NewRegistry(s Supplies, standin string) (*Registry, error) {
	var p packer
	r := &Registry{manifests: map[string]descriptor{}, blobs: map[string][]byte{}}
	base := r.add("layer.v1.tar", p.baseLayer(s.Root))
	image := func(repository, program, source string) {
		layers := []descriptor{base}
		if source != "" {
			layers = append(layers, r.add("layer.v1.tar", p.tar(files{program[1:]: p.read(source)}, nil)))
		}
		r.manifests[repository] = r.addImage(&p, program, layers)
	}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler"} {
		image("registry.k8s.io/"+name, "/usr/local/bin/"+name, s.Conda+"/bin/"+name)
	}
	image("registry.k8s.io/coredns/coredns", "/coredns", s.CoreDNS+"/coredns")
	image("ghcr.io/flannel-io/flannel", "/opt/bin/flanneld", s.Flannel+"/flanneld")
	image("ghcr.io/flannel-io/flannel-cni-plugin", "/flannel", standin)
	image("registry.k8s.io/pause", "/pause", standin)
	image("registry.k8s.io/provider-aws/cloud-controller-manager", "/cloud-controller", standin)
	image("registry.invalid/busybox", "/bin/sh", "")
	return r, p.err()
}

// baseLayer holds busybox, the C library, and the packet filter tools that kube-proxy and Flannel run.
func (p *packer) baseLayer(root string) []byte {
	const libraries = "usr/lib/x86_64-linux-gnu/"
	inRoot := func(args ...string) string {
		out, err := shell.Output(exec.Command("chroot", append([]string{root}, args...)...))
		p.note(err)
		return out
	}
	contents := p.folder(libraries+"xtables/", root, libraries+"xtables/*.so")
	paths := []string{"/usr/sbin/xtables-nft-multi", "/usr/sbin/nft"}
	linked := slices.Clone(paths)
	for name := range contents {
		linked = append(linked, "/"+name)
	}
	for word := range strings.FieldsSeq(inRoot(append([]string{"ldd"}, linked...)...)) {
		if strings.HasPrefix(word, "/") && !strings.HasSuffix(word, ":") {
			paths = append(paths, word)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(append(paths, "/bin/busybox", "/etc/protocols")))) {
		contents[path[1:]] = []byte(inRoot("cat", path)) // its links lead within the root
	}

	links := map[string]string{}
	for applet := range strings.FieldsSeq(inRoot("busybox", "--list")) {
		links["bin/"+applet] = "busybox"
	}
	for _, tool := range []string{"iptables", "ip6tables"} {
		for _, suffix := range []string{"", "-save", "-restore"} {
			links["usr/sbin/"+tool+suffix] = "xtables-nft-multi"
		}
	}
	maps.DeleteFunc(links, func(name, _ string) bool { return contents[name] != nil })
	return p.tar(contents, links)
}

func (r *Registry) add(kind string, data []byte) descriptor {
	d := descriptor{mediaType + kind, "sha256:" + digest(data), len(data)}
	r.blobs[d.Digest] = data
	return d
}

func (r *Registry) addImage(p *packer, entrypoint string, layers []descriptor) descriptor {
	type object = map[string]any
	addJSON := func(kind string, value object) descriptor {
		data, err := json.Marshal(value)
		p.note(err)
		return r.add(kind, data)
	}
	var digests []string
	for _, layer := range layers {
		digests = append(digests, layer.Digest)
	}
	config := addJSON("config.v1+json", object{
		"architecture": "amd64", "os": "linux", "rootfs": object{"type": "layers", "diff_ids": digests},
		"config": object{"Env": []string{"PATH=/usr/local/bin:/usr/sbin:/bin"}, "Entrypoint": []string{entrypoint}},
	})
	return addJSON("manifest.v1+json", object{"schemaVersion": 2, "mediaType": mediaType + "manifest.v1+json", "config": config, "layers": layers})
}

// ServeHTTP answers /v2/REPOSITORY/{manifests,blobs}/REFERENCE?ns=HOST, as containerd asks a mirror.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	dir, reference := path.Split(strings.TrimPrefix(request.URL.Path, "/v2/"))
	if repository, isManifest := strings.CutSuffix(dir, "/manifests/"); isManifest {
		manifest := r.manifests[request.URL.Query().Get("ns")+"/"+repository]
		reference = manifest.Digest
		w.Header().Set("Content-Type", manifest.MediaType)
	}
	data, found := r.blobs[reference]
	if !found {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Docker-Content-Digest", reference)
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(data))
}
