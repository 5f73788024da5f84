// Package distro is the table of the operating systems that machines can run. No other package asks for an OS by its name.
package distro

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/spec"
)

// Distro is all that kac knows of one operating system.
type Distro struct {
	Name  spec.OS // as users write it
	Title string  // as messages write it
	// EKS says that the OS is for EKS's nodes. The others are for self-managed clusters.
	EKS    bool
	Image  Image
	Format Format
	Butane ButaneVariant // set if the format is Ignition

	// ReadOnly lists the folders that take no file. Writable lists the folders inside those that do.
	ReadOnly, Writable []string
	// UpdateSettings holds, by path, the files that stop the OS's updates from rebooting a machine, or from
	// upgrading or restarting what kac runs on it. New images roll machines in order instead.
	UpdateSettings map[string]string
	// RuntimeMasks become links to /dev/null on nodes, so that the OS's container runtime does not compete with kac's.
	// Only Ignition makes them.
	RuntimeMasks []string
	// TrustStore is empty for an OS that takes certificates as a setting.
	TrustStore TrustStore
	// NoSSMAgent says that the public image lacks the agent of Session Manager.
	NoSSMAgent bool
	// CurlNamesNoKMSKey says that curl cannot sign an upload that names a KMS key: see store_put in the scripts.
	CurlNamesNoKMSKey bool
}

// TrustStore says how an OS takes more authorities: the command reads each file of the folder that has the suffix.
type TrustStore struct{ Folder, Suffix, Command string }

// Format is the kind of user data that an OS reads.
type Format int

const (
	CloudConfig          Format = iota
	Ignition                    // to which a user can add in Butane
	Nodeadm                     // a NodeConfig and a cloud-config in one MIME document
	BottlerocketSettings        // TOML
)

// ButaneVariant is the word in the "variant" field of a Butane config.
type ButaneVariant string

const (
	FlatcarVariant ButaneVariant = "flatcar"
	FCOSVariant    ButaneVariant = "fcos"
)

// Image describes the OS's public machine images.
type Image struct {
	// The current image's ID is in Parameter Store, or else in the JSON document at URL, where the jq filter Query finds it.
	// In all three, {arch}, {region}, {kubernetes} and {variant} stand for the machine's own.
	SSMParameter, URL, Query string
	// ReleaseParameter, beside SSMParameter in the same folder, holds the name by which a managed node group asks for that image.
	ReleaseParameter string
	// Architectures holds the publisher's words for them, where those are not kac's.
	Architectures map[spec.Architecture]string
	// Partitions lists where the images are published. Nil means wherever EKS runs.
	Partitions []string
	// Regions is set if some regions of those partitions have none.
	Regions []string
	// LacksFamilies lists the instance families on which the images do not boot.
	LacksFamilies []string
	// Variants names EKS's image for each kind of accelerator. A kind that is left out has the plain image.
	Variants map[spec.Accelerator]string
	// NamedByKubernetes says that a release's number starts with the Kubernetes version.
	NamedByKubernetes bool

	// RootDevice is the name of the root volume. Under another name, the settings would make a second volume.
	RootDevice string
	// RootGiB is the size of the image, if it is above 8: EC2 launches nothing on a smaller volume.
	RootGiB int
	// DataDevice is set if the root is a read-only volume of SystemGiB, and pods and their images are on this one.
	DataDevice string
	SystemGiB  int
}

// Of returns the row of an OS that the schema has accepted.
func Of(name spec.OS) *Distro {
	return &table[slices.IndexFunc(table, func(d Distro) bool { return d.Name == name })]
}

// Names lists the systems for EKS's nodes, or else those for self-managed clusters. The first is the default.
func Names(eks bool) []spec.OS {
	var names []spec.OS
	for _, d := range table {
		if d.EKS == eks {
			names = append(names, d.Name)
		}
	}
	return names
}

// Titles names the systems that read a format, for a message: "Flatcar and Fedora CoreOS".
func Titles(format Format) string {
	var titles []string
	for _, d := range table {
		if d.Format == format {
			titles = append(titles, d.Title)
		}
	}
	return strings.Join(titles, " and ")
}
