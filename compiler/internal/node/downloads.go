package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-semver/semver"

	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// download is a program, or an archive of programs, as its makers publish it.
type download struct {
	url, checksumURL string
	destination      string
	// unpack is empty for a program. For an archive it is the number of folders to strip, then the members to take.
	unpack string
}

func release(repository, version, file string) string {
	return fmt.Sprintf("https://github.com/%s/releases/download/v%s/%s", repository, version, file)
}

func kubernetesBinary(name string, version spec.Version, arch spec.Architecture) download {
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/linux/%s/%s", version, arch, name)
	return download{url, url + ".sha256", "/opt/bin/" + name, ""}
}

func containerd(version string, arch spec.Architecture) download {
	url := release("containerd/containerd", version, fmt.Sprintf("containerd-static-%s-linux-%s.tar.gz", version, arch))
	return download{url, url + ".sha256sum", "/opt/bin", "1"}
}

func runc(version string, arch spec.Architecture) download {
	const repository = "opencontainers/runc"
	return download{release(repository, version, "runc."+string(arch)), release(repository, version, "runc.sha256sum"), "/opt/bin/runc", ""}
}

func cniPlugins(version string, arch spec.Architecture) download {
	url := release("containernetworking/plugins", version, fmt.Sprintf("cni-plugins-linux-%s-v%s.tgz", arch, version))
	return download{url, url + ".sha256", "/opt/cni/bin", "0"}
}

func etcd(version string, arch spec.Architecture) download {
	const repository = "etcd-io/etcd"
	folder := fmt.Sprintf("etcd-v%s-linux-%s", version, arch)
	unpack := fmt.Sprintf("1 %[1]s/etcd %[1]s/etcdctl %[1]s/etcdutl", folder)
	return download{release(repository, version, folder+".tar.gz"), release(repository, version, "SHA256SUMS"), "/opt/bin", unpack}
}

func helm(version string, arch spec.Architecture) download {
	url := fmt.Sprintf("https://get.helm.sh/helm-v%s-linux-%s.tar.gz", version, arch)
	return download{url, url + ".sha256sum", "/opt/bin", fmt.Sprintf("1 linux-%s/helm", arch)}
}

func ecrCredentialProvider(version string, arch spec.Architecture, folder string) download {
	url := fmt.Sprintf("https://artifacts.k8s.io/binaries/cloud-provider-aws/v%s/linux/%[2]s/ecr-credential-provider-linux-%[2]s", version, arch)
	return download{url, url + ".sha256", folder + "/ecr-credential-provider", ""}
}

func authenticator(version string, arch spec.Architecture) download {
	const repository = "kubernetes-sigs/aws-iam-authenticator"
	url := release(repository, version, fmt.Sprintf("aws-iam-authenticator_%s_linux_%s", version, arch))
	return download{url, release(repository, version, "authenticator_"+version+"_checksums.txt"), authenticatorProgram, ""}
}

func (m *machine) download(d download) {
	m.downloads = append(m.downloads, d)
	m.downloaded[d.url] = true
}

// listDownloads writes the list of what the machine installs as it boots.
func (m *machine) listDownloads() {
	m.boot.Downloads = m.writeDownloads("/etc/kac/downloads", m.downloads)
}

// writeDownloads writes a list that lib/install.sh reads, and returns what that fetches.
func (m *machine) writeDownloads(path string, downloads []download) (fetched []plan.Download) {
	var lines []string
	for _, d := range downloads {
		f := m.locate(d)
		fetched = append(fetched, f)
		lines = append(lines, strings.TrimSpace(strings.Join([]string{f.URL, cmp.Or(f.SHA256, f.ChecksumURL), d.destination, d.unpack}, " ")))
	}
	m.writeLines(path, lines)
	return fetched
}

// locate says where this cluster's machines find a download and its checksum.
func (b *Builder) locate(d download) plan.Download {
	s := b.spec.Downloads
	mirrored := func(url string) string {
		if s.Mirror == "" {
			return url
		}
		return strings.TrimRight(s.Mirror, "/") + "/" + strings.TrimPrefix(url, "https://")
	}
	located := plan.Download{URL: mirrored(d.url), Source: d.url, SHA256: cmp.Or(s.Checksums[d.url], knownChecksums[d.url])}
	if located.SHA256 == "" {
		located.ChecksumURL, located.ChecksumSource = mirrored(d.checksumURL), d.checksumURL
	}
	return located
}

// mayInstall records a package that a script asks for with `need`. Only the systems that run cloud-init have apt.
func (m *machine) mayInstall(name string) {
	if m.os.Format == distro.CloudConfig {
		m.boot.Packages = append(m.boot.Packages, name)
	}
}

func versionField(name string) diag.Path { return diag.At("downloads", "versions", name) }

func (b *Builder) checkVersions() {
	s := b.spec.Downloads
	atLeast := func(field, version, least, why string) {
		if v, err := semver.NewVersion(version); err == nil && v.LessThan(*semver.New(least)) {
			b.report.Errorf(versionField(field), "%s needs %s or later", why, least)
		}
	}
	atLeast("etcd", s.Versions.Etcd, "3.5.24", "kubeadm")
	atLeast("helm", s.Versions.Helm, "3.13.0", "labelling releases")
	atLeast("iamAuthenticator", s.Versions.IAMAuthenticator, "0.7.0", "joining by IAM role")
	// From containerd's RELEASES.md.
	leastContainerd := map[int]string{34: "2.0.6", 35: "2.1.5"}[b.plan.Version.Minor()]
	atLeast("containerd", s.Versions.Containerd, cmp.Or(leastContainerd, "2.2.0"), "Kubernetes "+string(b.plan.Version))
	if s.Mirror != "" {
		software.CheckURL(diag.At("downloads", "mirror"), s.Mirror, b.report)
	}
}

// Finish follows every boot. It reports the add-ons that no machine could pull, and the download settings that none used.
func (b *Builder) Finish() {
	b.checkAddonsInECR()
	urls := sorted.Keys(b.downloaded)
	for _, url := range sorted.Keys(b.spec.Downloads.Checksums) {
		if !b.downloaded[url] {
			b.report.Errorf(diag.At("downloads", "checksums", url), "no machine downloads this").Suggest(url, urls)
		}
	}
	for field, part := range map[string]string{"ecrCredentialProvider": "/ecr-credential-provider", "iamAuthenticator": "/aws-iam-authenticator_"} {
		if b.spec.Input.Given(versionField(field)) && !slices.ContainsFunc(urls, func(url string) bool { return strings.Contains(url, part) }) {
			b.report.Errorf(versionField(field), "no machine installs this")
		}
	}
}
