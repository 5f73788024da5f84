package spec

import "net/netip"

type EKS struct {
	Existing               *ExistingEKS              `json:"existing"`
	Logs                   []string                  `json:"logs"`
	LogRetentionDays       int                       `json:"logRetentionDays"`
	PublicAccess           bool                      `json:"publicAccess"`
	PublicAccessCIDRs      []netip.Prefix            `json:"publicAccessCIDRs"`
	PrivateAccess          bool                      `json:"privateAccess"`
	PrivateAccessCIDRs     []netip.Prefix            `json:"privateAccessCIDRs"`
	Subnets                []string                  `json:"subnets"`
	PodSubnets             []string                  `json:"podSubnets"`
	SecurityGroupIDs       []ID                      `json:"securityGroupIDs"`
	RoleARN                ID                        `json:"roleARN"`
	PermissionsBoundaryARN string                    `json:"permissionsBoundaryARN"`
	SecretsKMSKeyARN       string                    `json:"secretsKMSKeyARN"`
	Support                string                    `json:"support"`
	DeletionProtection     bool                      `json:"deletionProtection"`
	ZonalShift             bool                      `json:"zonalShift"`
	CreatorIsAdmin         bool                      `json:"creatorIsAdmin"`
	Admins                 []string                  `json:"admins"`
	AccessEntries          map[string]AccessEntry    `json:"accessEntries"`
	OIDCProvider           bool                      `json:"oidcProvider"`
	PreinstalledAddons     *bool                     `json:"preinstalledAddons"`
	Addons                 map[string]EKSAddon       `json:"addons"`
	FargateProfiles        map[string]FargateProfile `json:"fargateProfiles"`
	AutoMode               *AutoMode                 `json:"autoMode"`
}

type ExistingEKS struct {
	Endpoint             string `json:"endpoint"`
	CertificateAuthority string `json:"certificateAuthority"`
	SecurityGroupID      string `json:"securityGroupID"`
	OIDCIssuer           string `json:"oidcIssuer"`
	CNIHasOwnRole        bool   `json:"cniHasOwnRole"`
}

type AccessEntry struct {
	PrincipalARN string                  `json:"principalARN"`
	Username     string                  `json:"username"`
	Groups       []string                `json:"groups"`
	Policies     map[string]AccessPolicy `json:"policies"`
}

type AccessPolicy struct {
	Namespaces []string `json:"namespaces"`
}

type EKSAddon struct {
	Version          string      `json:"version"`
	Configuration    Document    `json:"configuration"`
	ResolveConflicts string      `json:"resolveConflicts"`
	PreserveOnDelete *bool       `json:"preserveOnDelete"`
	IAM              EKSAddonIAM `json:"iam"`
}

type EKSAddonIAM struct {
	Permissions
	ServiceAccount string `json:"serviceAccount"`
	Namespace      string `json:"namespace"`
	Via            string `json:"via"`
	RoleARN        ID     `json:"roleARN"`
}

type FargateProfile struct {
	Selectors []FargateSelector `json:"selectors"`
	Subnets   []string          `json:"subnets"`
	RoleARN   ID                `json:"roleARN"`
}

type FargateSelector struct {
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels"`
}

type AutoMode struct {
	NodePools   []string `json:"nodePools"`
	NodeRoleARN ID       `json:"nodeRoleARN"`
}

type EKSPool struct {
	Managed        *bool       `json:"managed"`
	Accelerator    Accelerator `json:"accelerator"`
	ReleaseVersion string      `json:"releaseVersion"`
	NodeRepair     *bool       `json:"nodeRepair"`
	BootCommands   []string    `json:"bootCommands"`
	Bottlerocket   Document    `json:"bottlerocket"`

	NodegroupName  string          `json:"nodegroupName"`
	LaunchTemplate *LaunchTemplate `json:"launchTemplate"`
	VolumeKeyID    string          `json:"volumeKeyID"`
}

type LaunchTemplate struct {
	ID              ID   `json:"id"`
	Version         int  `json:"version"`
	HasImage        bool `json:"hasImage"`
	HasInstanceType bool `json:"hasInstanceType"`
}
