package cfn

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/kac-project/kac/internal/aws"
)

// ID turns a name into the end of a logical ID.
func ID(name string) string { return aws.LogicalID(name) }

// LoadBalancerOutput names the control-plane stack's output that holds a load balancer's DNS name.
func LoadBalancerOutput(name string) string { return ID(name) + "DNSName" }

// SettingOutput names the control-plane stack's output that holds a setting of the existing hosts.
func SettingOutput(name string) string {
	return "HostSetting" + ID(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
}

// StackName names a cluster's stack by its template's base name.
func StackName(cluster, base string) string { return cluster + "-" + base }

// DescriptionSuffix ends the description of each of a cluster's stacks. deploy.sh knows the stacks
// of removed pools by it, so it never changes.
func DescriptionSuffix(cluster string) string {
	return " of the Kubernetes cluster " + cluster + ", written by kac"
}

// SubnetOutput names a subnet, and the network stack's output with its ID.
func SubnetOutput(name string) string { return "Subnet" + ID(name) }

// ServiceAccountRoleOutput names a service account's role, and the control-plane stack's output with its ARN.
func ServiceAccountRoleOutput(name string) string { return "ServiceAccountRole" + ID(name) }

// DesiredSizePrefix starts the name of each DesiredSizeParameter.
const DesiredSizePrefix = "DesiredSizeFrom"

// DesiredSizeParameter names the parameter that holds the size of a managed node group with these limits.
func DesiredSizeParameter(least, most int) string {
	return fmt.Sprintf("%s%dTo%d", DesiredSizePrefix, least, most)
}

// GroupPrefix starts the logical IDs of a role's resources. A pool has its stack to itself, and needs none.
func GroupPrefix(role string) string {
	if index, ok := strings.CutPrefix(role, "etcd-"); ok {
		return "Etcd" + index
	}
	if role == "controllers" {
		return "Controller"
	}
	return ""
}

// KeyedID names a resource after what EKS knows it by, and not after its entry in the user's file.
// Under a new ID CloudFormation would create it before deleting it, and EKS would refuse the second.
func KeyedID(kind, key string) string {
	digest := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s%sX%x", kind, StatementID(key[strings.LastIndexAny(key, "/:")+1:]), digest[:4])
}

// AccessEntryID is the logical ID of a principal's entry in the control plane's stack.
func AccessEntryID(principal string) string { return KeyedID("AccessEntry", principal) }

// StatementID spells a reason in the ASCII letters and digits that a Sid may hold.
func StatementID(reason string) string {
	var id strings.Builder
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(reason, "'", ""), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit)
	}) {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return id.String()
}

// EKSAddonID is the logical ID of one of EKS's add-ons.
func EKSAddonID(name string) string { return "Addon" + ID(name) }
