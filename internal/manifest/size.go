package manifest

// DesiredSize is the parameter that holds a managed node group's size. Its default is Min.
type DesiredSize struct {
	Max       int    `json:"max"`
	Min       int    `json:"min"`
	Parameter string `json:"parameter"`
	// ResetBy holds paths in the template. An update that changes one sets the group's size, so it passes the present one.
	// Any other keeps the parameter's value, since EKS takes no new size along with a new launch template.
	ResetBy []string `json:"resetBy"`
}
