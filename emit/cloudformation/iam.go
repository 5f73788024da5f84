package cloudformation

import (
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
)

func policyDocument(statements ...any) cfn.Object {
	return cfn.Object{"Version": "2012-10-17", "Statement": statements}
}

// serviceTrust lets an AWS service assume a role.
func serviceTrust(service string, moreActions ...string) cfn.Object {
	return policyDocument(cfn.Object{
		"Effect":    "Allow",
		"Principal": cfn.Object{"Service": service},
		"Action":    cfn.Strings(append([]string{"sts:AssumeRole"}, moreActions...)),
	})
}

// webIdentityTrust lets one service account assume a role. The condition's keys hold the issuer's
// host, and a key cannot be a function, so the document is joined as text.
func webIdentityTrust(providerARN, issuerHost any, account plan.ServiceAccountRole) cfn.Object {
	const provider, host = "<provider>", "<host>"
	text, err := plainjson.Compact(policyDocument(cfn.Object{
		"Effect":    "Allow",
		"Principal": cfn.Object{"Federated": provider},
		"Action":    "sts:AssumeRoleWithWebIdentity",
		"Condition": cfn.Object{"StringEquals": cfn.Object{
			host + ":aud": "sts.amazonaws.com",
			host + ":sub": "system:serviceaccount:" + account.Namespace + ":" + account.ServiceAccount,
		}},
	}))
	if err != nil {
		panic(err) // only text goes in
	}
	var parts cfn.List
	for i, piece := range strings.Split(text, host) {
		if i > 0 {
			parts = append(parts, issuerHost)
		}
		if before, after, found := strings.Cut(piece, provider); found {
			parts = append(parts, before, providerARN, after)
		} else {
			parts = append(parts, piece)
		}
	}
	return join(parts...)
}

// role holds its policy inline, so that whatever waits for the role waits for its permissions too.
func (s *stack) role(id string, trust any, policy plan.Policy) *cfn.Resource {
	policy = s.plan.IAM.Complete(policy)
	properties := cfn.Object{"AssumeRolePolicyDocument": trust}
	setIf(properties, "RoleName", policy.RoleName.Text)
	setIf(properties, "Path", policy.Path)
	setList(properties, "ManagedPolicyArns", cfn.Strings(policy.ManagedPolicyARNs))
	setIf(properties, "PermissionsBoundary", policy.PermissionsBoundary)
	if len(policy.Statements) > 0 {
		properties["Policies"] = cfn.List{cfn.Object{"PolicyName": "kac", "PolicyDocument": policyDocument(s.statements(policy.Statements)...)}}
	}
	resource := s.add(id, roleType, properties)
	resource.Statements = policy.Statements
	return resource
}

func (s *stack) statements(statements []plan.Statement) cfn.List {
	var list cfn.List
	taken := map[string]bool{"": true}
	for _, statement := range statements {
		sid := cfn.StatementID(statement.Reason)
		for n := 2; taken[sid]; n++ {
			sid = cfn.StatementID(statement.Reason) + strconv.Itoa(n)
		}
		taken[sid] = true
		object := cfn.Object{"Sid": sid, "Effect": "Allow", "Action": cfn.Strings(statement.Actions), "Resource": s.values(statement.Resources)}
		if statement.Deny {
			object["Effect"] = "Deny"
		}
		if len(statement.Conditions) > 0 {
			object["Condition"] = s.conditions(statement.Conditions)
		}
		list = append(list, object)
	}
	return list
}

func (s *stack) conditions(conditions []plan.Condition) cfn.Object {
	operators := cfn.Object{}
	for _, condition := range conditions {
		keys, ok := operators[condition.Operator].(cfn.Object)
		if !ok {
			keys = cfn.Object{}
			operators[condition.Operator] = keys
		}
		keys[condition.Key] = s.values(condition.Values)
	}
	return operators
}

// instanceProfile returns a launch template's IamInstanceProfile.
func (s *stack) instanceProfile(prefix string, group *plan.Group) cfn.Object {
	if group.IAM.ExistingProfile != nil {
		return cfn.Object{"Arn": s.value(group.IAM.ExistingProfile)}
	}
	var name any = cfn.Ref(prefix + plan.RoleID)
	if group.IAM.ExistingRole != nil {
		name = s.roleName(group.IAM.ExistingRole)
	} else {
		s.role(prefix+plan.RoleID, serviceTrust(s.plan.Partition.EC2Principal()), group.IAM.Policy).At = group.At
	}
	profile := s.add(prefix+"InstanceProfile", profileType, cfn.Object{"Roles": cfn.List{name}})
	setIf(profile.Properties, "Path", s.plan.IAM.Complete(group.IAM.Policy).Path)
	return cfn.Object{"Arn": cfn.GetAtt(prefix+"InstanceProfile", "Arn")}
}

// roleName takes the name from a role's ARN. No function finds the last slash, so an exported ARN must have no path or the cluster's.
func (s *stack) roleName(arn plan.Value) any {
	if text, ok := arn.Literal(); ok {
		return text[strings.LastIndex(text, "/")+1:]
	}
	plain := s.value(arn)
	if path := s.plan.IAM.Complete(plan.Policy{}).Path; path != "" {
		plain = cfn.Object{"Fn::Join": cfn.List{":role/", cfn.Object{"Fn::Split": cfn.List{":role" + path, plain}}}}
	}
	return cfn.Object{"Fn::Select": cfn.List{1, cfn.Object{"Fn::Split": cfn.List{"/", plain}}}}
}

// capabilities returns what the deployer must acknowledge of a template.
func capabilities(t cfn.Template) []string {
	var needed []string
	for _, resource := range t.Resources {
		kind, isIAM := strings.CutPrefix(resource.Type, "AWS::IAM::")
		if isIAM && resource.Properties[kind+"Name"] != nil && kind != "Policy" {
			return []string{"CAPABILITY_NAMED_IAM"}
		}
		if isIAM {
			needed = []string{"CAPABILITY_IAM"}
		}
	}
	return needed
}
