// Package aws holds facts about AWS that more than one stage needs.
package aws

import "strings"

// Partition is a set of regions with its own ARNs and domain.
// Source: aws/aws-sdk-go-v2, internal/endpoints/awsrulesfn/partitions.json.
type Partition struct {
	Name      string
	DNSSuffix string
}

// PartitionOf returns the partition of a region.
func PartitionOf(region string) Partition {
	for _, known := range []struct {
		prefix string
		Partition
	}{
		{"cn-", Partition{"aws-cn", "amazonaws.com.cn"}},
		{"us-gov-", Partition{"aws-us-gov", "amazonaws.com"}},
		{"eusc-", Partition{"aws-eusc", "amazonaws.eu"}},
		{"us-iso-", Partition{"aws-iso", "c2s.ic.gov"}},
		{"us-isob-", Partition{"aws-iso-b", "sc2s.sgov.gov"}},
		{"eu-isoe-", Partition{"aws-iso-e", "cloud.adc-e.uk"}},
		{"us-isof-", Partition{"aws-iso-f", "csp.hci.ic.gov"}},
	} {
		if strings.HasPrefix(region, known.prefix) {
			return known.Partition
		}
	}
	return Partition{"aws", "amazonaws.com"}
}

// DualStackSuffix ends the names that have IPv6 addresses too.
func (p Partition) DualStackSuffix() string {
	return map[string]string{
		"aws": "api.aws", "aws-us-gov": "api.aws", "aws-cn": "api.amazonwebservices.com.cn", "aws-eusc": "api.amazonwebservices.eu",
		"aws-iso": "api.aws.ic.gov", "aws-iso-b": "api.aws.scloud", "aws-iso-e": "api.cloud-aws.adc-e.uk", "aws-iso-f": "api.aws.hci.ic.gov",
	}[p.Name]
}

// ManagedPolicy returns the ARN of one of AWS's own policies.
func (p Partition) ManagedPolicy(name string) string {
	return "arn:" + p.Name + ":iam::aws:policy/" + name
}

// EC2Principal is the service that assumes machines' roles.
func (p Partition) EC2Principal() string {
	if p.Name == "aws-eusc" {
		return "ec2.amazonaws.com"
	}
	return "ec2." + p.DNSSuffix
}
