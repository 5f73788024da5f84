package kac

// Naming an add-on turns it on: `addons: metricsServer: {}`. Each is a plugin in addons/, whose settings are its field here.
#Addons: {
	// The AWS cloud controller manager, which labels nodes with their zone, removes those whose
	// machine is gone, and makes load balancers for Services. Unless EKS or existing hosts run the
	// control plane, it is on without being named.
	cloudController?: {
		#Addon

		// Its image, in place of the one pinned for the Kubernetes version.
		image?: #Image
	}

	// The EBS CSI driver, for persistent volumes.
	ebsCSI?: {
		#Addon
		#Chart

		// Whether its storage class, "gp3", is the cluster's default.
		defaultStorageClass: *true | bool
	}

	// The EFS CSI driver, for volumes that pods share.
	efsCSI?: {
		#Addon
		#Chart

		// An existing file system, for a storage class "efs". Its mount targets must admit the workers.
		fileSystemID?: #FileSystemID
	}

	// cluster-autoscaler, which sizes each pool whose `max` is above its `min`, from zero too.
	clusterAutoscaler?: {
		#Addon
		#Chart
	}

	// The AWS Load Balancer Controller, for Ingresses and Services.
	loadBalancerController?: {
		#Addon
		#Chart
	}

	// metrics-server, for `kubectl top` and pod autoscaling.
	metricsServer?: {
		#Addon
		#Chart
	}

	// The AWS Node Termination Handler, which drains a worker before its group or a spot notice ends it.
	nodeDrainer?: {
		#Addon
		#Chart

		// How long a group waits for a machine to be drained.
		timeoutMinutes: *5 | int & >=1 & <=120
	}

	// Karpenter, which on EKS starts the machines that waiting pods need, and ends those that none needs.
	karpenter?: #Karpenter

	// NVIDIA's device plugin, which offers GPUs to pods. On EKS it is on without being named if a pool on
	// Amazon Linux has NVIDIA's drivers, unless a plugin installs one.
	nvidiaDevicePlugin?: #DevicePlugin

	// The Neuron device plugin, which offers Inferentia and Trainium chips to pods. On EKS it is on without
	// being named if a pool has them, unless a plugin installs one.
	neuronDevicePlugin?: #DevicePlugin

	// The EFA device plugin, which offers Elastic Fabric Adapters to pods. On EKS it is on without being
	// named if a pool has `efa`, unless a plugin installs one.
	efaDevicePlugin?: #DevicePlugin

	// Settings of Flannel, which `network.cni` turns on.
	flannel?: {
		// The daemon's image, in place of the pinned one.
		image?: #Image

		// The image that installs its CNI plugin, in place of the pinned one.
		pluginImage?: #Image
	}

	// Settings of Cilium, which `network.cni` turns on.
	cilium?: #Chart

	// Settings of Calico, which `network.cni` turns on.
	calico?: #Chart
}

#Addon: {
	// Set it to false to turn the add-on off.
	enabled: *true | bool
}

#DevicePlugin: {
	#Addon

	// Its image, in place of the pinned one.
	image?: #Image
}

#Chart: {
	// The Helm chart's version, in place of the pinned one.
	version?: #ChartVersion

	// A mirror of the chart's repository.
	repository?: #ChartRepository

	// Chart values, laid over kac's own. Nested maps merge by key.
	values?: {...}
}

#ChartVersion: =~"^v?[0-9]+\\.[0-9]+\\.[0-9]+([-+][0-9A-Za-z.+-]+)?$" @expect("an exact version such as \"1.2.3\"")

#Image: =~"^[a-z0-9][a-zA-Z0-9._:/@-]*$" @expect("an image such as \"registry.example.com/name:v1\"")

#FileSystemID: =~"^fs-[0-9a-f]{8,40}$" @expect("a file system ID such as \"fs-0a1b2c3d\"")
