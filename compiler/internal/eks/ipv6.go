package eks

import (
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// The facts here are from "Learn about IPv6 addresses to clusters, pods, and services" in EKS's user guide.

func (c *cluster) isIPv6() bool { return c.plan.Network.IPFamily == spec.IPv6 }

// serviceAddresses returns the service range and the DNS address. With IPv6, EKS chooses them as it makes the cluster.
func (c *cluster) serviceAddresses() (cidr, dns plan.Value) {
	if c.isIPv6() {
		return plan.EKSOutput(plan.EKSServiceRangeOutput), plan.EKSOutput(plan.EKSDNSOutput)
	}
	return plan.Text(c.plan.Network.ServiceCIDR.String()), plan.Text(c.plan.Network.DNSServiceIP.String())
}

// podIdentityAgent returns where pods fetch their credentials. Not every client reads a range in NO_PROXY.
func (c *cluster) podIdentityAgent() []string {
	addresses := []string{"169.254.170.23"}
	if c.isIPv6() {
		addresses = append(addresses, "fd00:ec2::23")
	}
	return addresses
}

// ipv6CNIStatements take the place of the VPC CNI's managed policy, which AWS has only for IPv4.
// Source: aws/amazon-vpc-cni-k8s, docs/iam-policy.md. That lists DescribeSubnets for IPv4 alone, but it only reads.
func (c *cluster) ipv6CNIStatements() []plan.Statement {
	return []plan.Statement{{
		Reason: "The VPC CNI gives pods IPv6 addresses",
		Actions: []string{
			"ec2:AssignIpv6Addresses", "ec2:DescribeInstanceTypes", "ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces", "ec2:DescribeSubnets", "ec2:DescribeTags",
		},
		Resources: []plan.Value{plan.Text("*")},
	}, {
		Reason:    "The VPC CNI tags network interfaces",
		Actions:   []string{"ec2:CreateTags"},
		Resources: []plan.Value{plan.Text("arn:" + c.plan.Partition.Name + ":ec2:" + c.plan.Region + ":*:network-interface/*")},
	}}
}

// checkTakesPrefixes refuses a type whose interfaces cannot be given the prefix that a node's pods share.
func (c *cluster) checkTakesPrefixes(r *role.Role, pool *plan.Pool) {
	for i, name := range pool.InstanceTypes {
		if hardware, known := aws.InstanceTypeOf(name); c.isIPv6() && known && !hardware.Nitro {
			c.report.Errorf(group.InstanceTypeField(r, i), "with IPv6, EKS needs instance types on the Nitro system, and %s is not", name).
				WithNote(network.Field("ipFamily"), "the family is set here")
		}
	}
}
