package plan

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// Group is a set of like machines that AWS keeps running.
type Group struct {
	Role string    // "etcd-0", "controllers" or "pool-<name>"
	At   diag.Path // the field that describes it

	Min, Max     int
	MinInService int
	MaxBatchSize int
	// SignalTimeoutMinutes is zero in a managed node group, whose machines EKS waits for.
	SignalTimeoutMinutes int
	// DrainMinutes is how long a lifecycle hook holds a machine that the group ends. Zero means that there is no hook.
	DrainMinutes int
	Subnets      []string
	PublicIP     bool

	Image            Image
	InstanceTypes    []string
	Spot             *Spot
	Tenancy          string
	KeyName          string
	MetadataHopLimit int
	Disks            []Disk // the root volume is the first
	VolumeKey        string // in place of the cluster's

	Capacity

	SecurityGroups []Value
	// OwnFirewall holds the rules that are the role's alone, in its own stack; nil without any.
	OwnFirewall  *SecurityGroup
	TargetGroups []Value
	IAM          MachineRole

	InstanceTags map[string]string // of the group and its machines
	GroupTags    map[string]string // of the group alone
	LaunchTags   map[string]string // of the launch template, and of the volumes and interfaces that a launch makes; usually none

	Boot Boot
	// Roster says who may be a node, in entries that lib/roster.sh describes. Running controllers read it from the stack.
	Roster []Value
}

// DrainHook names the lifecycle hook that the script bin/drain looks for.
const DrainHook = "kac-drain"

// Pool is a group of workers.
type Pool struct {
	Group
	Name    string
	Version spec.Version
	Labels  map[string]string
	Taints  []spec.Taint
	EKS     *EKSPool
}

// Image is pinned by ID, or else looked up once, when the stack is created.
type Image struct {
	OS           spec.OS
	Architecture spec.Architecture
	ID           string
	Lookup       ImageLookup
}

// ImageLookup says where an OS publishes its current image: in Parameter Store or in a JSON document.
type ImageLookup struct {
	// Variant is whatever else than OS and architecture must look up anew when it changes.
	Variant      string
	SSMParameter string
	URL          string
	Query        string // a jq filter that finds the ID in the document
}

type Spot struct {
	MaxPrice     string
	OnDemandBase int
}

// Disk is an encrypted volume that lives and dies with its machine.
type Disk struct {
	spec.Volume
	Device     string // as EC2 names it: "/dev/xvda", "/dev/sdg"
	MountPath  string // empty for the root volume
	Filesystem string
}

// Host is a machine that exists already. It gets configs and no stack.
type Host struct {
	spec.ExistingHost
	Role         string // the name of its config under userdata/
	Group        string // its key in staticWorkers; empty on the control plane
	ControlPlane bool
	OS           spec.OS
	Architecture spec.Architecture
	Access       spec.HostAccess
	Boot         Boot
	TokenGroup   string // of the short-lived token that it joins with, if it needs one
}
