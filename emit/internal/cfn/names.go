package cfn

import (
	"fmt"
	"strings"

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
