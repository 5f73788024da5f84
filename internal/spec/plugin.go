package spec

import (
	"net/netip"

	"github.com/kac-project/kac/internal/diag"
)

// Computed is what a plugin can read under `computed`. Nothing in it depends on the pools: plugins
// add to the controllers' config, and a pool edit must not replace controllers.
type Computed struct {
	Name             string                    `json:"name"`
	Region           string                    `json:"region"`
	Partition        string                    `json:"partition"`
	DNSSuffix        string                    `json:"dnsSuffix"`
	Version          Version                   `json:"version"`
	Minor            int                       `json:"minor"`
	EKS              bool                      `json:"eks"`
	AutoMode         bool                      `json:"autoMode"`
	HasPools         bool                      `json:"hasPools"`
	ExistingHosts    bool                      `json:"existingHosts"`
	VerifiedKubelets bool                      `json:"verifiedKubelets"`
	ExistingVPC      bool                      `json:"existingVPC"`
	KMSKeyARN        string                    `json:"kmsKeyARN"`
	ProxyEnv         map[string]string         `json:"proxyEnv"`
	Tags             map[string]string         `json:"tags"`
	Bucket           Expression                `json:"bucket"`
	VPCID            Expression                `json:"vpcID,omitempty"` // nil if the cluster has none
	VPCCIDR          netip.Prefix              `json:"vpcCIDR"`
	IPFamily         IPFamily                  `json:"ipFamily"`
	PodIPv6CIDR      netip.Prefix              `json:"podIPv6CIDR"`
	ServiceIPv6CIDR  netip.Prefix              `json:"serviceIPv6CIDR"`
	PodCIDR          netip.Prefix              `json:"podCIDR"`
	NodePrefixLength int                       `json:"nodePrefixLength"`
	ServiceCIDR      netip.Prefix              `json:"serviceCIDR"`
	DNSServiceIP     netip.Addr                `json:"dnsServiceIP"`
	Subnets          map[string]ComputedSubnet `json:"subnets"`
	SecurityGroupIDs map[string]Expression     `json:"securityGroupIDs"`
	EtcdEndpoints    []string                  `json:"etcdEndpoints"`

	// Briefings are for the built-in add-ons alone, by their names.
	Briefings map[string]Briefing `json:"-"`
}

type ComputedSubnet struct {
	ID   Expression   `json:"id"`
	Zone string       `json:"zone"`
	CIDR netip.Prefix `json:"cidr"`
	Kind SubnetKind   `json:"kind"`
}

// ComputedPool is what a plugin's `stacks.pools` can read under `pool`.
type ComputedPool struct {
	Name          string            `json:"name"`
	Min           int               `json:"min"`
	Max           int               `json:"max"`
	Spot          bool              `json:"spot"`
	Managed       bool              `json:"managed"`
	Drains        bool              `json:"drains"`
	RootVolumeGiB int               `json:"rootVolumeGiB"`
	Labels        map[string]string `json:"labels"`
	Taints        []Taint           `json:"taints"`
}

// Plugin is a user's plugin or a built-in add-on, evaluated.
type Plugin struct {
	Errors          map[string]string         `json:"errors"`
	Roles           map[string]PluginRole     `json:"roles"`
	Kubernetes      Components                `json:"kubernetes"`
	Stacks          map[string]StackHooks     `json:"stacks"` // all but "pools" and "byPool"
	Firewall        map[string]NodeRule       `json:"firewall"`
	ServiceAccounts map[string]ServiceAccount `json:"serviceAccounts"`
	Manifests       map[string]Manifest       `json:"manifests"`
	HelmReleases    map[string]HelmRelease    `json:"helmReleases"`

	Name string    `json:"-"`
	At   diag.Path `json:"-"` // plugins.<name> or addons.<name>
	// ForPool evaluates `stacks.pools` or `stacks.byPool`. It is nil if the plugin has neither.
	ForPool func(ComputedPool) (PoolHooks, diag.List) `json:"-"`
}

type PluginRole struct {
	NodeContent
	IAM Permissions `json:"iam"`
}

type StackHooks struct {
	Resources map[string]Resource `json:"resources"`
	Outputs   map[string]Output   `json:"outputs"`
	Tags      map[string]string   `json:"tags"`
}

type PoolHooks struct {
	StackHooks
	GroupTags map[string]string `json:"groupTags"`
	At        diag.Path         `json:"-"` // the plugin's stacks.pools, or the pool's entry in its stacks.byPool
}

// Resource is spelled as in CloudFormation.
type Resource struct {
	Type                string   `json:"Type"`
	Properties          Document `json:"Properties"`
	DependsOn           []string `json:"DependsOn"`
	DeletionPolicy      string   `json:"DeletionPolicy"`
	UpdateReplacePolicy string   `json:"UpdateReplacePolicy"`
	CreationPolicy      Document `json:"CreationPolicy"`
	UpdatePolicy        Document `json:"UpdatePolicy"`
	Metadata            Document `json:"Metadata"`
}

type Output struct {
	Value       Expression `json:"value"`
	Description string     `json:"description"`
	Export      bool       `json:"export"`
}

type NodeRule struct {
	From     []string `json:"from"`
	To       []string `json:"to"`
	Protocol string   `json:"protocol"`
	Port     int      `json:"port"`
	ToPort   int      `json:"toPort"`
}

// Manifest has objects or YAML.
type Manifest struct {
	Objects []Document `json:"objects"`
	YAML    *File      `json:"yaml"`
	Order   int        `json:"order"`
	Keep    bool       `json:"keep"`
}

type HelmRelease struct {
	Namespace  string   `json:"namespace"`
	Repository string   `json:"repository"`
	Chart      string   `json:"chart"`
	Version    string   `json:"version"`
	Values     Document `json:"values"`
	Order      int      `json:"order"`
	Keep       bool     `json:"keep"`
	OnlyCRDs   bool     `json:"onlyCRDs"`
}
