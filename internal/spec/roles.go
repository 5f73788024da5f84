package spec

import "net/netip"

type Etcd struct {
	Machine
	EtcdServer
	Count      int          `json:"count"`
	Subnets    []string     `json:"subnets"`
	Members    []EtcdMember `json:"members"`
	DataVolume Volume       `json:"dataVolume"`
}

type EtcdMember struct {
	Subnet string     `json:"subnet"`
	IP     netip.Addr `json:"ip"`
}

type Controllers struct {
	Machine
	ControlPlaneHosts
	Count         int           `json:"count"`
	Subnets       []string      `json:"subnets"`
	RollingUpdate RollingUpdate `json:"rollingUpdate"`
	Untaint       bool          `json:"untaint"`
}

type NodePool struct {
	Machine
	PoolCapacity
	EKSPool
	Count             *int          `json:"count"`
	Min               *int          `json:"min"`
	Max               *int          `json:"max"`
	Subnets           []string      `json:"subnets"`
	Spot              bool          `json:"spot"`
	SpotMaxPrice      string        `json:"spotMaxPrice"`
	OnDemandBase      int           `json:"onDemandBase"`
	RollingUpdate     RollingUpdate `json:"rollingUpdate"`
	TargetGroupARNs   []ID          `json:"targetGroupARNs"`
	KubernetesVersion Version       `json:"kubernetesVersion"`
}

type RollingUpdate struct {
	MinInService *int `json:"minInService"`
	MaxBatchSize int  `json:"maxBatchSize"`
}
