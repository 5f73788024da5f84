package eks

import (
	"encoding/base64"
	"encoding/pem"

	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

// longestParameter is CloudFormation's limit on a parameter's value.
const longestParameter = 4096

// planExisting stands for planControlPlane, planAutoMode and planFargate in a cluster that another tool owns.
func (c *cluster) planExisting() {
	s, at, n := c.spec.EKS, field("existing"), &c.plan.Network
	c.checkVersion(diag.At("kubernetes", "version"), c.spec.Kubernetes.Version)
	c.checkServiceRange()
	c.checkExistingCluster()
	c.refuseOwnersFields()
	c.report.CheckOwnARN(field("permissionsBoundaryARN"), s.PermissionsBoundaryARN)

	facts := []plan.ClusterFact{
		{Path: "endpoint", At: at.Field("endpoint"), Value: s.Existing.Endpoint, Output: plan.EKSEndpointOutput, Description: "The API server's URL"},
		{Path: "certificateAuthority.data", At: at.Field("certificateAuthority"), Value: s.Existing.CertificateAuthority,
			Output: plan.EKSCertificateOutput, Description: "The cluster's CA certificate, in base64"},
		{Path: "resourcesVpcConfig.clusterSecurityGroupId", At: at.Field("securityGroupID"), Value: s.Existing.SecurityGroupID,
			Output: plan.EKSSecurityGroupOutput, Description: "The security group that the control plane and all nodes share"},
		{Path: "identity.oidc.issuer", At: at.Field("oidcIssuer"), Value: s.Existing.OIDCIssuer, Output: plan.EKSIssuerOutput, Description: "The issuer of service account tokens"},
		{Path: "kubernetesNetworkConfig.serviceIpv4Cidr", At: network.Field("serviceCIDR"), Value: n.ServiceCIDR.String()},
	}
	if vpc, known := n.VPC.Literal(); known {
		facts = append(facts, plan.ClusterFact{Path: "resourcesVpcConfig.vpcId", At: network.Field("vpcID"), Value: vpc})
	}
	// The owner's pod network and DNS run on kac's nodes too, and nodes in closed subnets are taken to reach the API server.
	c.plan.EKS = &plan.EKS{Existing: &plan.ExistingEKS{Facts: facts}, PreinstalledAddons: true, PrivateAccess: true, OIDCProvider: s.OIDCProvider}
}

// checkExistingCluster wants what describes the cluster. A default would be that of a new one.
func (c *cluster) checkExistingCluster() {
	at := field("existing")
	const lookUp = "aws eks describe-cluster --name %s --query cluster.%s"
	if c.spec.Network.VPCID == "" {
		c.report.Errorf(at, "an existing cluster has a VPC: set network.vpcID, with its cidr and subnets").WithHint(lookUp, c.spec.Name, "resourcesVpcConfig")
	}
	if c.isIPv6() {
		c.report.Errorf(network.Field("ipFamily"), "with eks.existing kac serves only IPv4 clusters")
	} else if !c.report.Given(network.Field("serviceCIDR")) {
		c.report.Errorf(at, "nodes must be told the cluster's service range: set network.serviceCIDR").WithHint(lookUp, c.spec.Name, "kubernetesNetworkConfig")
	}
	if text := c.spec.EKS.Existing.CertificateAuthority; text != "" {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if block, _ := pem.Decode(decoded); err != nil || block == nil || block.Type != "CERTIFICATE" || len(text) > longestParameter {
			c.report.Errorf(at.Field("certificateAuthority"), "this is not a certificate in PEM, as at most %d characters of base64", longestParameter).
				WithHint(lookUp, c.spec.Name, "certificateAuthority.data")
		}
	}
}

func (c *cluster) refuseOwnersFields() {
	const owners = "with eks.existing kac makes no control plane, so this is for the cluster's owner to set"
	c.report.Refuse(field(), owners, "logs", "logRetentionDays", "publicAccess", "publicAccessCIDRs", "privateAccess", "privateAccessCIDRs", "subnets",
		"securityGroupIDs", "roleARN", "secretsKMSKeyARN", "support", "deletionProtection", "zonalShift", "creatorIsAdmin", "preinstalledAddons", "autoMode")
	c.report.Refuse(diag.At("kubernetes"), owners, "oidc")
	c.report.Refuse(field(), "with eks.existing a profile could take the owner's pods, which are deleted with it", "fargateProfiles")
	c.report.Refuse(diag.At(), "with eks.existing kac purges nothing, since a namespace or a CRD may hold the owner's objects too", "purgeAddons")
}

// spareOwnersSoftware keeps an add-on from changing or deleting a copy that the owner has installed without EKS.
func (c *cluster) spareOwnersSoftware(addon *plan.EKSAddon) {
	if plan.IsEssentialAddon(addon.Name) {
		c.report.Errorf(addon.At, "with eks.existing the pod network, kube-proxy and DNS are the owner's, and run on kac's nodes as they are")
	}
	if at := addon.At.Field("resolveConflicts"); !c.report.Given(at) {
		addon.ResolveConflicts = "none"
	} else if addon.ResolveConflicts == "overwrite" {
		c.report.Errorf(at, "with eks.existing this could overwrite what the owner has installed").WithHint(`leave it out, or write "preserve"`)
	}
	if at := addon.At.Field("preserveOnDelete"); c.report.Given(at) && !addon.PreserveOnDelete {
		c.report.Errorf(at, "with eks.existing this could uninstall what the owner has installed").WithHint("to uninstall it, run aws eks delete-addon and then remove the entry")
	}
	addon.PreserveOnDelete = true
}

// warnOfSharedRole follows "Delete a managed node group from your cluster" in EKS's user guide.
func (c *cluster) warnOfSharedRole(r *role.Role, pool *plan.Pool) {
	if c.plan.HasExistingEKS() && pool.EKS.Managed && pool.IAM.ExistingRole != nil {
		c.report.Warnf(r.At("iam", "roleARN"), "when this pool goes, EKS takes its role out of aws-auth, and any self-managed nodes of the owner's with that role stop working").
			WithHint("leave it out, so that the pool has a role of its own")
	}
}
