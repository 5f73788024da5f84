package guard

import (
	"cmp"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
)

// facts is where a template keeps what its resources do not show. Deployed stacks are read by these names, so they never change.
const facts = "Metadata.kac."

// kacsOwn stands for a bucket or a role that kac makes, whose name only a deployment knows.
const kacsOwn = "kac's own"

// Record writes into the templates what their machines' configs hold. CloudFormation ignores an update of Metadata alone,
// so a fact stands only in a stack whose machines it replaces. It is then deployed, and rolled back, along with them.
func Record(p *plan.Plan, stacks []*cfn.Stack) {
	for _, s := range stacks {
		var recorded cfn.Object
		switch {
		case s.Base == plan.EtcdStack:
			bucket, _ := p.Bucket.Literal()
			recorded = cfn.Object{"bucket": cmp.Or(bucket, kacsOwn), "etcdCount": len(p.Etcd.Members), "etcdVersion": string(p.Etcd.Version)}
		case s.Base == plan.ControlPlaneStack && p.Controllers != nil:
			recorded = controllerFacts(p)
		case s.Base == plan.ControlPlaneStack && p.Karpenter != nil: // Another role changes the controller's policy too.
			recorded = cfn.Object{karpenterRoleFact: existingRole(p.Karpenter.IAM.ExistingRole)}
		default:
			continue
		}
		if s.Template.Metadata == nil {
			s.Template.Metadata = cfn.Object{}
		}
		s.Template.Metadata["kac"] = recorded
	}
}

func controllerFacts(p *plan.Plan) cfn.Object {
	addresses := cfn.Object{}
	for _, member := range p.Etcd.Members {
		addresses[member.Name] = member.IP.String()
	}
	recorded := cfn.Object{
		"cni":               p.Network.CNI,
		"dnsServiceIP":      p.Network.DNSServiceIP.String(),
		"etcdAddresses":     addresses,
		"etcdCount":         len(p.Etcd.Members),
		"kubernetesVersion": string(p.Version),
		"podCIDR":           p.Network.PodRanges(),
		"serviceCIDR":       p.Network.ServiceRanges(),
	}
	if p.Issuer != nil {
		if host, known := p.Issuer.Host.Literal(); known {
			recorded["issuer"] = "https://" + host
		} else {
			recorded["issuerBucket"] = kacsOwn
		}
	}
	return recorded
}

// existingRole spells a role as the input does.
func existingRole(role plan.Value) string {
	if role == nil {
		return kacsOwn
	} else if arn, written := role.Literal(); written {
		return arn
	}
	return "export:" + role[0].Name
}
