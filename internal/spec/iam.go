package spec

// ClusterIAM is what every IAM role gets that has no setting of its own.
type ClusterIAM struct {
	Path                   string `json:"path"`
	PermissionsBoundaryARN string `json:"permissionsBoundaryARN"`
}

type MachineIAM struct {
	Permissions
	InstanceProfileARN ID `json:"instanceProfileARN"`
	RoleARN            ID `json:"roleARN"`
}

type Permissions struct {
	ManagedPolicyARNs      []string             `json:"managedPolicyARNs"`
	RoleName               string               `json:"roleName"`
	Path                   string               `json:"path"`
	PermissionsBoundaryARN string               `json:"permissionsBoundaryARN"`
	Statements             map[string]Statement `json:"statements"`
}

type Statement struct {
	Effect     string                             `json:"effect"`
	Actions    []string                           `json:"actions"`
	Resources  []Expression                       `json:"resources"`
	Conditions map[string]map[string][]Expression `json:"conditions"`
}

// Expression is text, or a CloudFormation function that the user wrote.
type Expression = any

// Document is data in another program's format, which kac passes on. It holds what
// encoding/json decodes with UseNumber.
type Document = map[string]any

// DocumentOf copies a map of one type of value.
func DocumentOf[T any](m map[string]T) Document {
	document := make(Document, len(m))
	for key, value := range m {
		document[key] = value
	}
	return document
}

type ServiceAccount struct {
	Permissions
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Via       string `json:"via"`

	RoleARN       ID    `json:"roleARN"`
	TargetRoleARN ID    `json:"targetRoleARN"`
	SessionTags   *bool `json:"sessionTags"`
}
