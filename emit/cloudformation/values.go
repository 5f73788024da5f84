package cloudformation

import (
	"fmt"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
)

// value returns text, or the function that yields it within this stack.
func (s *stack) value(v plan.Value) any {
	if len(v) == 1 {
		return s.part(v[0])
	}
	parts := make(cfn.List, len(v))
	for i, part := range v {
		parts[i] = s.part(part)
	}
	return join(parts...)
}

func join(parts ...any) cfn.Object { return cfn.Object{"Fn::Join": cfn.List{"", parts}} }

func (s *stack) values(values []plan.Value) cfn.List {
	list := make(cfn.List, len(values))
	for i, v := range values {
		list[i] = s.value(v)
	}
	return list
}

func (s *stack) subnetIDs(names []string) cfn.List {
	list := make(cfn.List, len(names))
	for i, name := range names {
		list[i] = s.value(s.plan.Network.Subnet(name).ID)
	}
	return list
}

func (s *stack) part(p plan.Part) any {
	switch p.Kind {
	case plan.KindText:
		return p.Name
	case plan.KindExpression:
		return s.expression(p.Expression)
	case plan.KindExport:
		s.ForeignImports = append(s.ForeignImports, p.Name)
		return cfn.Import(p.Name)
	case plan.KindAccountID:
		return cfn.Ref("AWS::AccountId")
	case plan.KindStackName:
		return cfn.Ref("AWS::StackName")
	case plan.KindStackID:
		return cfn.Ref("AWS::StackId")
	case plan.KindBucket:
		return s.from(plan.AssetsStack, "Bucket", cfn.Ref("Bucket"))
	case plan.KindIssuerBucket:
		return s.from(plan.AssetsStack, "IssuerBucket", cfn.Ref("IssuerBucket"))
	case plan.KindVPC:
		return s.from(plan.NetworkStack, "VPC", cfn.Ref("VPC"))
	case plan.KindSubnet:
		return s.from(plan.NetworkStack, cfn.SubnetOutput(p.Name), cfn.Ref(cfn.SubnetOutput(p.Name)))
	case plan.KindSecurityGroup:
		id := securityGroupID(p.Name)
		return s.from(s.securityGroupHome(p.Name), id, cfn.Ref(id))
	case plan.KindLoadBalancerDNS:
		return s.from(plan.ControlPlaneStack, cfn.LoadBalancerOutput(p.Name), cfn.GetAtt(loadBalancerID(p.Name), "DNSName"))
	case plan.KindTargetGroup:
		return cfn.Ref(s.targetGroupID(p.Name))
	case plan.KindGroupResource:
		return cfn.GroupPrefix(p.Name) + "Group"
	case plan.KindEtcdVolume:
		return cfn.Ref(cfn.GroupPrefix(p.Name) + "Volume")
	case plan.KindServiceAccountRole:
		id := cfn.ServiceAccountRoleOutput(p.Name)
		for _, account := range s.plan.ServiceAccountRoles {
			if account.Name == p.Name && account.Existing != nil {
				return s.value(account.Existing) // An import would keep the role from changing.
			}
		}
		return s.from(plan.ControlPlaneStack, id, cfn.GetAtt(id, "Arn"))
	case plan.KindOutput:
		base, output, _ := strings.Cut(p.Name, ":")
		return s.exported(base, output)
	}
	panic(fmt.Sprintf("no CloudFormation for value kind %d", p.Kind))
}

// from returns local within the stack that makes the thing, and elsewhere an import of that stack's output.
func (s *stack) from(home, output string, local any) any {
	if home == s.Base {
		return local
	}
	s.after(home)
	return cfn.Import(s.stackName(home) + ":" + output)
}

// exported is from for an output that has been declared already.
func (s *stack) exported(home, output string) any {
	if own, declared := s.Template.Outputs[output]; declared || home != s.Base {
		return s.from(home, output, own.Value)
	}
	return cfn.Import(s.Name + ":" + output) // for the template check to refuse
}

// expression copies what the user wrote. An import from one of the cluster's stacks orders this
// stack behind it, and an import from this very stack becomes the exported value.
func (s *stack) expression(e any) any {
	switch e := e.(type) {
	case cfn.Object:
		if v, ok := plan.Placeheld(e); ok {
			return s.value(v)
		}
		if name, ok := e["Fn::ImportValue"].(string); ok && len(e) == 1 {
			stackName, output, _ := strings.Cut(name, ":")
			if i, ours := s.places[stackName]; ours {
				return s.exported(s.stacks[i].Base, output)
			}
		}
		copied := make(cfn.Object, len(e))
		for key, value := range e {
			copied[key] = s.expression(value)
		}
		return copied
	case cfn.List:
		copied := make(cfn.List, len(e))
		for i, value := range e {
			copied[i] = s.expression(value)
		}
		return copied
	}
	return e
}
