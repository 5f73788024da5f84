// EKS in a new VPC, with each kind of pool.
name:   "managed"
region: "us-west-2"
tags: team: "platform"
kubernetes: version: "1.36"
network: {
	zones: ["us-west-2a", "us-west-2b"]
	serviceCIDR: "172.20.0.0/16"
}

eks: {
	logs: ["api", "audit"]
	logRetentionDays: 30
	publicAccessCIDRs: ["203.0.113.0/24"]
	secretsKMSKeyARN: "arn:aws:kms:us-west-2:111122223333:key/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"
	admins: ["arn:aws:iam::111122223333:role/platform"]
	accessEntries: developers: {
		principalARN: "arn:aws:iam::111122223333:role/developers"
		groups: ["developers"]
		policies: AmazonEKSEditPolicy: namespaces: ["dev-*"]
	}
	addons: {
		"vpc-cni": {
			configuration: env: ENABLE_PREFIX_DELEGATION: "true"
			iam: {}
		}
		coredns: configuration: replicaCount: 3
		"aws-ebs-csi-driver": {}
	}
}

serviceAccounts: {
	reports: {
		namespace: "finance"
		statements: "Read reports": {actions: ["s3:GetObject"], resources: ["arn:aws:s3:::example-reports/*"]}
	}
	legacy: {
		namespace: "finance"
		via:       "irsa"
		managedPolicyARNs: ["arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess"]
	}
}

nodePools: {
	system: {min: 2, max: 4, instanceType: "m6g.large", nodeRepair: true}
	gpu: {
		min:  0
		max:  2
		os:   "bottlerocket"
		spot: true
		instanceTypes: ["g4dn.xlarge", "g4dn.2xlarge"]
		labels: accelerator: "t4"
		taints: [{key: "nvidia.com/gpu", effect: "NoSchedule"}]
	}
	custom: {
		count:   2
		managed: false
		labels: tier: "custom"
		kubelet: config: maxPods: 58
		volumes: images: {sizeGiB: 100, mountPath: "/var/lib/containerd"}
		files: "/etc/sysctl.d/90-inotify.conf": contents: "fs.inotify.max_user_watches = 524288\n"
		bootCommands: ["sysctl --system"]
		units: "greeting.service": contents: """
			[Service]
			Type=oneshot
			ExecStart=/usr/bin/echo ${HOSTNAME} is up

			[Install]
			WantedBy=multi-user.target

			"""
	}
	edge: {
		min:     1
		max:     3
		managed: false
		os:      "bottlerocket"
		subnets: ["public-a", "public-b"]
		taints: [{key: "edge", value: "true", effect: "NoSchedule"}]
		kubelet: config: evictionHard: "memory.available": "200Mi"
		bottlerocket: kernel: sysctl: "net.core.somaxconn": "4096"
	}
}
