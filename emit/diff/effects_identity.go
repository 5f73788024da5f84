package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
)

// judgeIdentity finds the people, pods and machines that lose who they are.
func (c *comparison) judgeIdentity(e edit, before, after object) {
	if e.Type == "AWS::EKS::AccessEntry" {
		c.judgeNodeEntry(e, before, after)
	}
	if before == nil {
		return
	}
	switch e.Type {
	case "AWS::EKS::IdentityProviderConfig":
		if after == nil || e.Action == replaced { // The old one is deleted first.
			c.find(hazard.LoginChanged, e.summary())
		}
	case "AWS::EKS::PodIdentityAssociation":
		if after == nil || slices.ContainsFunc(e.Changes, touchesAny("RoleArn", "TargetRoleArn", "DisableSessionTags")) {
			c.find(hazard.PodRoleChanged, fmt.Sprintf("%s/%s", before["Namespace"], before["ServiceAccount"]))
		}
	case "AWS::IAM::OIDCProvider":
		if after == nil && c.new.manifest.EKS != nil {
			c.find(hazard.PodRoleChanged, e.summary()+", which roles outside the bundle may trust")
		}
	case "AWS::EKS::Addon":
		if after != nil && (before["ServiceAccountRoleArn"] != nil || before["PodIdentityAssociations"] != nil) &&
			(touched(e.Changes, "ServiceAccountRoleArn") || touched(e.Changes, "PodIdentityAssociations")) {
			c.find(hazard.PodRoleChanged, "the add-on "+textAt(before, "AddonName"))
		}
	case "AWS::IAM::InstanceProfile":
		// From AddRoleToInstanceProfile in IAM's API reference: only a new start or association forces the change.
		if e.Action == updated && touched(e.Changes, "Roles") {
			c.find(hazard.RoleSwapped, e.summary())
		}
	case "AWS::IAM::Role":
		c.judgeRole(e, before, after)
	}
}

func (c *comparison) judgeRole(e edit, before, after object) {
	if e.Action == replaced {
		c.find(hazard.RoleReplaced, e.summary())
	}
	// The role of an EKS add-on that goes is judged with its add-on.
	ofAccount, ofAddon := strings.HasPrefix(e.ID, "ServiceAccountRole"), strings.HasPrefix(e.ID, "RoleOfAddon")
	if ofAccount && after == nil || (ofAccount || ofAddon) && (e.Action == replaced || touched(e.Changes, "AssumeRolePolicyDocument")) {
		c.find(hazard.PodRoleChanged, e.name+" is "+string(e.Action))
	}
	// Without a key of the cluster's, such a role may use any. etcd's own volumes are replaced, which has its own finding.
	was, is := c.old.manifest.KMSKeyARN, c.new.manifest.KMSKeyARN
	if is != "" && is != was && after != nil && !strings.HasPrefix(e.ID, "Etcd") && strings.Contains(show(before["Policies"]), `"kms:CreateGrant"`) && touched(e.Changes, "Policies") {
		c.find(hazard.VolumeKeyChanged, fmt.Sprintf("%s: %s -> %s", e.name, cmp.Or(was, "the account's default"), is))
	}
}

// judgeNodeEntry finds an entry of the bundle's for a managed group's role. EKS makes that entry unless there is one, and never
// deletes it (aws/containers-roadmap#2425 and #2631), and a principal can have only one.
func (c *comparison) judgeNodeEntry(e edit, before, after object) {
	switch {
	case before == nil && c.before.has(nodeGroupType, "NodeRole", after["PrincipalArn"]):
		c.find(hazard.AccessEntryClash, e.name+": EKS has made one for "+show(after["PrincipalArn"]))
	case after == nil && c.after.has(nodeGroupType, "NodeRole", before["PrincipalArn"]):
		c.find(hazard.AccessEntryClash, e.name+" is deleted, and managed nodes need it for "+show(before["PrincipalArn"]))
	}
}
