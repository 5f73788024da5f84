package plan

// EKS is a control plane that AWS runs.
type EKS struct{}

// EKSPool is what a pool needs under EKS.
type EKSPool struct {
	Managed bool
}
