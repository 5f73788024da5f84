// Package planfile defines plan.json: what was computed, for reviewers and for other tools.
// Fields are in the order of their JSON names, so that the file comes out sorted.
package planfile

import (
	"net/netip"

	"github.com/kac-project/kac/internal/spec"
)

// Name is the file's name in a bundle.
const Name = "plan.json"

// Mode says who runs the control plane.
type Mode string

const (
	SelfManaged Mode = "self-managed"
	EKS         Mode = "eks"
)

type Plan struct {
	APIEndpoints map[string]Endpoint `json:"apiEndpoints"`
	Cluster      string              `json:"cluster"`
	CNI          string              `json:"cni,omitempty"`
	Controllers  *Group              `json:"controllers,omitempty"`
	DNSServiceIP netip.Addr          `json:"dnsServiceIP,omitzero"`
	Etcd         Etcd                `json:"etcd"`
	// ExistingCluster says that another tool owns the EKS cluster.
	ExistingCluster bool `json:"existingCluster,omitempty"`
	// ExistingRoles lists the permissions that the user's own IAM roles need, by the kind of machine that uses each.
	ExistingRoles       map[string]Permissions `json:"existingRoles,omitempty"`
	IPFamily            spec.IPFamily          `json:"ipFamily,omitempty"` // It is empty for IPv4.
	KubernetesServiceIP netip.Addr             `json:"kubernetesServiceIP,omitzero"`
	KubernetesVersion   spec.Version           `json:"kubernetesVersion"`
	Mode                Mode                   `json:"mode"`
	NodeJoin            spec.NodeJoin          `json:"nodeJoin,omitempty"` // Both are empty if controllers admit only the shared token.
	NodeJoinFrom        spec.NodeJoin          `json:"nodeJoinFrom,omitempty"`
	NodePools           map[string]Group       `json:"nodePools"`
	NodePrefixLength    int                    `json:"nodePrefixLength,omitempty"`
	Partition           string                 `json:"partition"`
	PodCIDR             netip.Prefix           `json:"podCIDR,omitzero"`
	PodIPv6CIDR         netip.Prefix           `json:"podIPv6CIDR,omitzero"`
	PrivateLink         map[string]PrivateLink `json:"privateLink,omitempty"` // by service
	Region              string                 `json:"region"`
	ServiceCIDR         netip.Prefix           `json:"serviceCIDR,omitzero"`
	ServiceIPv6CIDR     netip.Prefix           `json:"serviceIPv6CIDR,omitzero"`
	Subnets             map[string]Subnet      `json:"subnets"`
	TrustedCAs          map[string]string      `json:"trustedCAs,omitempty"` // subjects, by the certificate's SHA-256
	VPCCIDRs            []netip.Prefix         `json:"vpcCIDRs"`
}

type Endpoint struct {
	Host   string `json:"host,omitempty"` // It is empty if AWS chooses the name.
	Port   int    `json:"port"`
	Public bool   `json:"public"`
}

// PrivateLink is an interface endpoint.
type PrivateLink struct {
	CalledBy    []string `json:"calledBy"`
	ServiceName string   `json:"serviceName"`
}

type Group struct {
	Architecture      spec.Architecture `json:"architecture"`
	InstanceTypes     []string          `json:"instanceTypes"`
	KubernetesVersion spec.Version      `json:"kubernetesVersion,omitempty"`
	Max               int               `json:"max"`
	Min               int               `json:"min"`
	OS                spec.OS           `json:"os"`
	Subnets           []string          `json:"subnets"`
}

type Etcd struct {
	Endpoints      []string     `json:"endpoints"`
	InitialCluster string       `json:"initialCluster"`
	Members        []EtcdMember `json:"members"`
}

type EtcdMember struct {
	Hostname string     `json:"hostname"`
	IP       netip.Addr `json:"ip"`
	Name     string     `json:"name"`
	Subnet   string     `json:"subnet"`
	Zone     string     `json:"zone"`
}

type Subnet struct {
	CIDR     netip.Prefix    `json:"cidr"`
	Existing bool            `json:"existing,omitempty"`
	Kind     spec.SubnetKind `json:"kind"`
	Zone     string          `json:"zone"`
}

type Permissions struct {
	ManagedPolicyARNs []string    `json:"managedPolicyARNs,omitempty"`
	Statements        []Statement `json:"statements,omitempty"`
}

type Statement struct {
	Actions    []string    `json:"actions"`
	Conditions []Condition `json:"conditions,omitempty"`
	Deny       bool        `json:"deny,omitempty"`
	Reason     string      `json:"reason"`
	Resources  []string    `json:"resources"`
}

type Condition struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}
