package spec

type EKS struct {
	Logs []string `json:"logs"`
}

type EKSPool struct {
	Managed *bool `json:"managed"`
}
