package plan

// Capacity is where in EC2 a group's machines run, and how they are wired.
type Capacity struct {
	EFA         *EFA
	Placement   *Placement
	Reservation *Reservation
}

// EFA is a group's Elastic Fabric Adapters.
type EFA struct {
	// Cards are the network cards that get one, in order.
	Cards []int
	// Firewall is the group in which they reach each other. Its one rule holds in both directions.
	Firewall SecurityGroup
}

// Placement is an existing placement group, or else a new one in the group's stack.
type Placement struct {
	Existing   string
	Strategy   string
	Partitions int
}

// Reservation has one of ID, ResourceGroup and Preference.
type Reservation struct {
	ID            Value
	Block         bool // ID is a Capacity Block
	ResourceGroup Value
	Preference    string
}

// InBlock reports whether the machines run in a Capacity Block.
func (c Capacity) InBlock() bool { return c.Reservation != nil && c.Reservation.Block }
