// Package manifest defines manifest.json: all that a pipeline needs to deploy a bundle.
// Fields are in the order of their JSON names, so that the file comes out sorted.
package manifest

import (
	"net/netip"

	"github.com/kac-project/kac/internal/spec"
)

// Name is the file's name in a bundle.
const Name = "manifest.json"

// FormatVersion is the version of the bundle's layout.
const FormatVersion = 1

type Manifest struct {
	// Account is the only AWS account that the bundle may be deployed to, if the cluster names one.
	Account string `json:"account,omitempty"`
	// AddonSet is nil in the bundles of a kac that removed no add-ons.
	AddonSet *AddonSet `json:"addonSet,omitempty"`
	// Addons are what the pipeline applies to an EKS cluster, in order. In a self-managed cluster the controllers apply them.
	Addons  []Addon  `json:"addons,omitempty"`
	Assets  []Object `json:"assets"`
	Bucket  Value    `json:"bucket"`
	Cluster string   `json:"cluster"`
	// Credentials are files in the folder CredentialsPath. A relative path starts at the bundle's folder.
	Credentials     []Object `json:"credentials"`
	CredentialsPath string   `json:"credentialsPath,omitempty"`
	// DataTypes are the types of resource for which a stack gets termination protection.
	DataTypes []string `json:"dataTypes"`
	// DestructiveCodes are all the codes that can be acknowledged, also those without a guard.
	DestructiveCodes []string          `json:"destructiveCodes"`
	DNSSuffix        string            `json:"dnsSuffix"`
	EKS              *EKS              `json:"eks,omitempty"`
	Files            map[string]string `json:"files"` // each file's SHA-256, by its path
	FleetKey         string            `json:"fleetKey,omitempty"`
	FormatVersion    int               `json:"formatVersion"`
	Guards           []Guard           `json:"guards"`
	Hosts            []Host            `json:"hosts,omitempty"`
	Images           []Image           `json:"images,omitempty"`
	Issuer           *Issuer           `json:"issuer,omitempty"`
	KMSKeyARN        string            `json:"kmsKeyARN,omitempty"`
	Prerequisites    []Prerequisite    `json:"prerequisites,omitempty"`
	Region           string            `json:"region"`
	Rotation         *Rotation         `json:"rotation,omitempty"`
	// StackDescriptionSuffix ends each stack's description, so that a pipeline can find stacks that have left the bundle.
	StackDescriptionSuffix string  `json:"stackDescriptionSuffix"`
	Stacks                 []Stack `json:"stacks"` // in deploy order
}

type Stack struct {
	Capabilities          []string             `json:"capabilities"`
	DependsOn             []string             `json:"dependsOn"`
	DesiredSize           *DesiredSize         `json:"desiredSize,omitempty"`
	Founding              *Founding            `json:"founding,omitempty"`
	Name                  string               `json:"name"`
	Parameters            map[string]Parameter `json:"parameters"`
	Policy                spec.Document        `json:"policy"`
	Tags                  map[string]string    `json:"tags"`
	Template              string               `json:"template"`
	TerminationProtection bool                 `json:"terminationProtection,omitempty"`
}

// Parameter is a stack's parameter for an image ID. The pipeline looks the ID up once: in Parameter Store,
// or with the jq filter Query in the document at URL.
type Parameter struct {
	Architecture spec.Architecture `json:"architecture"`
	OS           spec.OS           `json:"os"`
	Query        string            `json:"query,omitempty"`
	SSMParameter string            `json:"ssmParameter,omitempty"`
	URL          string            `json:"url,omitempty"`
}

// Object is a file and its key in the bucket.
type Object struct {
	File string `json:"file"`
	Key  string `json:"key"`
}

// Value is either fixed text, or the output of a stack, which the pipeline reads once that stack is deployed.
type Value struct {
	Output string `json:"output,omitempty"`
	Stack  string `json:"stack,omitempty"`
	Value  string `json:"value,omitempty"`
}

// Issuer is the bucket where the pipeline publishes the keys of service account tokens.
// The issuer's URL is https://<bucket>.<domain>.
type Issuer struct {
	Bucket Value  `json:"bucket"`
	Domain string `json:"domain"`
}

// EKS is how the pipeline reaches an EKS cluster's API, and the service accounts that it makes there.
type EKS struct {
	CertificateAuthority Value            `json:"certificateAuthority"`
	Endpoint             Value            `json:"endpoint"`
	Existing             *Existing        `json:"existing,omitempty"`
	Proxy                *Proxy           `json:"proxy,omitempty"`
	ServiceAccounts      []ServiceAccount `json:"serviceAccounts,omitempty"`
}

// Proxy is what the pipeline sets in the environment of EKS's own workloads, which no stack can.
type Proxy struct {
	// NeededBy names the stacks of the pools whose aws-node has no way to EC2 but the proxy, as far as kac knows.
	NeededBy  []string          `json:"neededBy,omitempty"`
	Variables map[string]string `json:"variables"`
	Workloads []Workload        `json:"workloads"`
}

// Workload is an object in kube-system, as kubectl names it, and the stack after which it is there.
type Workload struct {
	Object string `json:"object"`
	Stack  string `json:"stack"`
}

// ServiceAccount is one that the pipeline annotates with its IAM role. Accounts that use Pod Identity need no annotation.
type ServiceAccount struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	RoleARN   Value  `json:"roleARN"`
}

// AddonSet is all of the folder addons/. The hash of its list names the set.
type AddonSet struct {
	Applier string `json:"applier"`
	List    string `json:"list"`
	// Parameter holds the current set's hash in Parameter Store, if controllers in a stack apply it.
	Parameter string `json:"parameter,omitempty"`
	// ResultKey is where the bucket says how the applying went. Existing hosts write nothing there.
	ResultKey string `json:"resultKey,omitempty"`
	// Values are the stack values, by the names that stand for them in the files.
	Values map[string]Value `json:"values"`
}

// Addon is a Kubernetes manifest, or the values of a Helm release.
type Addon struct {
	File    string   `json:"file"`
	Release *Release `json:"release,omitempty"`
}

type Release struct {
	Chart      string `json:"chart"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	OnlyCRDs   bool   `json:"onlyCRDs,omitempty"`
	Repository string `json:"repository,omitempty"`
	Version    string `json:"version"`
}

// Host is a machine that exists already, and all that the pipeline must bring to it.
type Host struct {
	Configs        []string         `json:"configs"` // merged in this order
	ControlPlane   bool             `json:"controlPlane"`
	Credentials    []string         `json:"credentials"`
	Group          string           `json:"group,omitempty"`
	Hostname       string           `json:"hostname,omitempty"`
	Name           string           `json:"name"`
	OS             spec.OS          `json:"os"`
	PrivateAddress netip.Addr       `json:"privateAddress"`
	PublicAddress  string           `json:"publicAddress,omitempty"`
	RotationFiles  []string         `json:"rotationFiles"`
	Settings       map[string]Value `json:"settings"`
	SSH            spec.HostAccess  `json:"ssh,omitzero"`
	SSHHostKey     string           `json:"sshHostKey,omitempty"`
	TokenGroup     string           `json:"tokenGroup,omitempty"` // of the short-lived token that it joins with
}
