package plan

import (
	"path"
	"slices"

	"github.com/kac-project/kac/internal/aws"
)

// Client is something in the VPC that reaches out of it: a group of machines, or some pods.
type Client struct {
	Name     string
	Services []aws.Service
	// Subnets is nil for pods, which may be on any node.
	Subnets []string
	// Node says that it runs pods, and Mirrored for which registries it has a mirror.
	Node     bool
	Mirrored []string
	// Namespaces are the patterns of those that a Fargate profile takes whole. It is nil for any other node.
	Namespaces []string
	// RunByAWS says that the cluster's proxy and mirrors do not reach it.
	RunByAWS bool
}

// TakesNamespace reports whether one of Fargate's patterns matches. A malformed one matches nothing.
func TakesNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, namespace)
		return matches
	})
}

// PrivateLink is the VPC's interface endpoints.
type PrivateLink struct {
	Endpoints []InterfaceEndpoint // in the order of their services
	Subnets   []string
	Firewall  SecurityGroup
}

type InterfaceEndpoint struct {
	Service aws.Service
	Name    string   // as EC2 knows it
	Clients []string // none if it is there only because the user has named it
}
