// Package spec holds a cluster as the user described it, after the schema has checked and defaulted it.
// The fields are documented in schema/*.cue. A nil or zero field was left out, so a field whose zero
// value means something is a pointer.
package spec

import "github.com/kac-project/kac/internal/diag"

// Cluster is schema's #Cluster.
type Cluster struct {
	Name            string                    `json:"name"`
	Region          string                    `json:"region"`
	Account         string                    `json:"account"`
	Tags            map[string]string         `json:"tags"`
	IAM             ClusterIAM                `json:"iam"`
	KMSKeyARN       string                    `json:"kmsKeyARN"`
	Assets          Assets                    `json:"assets"`
	Credentials     Credentials               `json:"credentials"`
	Images          map[string]ImagePin       `json:"images"`
	Kubernetes      Kubernetes                `json:"kubernetes"`
	Network         Network                   `json:"network"`
	APIEndpoints    map[string]APIEndpoint    `json:"apiEndpoints"`
	Downloads       Downloads                 `json:"downloads"`
	Proxy           *Proxy                    `json:"proxy"`
	TrustedCAs      string                    `json:"trustedCAs"`
	Logins          []string                  `json:"logins"`
	Machines        Machine                   `json:"machines"`
	Etcd            Etcd                      `json:"etcd"`
	Controllers     Controllers               `json:"controllers"`
	NodePools       map[string]NodePool       `json:"nodePools"`
	StaticWorkers   map[string]StaticWorkers  `json:"staticWorkers"`
	ServiceAccounts map[string]ServiceAccount `json:"serviceAccounts"`
	Addons          Addons                    `json:"addons"`
	PurgeAddons     []string                  `json:"purgeAddons"`
	Overrides       Overrides                 `json:"overrides"`
	EKS             *EKS                      `json:"eks"`

	// FleetKey is the cluster's key under `clusters`, and so its folder; empty outside a fleet.
	FleetKey string `json:"-"`
	Input    Input  `json:"-"`
}

// Input answers what only the user's files can.
type Input interface {
	// Given reports whether the user (or, below a Plugin's At, that plugin) wrote the field,
	// as opposed to a default. It is cheap.
	Given(diag.Path) bool

	// Plugins evaluates the user's plugins and the built-in add-ons that are on, with what
	// the compiler has worked out. They come in name order.
	Plugins(Computed) ([]Plugin, diag.List)

	// Data returns the input with its defaults, and with its plugins and add-ons as they were last evaluated. It is read-only.
	Data() Document

	// Size is that of the input after expansion, with the plugins that have been evaluated, in bytes as package limit counts them.
	Size() int

	// Hold holds the user's own constraints against the values that the compiler has used. It calls resolve only if there
	// are constraints. If they give further fields a value, it returns the cluster to compile instead.
	Hold(resolve func() *Resolved) (*Cluster, diag.List)
}

// Overrides holds JSON merge patches, by a stack's base name and a resource's logical ID.
type Overrides map[string]map[string]Document

type Assets struct {
	Bucket string `json:"bucket"`
}

type Credentials struct {
	Path                    string `json:"path"`
	CAValidityDays          int    `json:"caValidityDays"`
	CertificateValidityDays int    `json:"certificateValidityDays"`
}
