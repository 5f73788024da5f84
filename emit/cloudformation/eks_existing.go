package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
)

// existingCluster gives other stacks what a cluster of kac's would. A fact that the input states is still a
// parameter, with that as its default, so that stating it changes nothing that runs.
func (s *stack) existingCluster() {
	s.Template.Parameters = map[string]cfn.Parameter{}
	for _, fact := range s.plan.EKS.Existing.Facts {
		if fact.Output == "" {
			continue
		}
		s.Template.Parameters[fact.Output] = cfn.Parameter{Type: "String", Default: fact.Value, Description: fact.Description + ": cluster." + fact.Path + " in aws eks describe-cluster"}
		if fact.Output == plan.EKSCertificateOutput {
			s.publishCertificate(cfn.Ref(fact.Output))
		} else {
			s.export(fact.Output, fact.Description, cfn.Ref(fact.Output))
		}
	}
	s.export("ClusterName", "The EKS cluster", s.plan.Name)
	s.export("ARN", "The cluster's ARN", cfn.Object{"Fn::Sub": "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/" + s.plan.Name})
	s.placeOutputs(s.value(s.plan.Network.VPC))
}
