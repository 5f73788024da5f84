package kac

#Etcd: {
	#Machine

	// The number of members. An even number tolerates no more faults than one fewer.
	count: *3 | int & >=1 & <=9

	// The subnets that members go to in turn. Write them down, so that a new zone moves no
	// member. The default is the etcd subnets, else the private, else the public ones.
	subnets?: [...#Name]

	// Each member's place, instead of `count` and `subnets`. Required in subnets that exist already.
	members?: [...{
		// The member's subnet.
		subnet!: #Name

		// The member's address, which nothing else in the subnet may hold.
		ip!: #IP
	}]

	// Each member's data volume. It outlives the machine and the stack.
	dataVolume: #Volume & {type: *"gp3" | _, sizeGiB: *20 | _}

	#EtcdServer
}

#Controllers: {
	#Machine

	// The number of controllers.
	count: *2 | int & >=1 & <=50

	// The subnets. The default is the private subnets, else the public ones.
	subnets?: [...#Name]

	// How controllers are replaced when their configuration changes.
	rollingUpdate: #RollingUpdate

	// Let ordinary pods run on the controllers.
	untaint: *false | bool

	#ControlPlaneHosts
}

#NodePool: {
	#Machine

	// A fixed number of machines. With no size at all, a pool has one.
	count?: int & >=0 & <=5000

	// The least number of machines, with `max`, for a pool that something else scales.
	min?: int & >=0 & <=5000

	// The greatest number of machines.
	max?: int & >=0 & <=5000

	// The subnets. The default is the private subnets, else the public ones.
	subnets?: [...#Name]

	// Use spot instances, chosen by price and spare capacity.
	spot?: bool

	// The most to pay for a spot instance, in US dollars an hour. The default is the on-demand price.
	spotMaxPrice?: #Price

	// How many machines of a spot pool are on-demand all the same.
	onDemandBase?: int & >=0 & <=5000

	// How machines are replaced when their configuration changes.
	rollingUpdate: #RollingUpdate

	// Target groups that the machines register with.
	targetGroupARNs?: [...#TargetGroupARN]

	// The pool's Kubernetes version, at most three minors behind the control plane's.
	kubernetesVersion?: #Version

	#PoolCapacity

	#EKSPool
}

#RollingUpdate: {
	// Machines that stay in service during an update. The default keeps the least size, or
	// as many as the greatest size leaves room for.
	minInService?: int & >=0 & <=5000

	// Machines that are replaced at a time.
	maxBatchSize: *1 | int & >=1 & <=5000
}

#Price: =~"^[0-9]+(\\.[0-9]+)?$" @expect("a price such as \"0.05\"")
