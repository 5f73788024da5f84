package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

func (s *stack) accessEntry(id string, principal any, entry plan.AccessEntry) {
	properties := cfn.Object{"ClusterName": s.clusterName(), "PrincipalArn": principal, "Type": "STANDARD"}
	if entry.Node {
		properties["Type"] = "EC2_LINUX"
	}
	setIf(properties, "Username", entry.Username)
	setList(properties, "KubernetesGroups", cfn.Strings(entry.Groups))
	var policies cfn.List
	for _, policy := range entry.Policies {
		scope := cfn.Object{"Type": "cluster"}
		if len(policy.Namespaces) > 0 {
			scope = cfn.Object{"Type": "namespace", "Namespaces": cfn.Strings(policy.Namespaces)}
		}
		policies = append(policies, cfn.Object{"PolicyArn": policy.ARN, "AccessScope": scope})
	}
	setList(properties, "AccessPolicies", policies)
	s.add(id, "AWS::EKS::AccessEntry", properties).At = entry.At
}

// identityProvider comes last, because the cluster takes no other change while it is updated for this.
func (s *stack) identityProvider(after []string) {
	login := s.plan.OIDC
	if login == nil {
		return
	}
	oidc := cfn.Object{"IssuerUrl": login.IssuerURL, "ClientId": login.ClientID}
	setIf(oidc, "UsernameClaim", login.UsernameClaim)
	setIf(oidc, "UsernamePrefix", login.UsernamePrefix)
	setIf(oidc, "GroupsClaim", login.GroupsClaim)
	setIf(oidc, "GroupsPrefix", login.GroupsPrefix)
	resource := s.add("IdentityProvider", "AWS::EKS::IdentityProviderConfig", cfn.Object{"ClusterName": s.clusterName(), "Type": "oidc", "Oidc": oidc})
	resource.At, resource.DependsOn = diag.At("kubernetes", "oidc"), after
}

func (s *stack) eksServiceAccounts() {
	if s.plan.EKS.OIDCProvider {
		s.add("OIDCProvider", "AWS::IAM::OIDCProvider", cfn.Object{"Url": s.issuerURL(), "ClientIdList": cfn.List{"sts.amazonaws.com"}})
		s.export("OIDCProvider", "The cluster's token issuer as IAM knows it", cfn.Ref("OIDCProvider"))
	}
	for _, account := range s.plan.ServiceAccountRoles {
		s.serviceAccountRole(account, s.podTrust(account))
	}
	for _, account := range s.plan.EKS.PodIdentities {
		s.podIdentity(account)
	}
}

func (s *stack) podIdentity(account plan.ServiceAccountRole) {
	name := account.Namespace + "/" + account.ServiceAccount
	id := cfn.KeyedID("PodIdentity", name)
	properties := cfn.Object{
		"ClusterName":    s.clusterName(),
		"Namespace":      account.Namespace,
		"ServiceAccount": account.ServiceAccount,
		"RoleArn":        s.value(plan.Ref(plan.KindServiceAccountRole, account.Name)),
	}
	setIf(properties, "DisableSessionTags", account.NoSessionTags)
	if account.TargetRole != nil {
		properties["TargetRoleArn"] = s.value(account.TargetRole)
		s.output("ExternalID"+cfn.ID(account.Name), "What the target role of "+name+" can require as sts:ExternalId", cfn.GetAtt(id, "ExternalId"))
	}
	s.add(id, "AWS::EKS::PodIdentityAssociation", properties).At = account.At
}

func (s *stack) issuerURL() any { return s.exported(plan.ControlPlaneStack, plan.EKSIssuerOutput) }

// podTrust lets a service account's pods take a role, through Pod Identity or IRSA.
func (s *stack) podTrust(account plan.ServiceAccountRole) any {
	if account.PodIdentity {
		return serviceTrust("pods.eks.amazonaws.com", "sts:TagSession")
	}
	host := cfn.Object{"Fn::Select": cfn.List{1, cfn.Object{"Fn::Split": cfn.List{"//", s.issuerURL()}}}}
	if s.Base == plan.ControlPlaneStack && s.plan.EKS.OIDCProvider {
		return webIdentityTrust(cfn.Ref("OIDCProvider"), host, account)
	}
	// An import of the provider's ARN would keep the control plane's stack from dropping it with the last role.
	provider := join("arn:"+s.plan.Partition.Name+":iam::", cfn.Ref("AWS::AccountId"), ":oidc-provider/", host)
	return webIdentityTrust(provider, host, account)
}
