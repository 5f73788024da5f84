package compiler

import (
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// pluginHooks is what all plugins and add-ons ask for, merged.
type pluginHooks struct {
	Roles           map[role.Kind]spec.Machine
	Components      spec.Components // with the user's own
	Firewall        []nodeRule
	ServiceAccounts map[string]serviceAccount
	GroupTags       map[string]map[string]string // by pool
}

// nodeRule opens a port from one kind of machine to another.
type nodeRule struct {
	From, To         role.Kind
	Protocol         string
	FromPort, ToPort int
	Reason           string
}

// Places lists the plugins' fields that a kind of role inherits from.
func (h *pluginHooks) Places(kind role.Kind) []diag.Path { return nil }

// KubernetesPlaces lists the plugins' `kubernetes` fields.
func (h *pluginHooks) KubernetesPlaces() []diag.Path { return nil }

func (c *compilation) evaluatePlugins() {
	c.plugins.Components = c.spec.Kubernetes.Components
}
