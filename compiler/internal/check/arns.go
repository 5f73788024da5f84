package check

import (
	"path"
	"strings"

	"github.com/kac-project/kac/internal/diag"
)

// LongestRoleName is from "IAM and STS quotas" in IAM's user guide.
const LongestRoleName = 64

// CheckARN refuses an ARN that the cluster could not use: one from another partition or region, or one that names nothing.
func (r *Report) CheckARN(at diag.Path, arn string) {
	fields := strings.SplitN(arn, ":", 6)
	if len(fields) < 5 || fields[0] != "arn" {
		return
	}
	partition, region := fields[1], fields[3]
	switch {
	case partition != r.Partition.Name:
		r.Errorf(at, "the ARN is in the partition %s, and %s is in %s", partition, r.Region, r.Partition.Name).
			WithHint("start it with arn:%s:", r.Partition.Name)
	case region != "" && region != r.Region:
		r.Errorf(at, "the ARN is in %s, and the cluster in %s", region, r.Region).
			WithNote(diag.At("region"), "the region is set here")
	case fields[2] == "iam" && len(fields) == 6:
		r.checkIAMPath(at, fields[4], fields[5])
	}
}

// policyPaths holds the paths of the managed policies of AWS that clusters often use. Source: moto, iam/aws_managed_policies.py.
var policyPaths = map[string]string{
	"AmazonEBSCSIDriverPolicy": "/service-role/", "AmazonEFSCSIDriverPolicy": "/service-role/", "AmazonEC2RoleforSSM": "/service-role/",
	"AmazonEC2ContainerRegistryPullOnly": "/", "AmazonEC2ContainerRegistryReadOnly": "/", "AmazonEKSWorkerNodePolicy": "/",
	"AmazonEKS_CNI_Policy": "/", "AmazonSSMManagedInstanceCore": "/", "CloudWatchAgentServerPolicy": "/",
}

// checkIAMPath finds ARNs whose path is missing or wrong. People cut it out for aws-auth, but IAM finds nothing without it.
// Sources: "IAM identifiers", "IAM and STS quotas" and "Using service-linked roles" in IAM's user guide, and
// terraform-aws-modules/terraform-aws-eks#2969 for what EKS answers.
func (r *Report) checkIAMPath(at diag.Path, account, resource string) {
	const identityCenter = "/aws-reserved/sso.amazonaws.com/"
	kind, rest, named := strings.Cut(resource, "/")
	folder, name := path.Split("/" + rest)
	switch {
	case !named:
	case name == "":
		r.Errorf(at, "the ARN ends in a path, and has no name")
	case kind == "role" && len(name) > LongestRoleName:
		r.Errorf(at, "a role's name has at most %d characters, and this has %d", LongestRoleName, len(name))
	case kind == "role" && strings.HasPrefix(name, "AWSReservedSSO_") && !strings.HasPrefix(folder, identityCenter):
		r.Errorf(at, "%s is a role of Identity Center, and its ARN has a path that starts with %s", name, identityCenter).
			WithHint("aws iam get-role --role-name %s shows the whole ARN", name)
	case kind == "role" && strings.HasPrefix(name, "AWSServiceRoleFor") && folder == "/":
		r.Errorf(at, "%s is a service-linked role, which only its service can use", name)
	case kind != "policy" || account != "aws":
	case strings.HasPrefix(folder, "/aws-service-role/"):
		r.Errorf(at, "%s is for a service-linked role, and IAM attaches it to no other", name)
	case policyPaths[name] != "" && policyPaths[name] != folder:
		r.Errorf(at, "AWS's policy %s has the path %s, not %s", name, policyPaths[name], folder).
			WithHint("write %q", r.Partition.ManagedPolicy(policyPaths[name][1:]+name))
	}
}

// CheckOwnARN is CheckARN for what must be in the cluster's own account. Without `account`, two such ARNs still cannot differ.
//
//   - IAM passes no role to a service across accounts: "Granting a user permissions to pass a role" in IAM's user guide.
//     EKS is passed an add-on's role too, whichever way its pods get it: hashicorp/terraform-provider-aws#30645.
//   - IAM attaches no other account's policy: "Managed policies and inline policies".
//   - A group registers only with its own account's target groups: Auto Scaling's prerequisites for Elastic Load Balancing.
//
// KMS keys, the principals of EKS's standard access entries and the resources of statements may be in any account.
func (r *Report) CheckOwnARN(at diag.Path, arn string) {
	r.CheckARN(at, arn)
	r.CheckOwnAccount(at, arn)
}

// CheckOwnAccount is the part of CheckOwnARN that CheckARN lacks.
func (r *Report) CheckOwnAccount(at diag.Path, arn string) {
	switch fields := strings.Split(arn, ":"); {
	case len(fields) < 6 || fields[0] != "arn" || fields[4] == "aws" || fields[4] == r.account:
	case r.accountAt == nil:
		r.account, r.accountAt = fields[4], at
	case r.accountAt[0] == "account":
		r.Errorf(at, "this is in the account %s, and AWS takes it only from the cluster's own, %s", fields[4], r.account).
			WithNote(r.accountAt, "the account is set here")
	default:
		r.Errorf(at, "this is in the account %s and another in %s, but both must be in the cluster's own", fields[4], r.account).
			WithNote(r.accountAt, "the other is here")
	}
}
