// A private EKS cluster in an existing VPC, with Auto Mode, an image of the user's own and Fargate.
name:   "private"
region: "us-west-2"
assets: bucket: "example-clusters"
kubernetes: {
	version: "1.35"
	oidc: {issuerURL: "https://login.example.com", clientID: "kubernetes", groupsClaim: "groups"}
}
network: {
	vpcID: "vpc-0a1b2c3d4e5f60718"
	cidr:  "10.20.0.0/16"
	subnets: {
		a: {id: "subnet-0a1b2c3d4e5f6071a", zone: "us-west-2a", cidr: "10.20.0.0/20"}
		b: {id: "export:shared-network:SubnetB", zone: "us-west-2b", cidr: "10.20.16.0/20"}
	}
}

eks: {
	publicAccess: false
	privateAccessCIDRs: ["10.0.0.0/8"]
	creatorIsAdmin: false
	admins: ["arn:aws:iam::111122223333:role/pipeline"]
	autoMode: nodePools: ["general-purpose"]
	addons: "aws-efs-csi-driver": iam: via: "irsa"
}

machines: registryMirrors: "docker.io": ["https://mirror.example.com"]
nodePools: {
	hardened: {
		count:   2
		imageID: "ami-0a1b2c3d4e5f60718"
		labels: tier: "hardened"
		ingress: metrics: {port: 9100, cidrs: ["10.20.0.0/16"]}
	}
	cache: {
		count:        1
		managed:      false
		instanceType: "m5d.large"
		instanceStorage: mountPath: "/mnt/cache"
		iam: roleARN:               "arn:aws:iam::111122223333:role/nodes"
	}
}

eks: fargateProfiles: {
	batch: selectors: [{namespace: "batch-*"}]
	jobs: selectors: [{namespace: "default", labels: runtime: "fargate"}]
}
