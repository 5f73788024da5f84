package aws

import (
	"regexp"
	"slices"
	"strings"
)

// Service is one of AWS's APIs, by the last part of its endpoint's name: "ec2", "ecr.api".
type Service string

// The services that a cluster can call of itself.
const (
	AutoScaling     Service = "autoscaling"
	CloudFormation  Service = "cloudformation"
	CloudWatch      Service = "monitoring"
	CloudWatchLogs  Service = "logs"
	EC2             Service = "ec2"
	ECR             Service = "ecr.api"
	ECRRegistry     Service = "ecr.dkr"
	EFS             Service = "elasticfilesystem"
	EKS             Service = "eks"
	EKSAuth         Service = "eks-auth"
	LoadBalancing   Service = "elasticloadbalancing"
	S3              Service = "s3"
	SessionMessages Service = "ssmmessages"
	SQS             Service = "sqs"
	SSM             Service = "ssm"
	STS             Service = "sts"
)

// Services lists those above, in the order of their names.
func Services() []Service {
	return []Service{AutoScaling, CloudFormation, EC2, ECR, ECRRegistry, EKS, EKSAuth, EFS, LoadBalancing, CloudWatchLogs, CloudWatch, S3, SQS, SSM, SessionMessages, STS}
}

// ImagePull is what pulling an image from ECR calls. The layers are in S3.
func ImagePull() []Service { return []Service{ECR, ECRRegistry, S3} }

const usualEndpointPrefix = "com.amazonaws"

// ownPrefixes holds the services whose endpoints are named after their partition's domain, by region or else by partition.
// Sources: aws/aws-cdk, aws-ec2/lib/vpc-endpoint.ts, and the answers of EC2 that eksctl's tests keep. Neither has China's eks-auth.
var ownPrefixes = map[string][]Service{
	"aws-cn":         {AutoScaling, CloudFormation, EC2, ECR, ECRRegistry, EFS, EKS, EKSAuth, CloudWatch, SQS, STS},
	"aws-eusc":       {ECR, ECRRegistry},
	"aws-iso":        {AutoScaling, EC2, ECR, ECRRegistry, EFS},
	"us-iso-west-1":  {AutoScaling, EC2, ECR, ECRRegistry, EFS, CloudWatch},
	"aws-iso-b":      {ECR, ECRRegistry},
	"us-isob-east-1": {AutoScaling, EC2, ECR, ECRRegistry, EFS},
	"aws-iso-e":      {ECR, ECRRegistry},
	"aws-iso-f":      {ECR, ECRRegistry},
}

// EndpointName returns the name by which EC2 knows the service's interface endpoint. It reports false where that is a guess.
func (s Service) EndpointName(region string) (name string, known bool) {
	partition, prefix := PartitionOf(region), usualEndpointPrefix
	own, listed := ownPrefixes[region]
	if !listed {
		own = ownPrefixes[partition.Name]
	}
	if slices.Contains(own, s) {
		prefix = reversed(partition.DNSSuffix)
	}
	return prefix + "." + region + "." + string(s), own == nil || slices.Contains(Services(), s)
}

// ServiceOfEndpoint is the reverse of EndpointName, for either prefix.
func ServiceOfEndpoint(name, region string) (Service, bool) {
	prefix, service, found := strings.Cut(name, "."+region+".")
	return Service(service), found && (prefix == usualEndpointPrefix || prefix == reversed(PartitionOf(region).DNSSuffix))
}

// HasEndpoint goes by "Access Amazon EKS using AWS PrivateLink" in EKS's user guide.
func (s Service) HasEndpoint(region string) bool {
	return s != EKS || !slices.Contains([]string{"ap-east-2", "ap-southeast-5", "ap-southeast-7", "mx-central-1"}, region)
}

// Host returns the name that clients call one of Services by, or of which they call a subdomain.
func (s Service) Host(region string) string {
	partition := PartitionOf(region)
	domain := partition.DNSSuffix
	if s == EKSAuth { // It has only a dual-stack name.
		domain = partition.DualStackSuffix()
	}
	return reversed(string(s)) + "." + region + "." + domain
}

func reversed(dotted string) string {
	labels := strings.Split(dotted, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

var ecrHost = regexp.MustCompile(`^\d{12}\.dkr\.ecr(-fips)?\.[a-z0-9-]+\.`)

// IsECR reports whether a host is an account's registry.
func IsECR(host string) bool { return ecrHost.MatchString(host) }
