package kac

#PoolCapacity: {
	// Give each machine an Elastic Fabric Adapter on every network card that takes one. The pool must be in one zone.
	efa?: bool

	// The machines' placement group: a new one with `strategy`, or an existing one with `groupName`.
	placement?: {
		// "cluster" packs the machines together in one zone. "spread" gives each a rack of its own, and "partition" each partition.
		strategy?: "cluster" | "spread" | "partition"

		// The number of partitions in each zone, for the strategy "partition". The default is 2.
		partitions?: int & >=1 & <=7

		// The name of an existing placement group.
		groupName?: #PlacementGroupName
	}

	// The reserved capacity that the machines use. Give one of `id`, `resourceGroupARN` and `preference`.
	capacityReservation?: {
		// A reservation. It is for one instance type in one zone, and so must the pool be.
		id?: #CapacityReservationID

		// Whether `id` is a Capacity Block for ML.
		capacityBlock?: bool

		// A resource group of reservations.
		resourceGroupARN?: #ResourceGroupARN

		// "open", which is EC2's default, uses any open reservation that fits. "none" uses none.
		preference?: "open" | "none"
	}
}

#PlacementGroupName: =~"^[!-~]([ -~]{0,253}[!-~])?$" @expect("a name of at most 255 ASCII characters")

#CapacityReservationID: =~"^(cr-[0-9a-f]{8,17}|export:[a-zA-Z0-9:-]+)$" @expect("a reservation ID such as \"cr-0a1b2c3d4e5f60718\", or \"export:NAME\"")

#ResourceGroupARN: =~"^(arn:aws[a-z-]*:resource-groups:[a-z0-9-]+:[0-9]{12}:group/[\\w./-]+|export:[a-zA-Z0-9:-]+)$" @expect("the ARN of a resource group, or \"export:NAME\"")
