package kac

#Network: {
	// An existing VPC. It needs `cidr` and `subnets`. Without it kac makes a VPC.
	vpcID?: #VPCID

	// The VPC's range.
	cidr: *"10.0.0.0/16" | #CIDR

	// The addresses of pods and Services. "dual" gives a self-managed cluster both families, and "ipv6" is
	// for EKS. Machines keep their IPv4 addresses with either. It cannot change in a running cluster.
	ipFamily: *"ipv4" | "dual" | "ipv6"

	// Further ranges of the VPC, in which subnets may lie too. kac adds them to a VPC that it makes.
	secondaryCIDRs?: [...#CIDR]

	// On EKS with `zones`, one more range for the VPC, in which kac lays out a pod subnet for each zone.
	podSubnetsCIDR?: #CIDR

	// Ranges that other subnets of an existing VPC hold. New subnets must avoid them.
	takenCIDRs?: [...#CIDR]

	// The internet gateway of an existing VPC, for the public subnets that kac creates in it.
	internetGatewayID?: #GatewayID

	// The egress-only internet gateway of an existing VPC, by which IPv6 leaves the private subnets that kac creates in it.
	egressOnlyGatewayID?: #EgressOnlyGatewayID

	// The zones in which kac lays out a private, a public and an etcd subnet each. A zone's
	// ranges follow its letter, so adding or reordering zones moves nothing.
	zones?: [...#Zone]

	// Subnets by name, in place of `zones`.
	subnets?: [#Name]: #Subnet

	// NAT gateways for the private and etcd subnets that kac routes: one in each zone, one in
	// all, or none. With "none", machines need another way to AWS and to their downloads.
	nat: *"perZone" | "single" | "none"

	// Send S3 traffic through a gateway endpoint, which is free, in the route tables that kac creates.
	s3Endpoint: *true | bool

	// Interface endpoints for the AWS services that the cluster and its add-ons call. `privateLink: {}` turns them on.
	privateLink?: {
		// More services, by a short name such as "kms" or by the endpoint's whole name.
		services?: [...#AWSService]

		// Services for which the VPC has an endpoint already, by their short names. kac makes no second one.
		existing?: [...#AWSService]

		// The endpoints' subnets, at most one in each zone. The default is the first private (or public) subnet of each zone.
		subnets?: [...#Name]
	}

	// The range of pod addresses.
	podCIDR: *"10.2.0.0/16" | #CIDR

	// The prefix length of each node's share of `podCIDR`.
	nodePrefixLength: *24 | int & >=16 & <=28

	// The range of service addresses. Its first address is the API server's.
	serviceCIDR: *"10.3.0.0/16" | #CIDR

	// The IPv6 range of pod addresses, with `ipFamily: "dual"`. Each node gets a /64 of it.
	podIPv6CIDR: *"fd00:10:2::/48" | #IPv6CIDR

	// The IPv6 range of service addresses, with `ipFamily: "dual"`.
	serviceIPv6CIDR: *"fd00:10:3::/112" | #IPv6CIDR

	// The cluster DNS address. The default is address 10 of `serviceCIDR`.
	dnsServiceIP?: #IP

	// The pod network. With "none" you install one, and nodes may reach each other on all ports.
	cni: *"flannel" | "cilium" | "calico" | "none"
}

#Subnet: {
	// The subnet's ID, if it exists. Without one kac creates the subnet.
	id?: #SubnetID

	// The availability zone.
	zone!: #Zone

	// The subnet's range. kac cannot look it up, so existing subnets need it too.
	cidr!: #CIDR

	// Which /64 of the VPC's IPv6 range the subnet gets, in a VPC that kac makes. The default is the 256th of the
	// VPC's IPv4 range in which `cidr` starts.
	ipv6Index?: int & >=0 & <=255

	// The IPv6 range of a subnet that kac creates in an existing VPC: a free /64 of that VPC's range.
	ipv6CIDR?: #IPv6CIDR

	// Machines in a public subnet get public addresses. An etcd subnet is private, and only etcd uses it.
	// So is a pod subnet, which on EKS holds the pods of its zone's nodes.
	kind: *"private" | "public" | "etcd" | "pod"

	// An existing route table for a subnet that kac creates in an existing VPC, or "main" for the VPC's main one.
	routeTableID?: #RouteTableID
}

#APIEndpoint: {
	// Whether the load balancer faces the internet. The default is true if there are public subnets.
	public?: bool

	// The ranges that may connect. The default is everyone for a public endpoint, else the VPC.
	// The load balancer gets IPv6 addresses if one of them is an IPv6 range.
	allowedCIDRs?: [...#CIDR | #IPv6CIDR]

	// The load balancer's subnets, at most one in each zone. The default is the first public
	// (or private) subnet of each zone.
	subnets?: [...#Name]

	// The name that clients use. It goes into the server's certificate and the kubeconfig.
	dnsName?: #Host

	// A Route 53 zone in which to create `dnsName` as an alias of the load balancer.
	hostedZoneID?: #HostedZoneID

	// More names and addresses for the server's certificate.
	extraNames?: [...#Host]

	// A load balancer or address that exists already. kac then creates none.
	existing?: {
		// Its DNS name or IP address.
		address!: #Host

		// Its port.
		port: *443 | #Port

		// A TCP target group for port 6443 that the controllers register with.
		targetGroupARN?: #TargetGroupARN
	}
}

#AWSService: =~"^[a-z0-9]+([.-][a-z0-9]+)*$" @expect("an AWS service such as \"kms\" or \"ecr.api\"")

#HostedZoneID: =~"^(/hostedzone/)?[A-Z0-9]{1,32}$" @expect("a hosted zone ID such as \"Z0123456789ABCDEFGHIJ\"")
