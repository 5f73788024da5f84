package supply

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kac-project/kac/testdata/lab/internal/shell"
)

//go:embed root.sh
var rootScript string

// unpackScript unpacks a Debian package into a folder. The host's own packages and lists stay as they are.
const unpackScript = `
mkdir -p "$2/apt/lists/partial" "$2/apt/archives/partial"
cd "$2"
apt="apt-get -o Dir::State::Lists=$2/apt/lists -o Dir::Cache=$2/apt -o APT::Sandbox::User=root"
$apt update || true # a third party's source may be out of reach; the download decides
$apt download "$1"
dpkg-deb -x "$1"_*.deb .
rm -r apt "$1"_*.deb
`

func (c cache) unpacked(debianPackage string) (string, error) {
	return c.entry(debianPackage, unpackScript, func(dir string) error {
		return shell.Run(exec.Command("sh", "-ec", unpackScript, "sh", debianPackage, dir))
	})
}

func (c cache) root() (string, error) {
	debootstrap, err := c.unpacked("debootstrap")
	if err != nil {
		return "", err
	}
	return c.entry("root", rootScript, func(dir string) error {
		// Its mounts and processes end with it.
		return shell.Run(exec.Command("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", rootScript, "sh", debootstrap, dir))
	})
}

func (c cache) conda() (string, error) {
	packages := []string{
		"kubernetes-server=" + Kubernetes, "kubernetes-node=" + Kubernetes, "kubernetes-client=" + Kubernetes,
		"runc=" + Runc, "cni-plugins=" + CNIPlugins, "kubernetes-helm=" + Helm,
	}
	dir, err := c.entry("conda", packages, func(dir string) error {
		downloads := filepath.Join(dir, "downloads")
		create := exec.Command("micromamba", append([]string{"create", "--quiet", "--yes", "--prefix", filepath.Join(dir, "env"), "--channel", "conda-forge"}, packages...)...)
		create.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+downloads)
		if err := shell.Run(create); err != nil {
			return err
		}
		return os.RemoveAll(downloads)
	})
	return filepath.Join(dir, "env"), err
}
