package spec

// PoolCapacity is where in EC2 a pool's machines run, and how they are wired.
type PoolCapacity struct {
	EFA                 bool                 `json:"efa"`
	Placement           *Placement           `json:"placement"`
	CapacityReservation *CapacityReservation `json:"capacityReservation"`
}

type Placement struct {
	Strategy   string `json:"strategy"`
	Partitions int    `json:"partitions"`
	GroupName  string `json:"groupName"`
}

type CapacityReservation struct {
	ID               ID     `json:"id"`
	CapacityBlock    bool   `json:"capacityBlock"`
	ResourceGroupARN ID     `json:"resourceGroupARN"`
	Preference       string `json:"preference"`
}
