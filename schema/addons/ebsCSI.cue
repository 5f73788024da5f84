// Source: kubernetes-sigs/aws-ebs-csi-driver, charts/ and docs/{tagging.md,AmazonEBSCSIDriverEKSClusterScopedPolicy.json}.

_aws: _role & {account: "ebs-csi-controller-sa"}
_ec2: "\(_arn):ec2:\(computed.region):*"

// With k8sTagClusterId the driver puts the cluster's tag on what it makes. etcd's volumes and machines lack it.
_ours: StringEquals: "aws:ResourceTag/\(_clusterTag)": ["owned"]

// Without a key of the cluster's, volumes get the account's default one, which may be a customer's and which no condition can name.
_volumeKey: {
	resources: [if computed.kmsKeyARN != "" {computed.kmsKeyARN}, if computed.kmsKeyARN == "" {"\(_arn):kms:\(computed.region):*:key/*"}]
	conditions: StringEquals: "kms:ViaService": ["ec2.\(computed.region).amazonaws.com"]
}

serviceAccounts: "ebs-csi": {
	namespace: "kube-system"
	name:      _aws.account
	statements: {
		"Read volumes and machines": {
			actions: [
				"ec2:DescribeAvailabilityZones", "ec2:DescribeInstances", "ec2:DescribeInstanceTypes", "ec2:DescribeSnapshots", "ec2:DescribeTags",
				"ec2:DescribeVolumes", "ec2:DescribeVolumesModifications", "ec2:DescribeVolumeStatus",
			]
			resources: ["*"]
		}
		"Create volumes with our tag": {
			actions: ["ec2:CopyVolumes", "ec2:CreateVolume"]
			resources: ["\(_ec2):volume/*"]
			conditions: StringEquals: "aws:RequestTag/\(_clusterTag)": ["owned"]
		}
		// The driver learns a type's greatest IOPS from the error of a dry run, which has only this tag.
		"Ask for the limits of a volume type": {
			actions: ["ec2:CreateVolume"]
			resources: ["\(_ec2):volume/*"]
			conditions: StringEquals: "aws:RequestTag/CSIVolumeName": ["IopsLimitDryRun"]
		}
		"Create snapshots with our tag": {
			actions: ["ec2:CreateSnapshot"]
			resources: ["\(_arn):ec2:\(computed.region)::snapshot/*"]
			conditions: StringEquals: "aws:RequestTag/\(_clusterTag)": ["owned"]
		}
		"Tag what is being created": {
			actions: ["ec2:CreateTags"]
			resources: ["*"]
			conditions: StringEquals: "ec2:CreateAction": ["CopyVolumes", "CreateSnapshot", "CreateVolume"]
		}
		"Use and change what has our tag": {
			actions: [
				"ec2:AttachVolume", "ec2:CopyVolumes", "ec2:CreateSnapshot", "ec2:CreateVolume", "ec2:DeleteSnapshot", "ec2:DeleteVolume",
				"ec2:DetachVolume", "ec2:EnableFastSnapshotRestores", "ec2:LockSnapshot", "ec2:ModifyVolume",
			]
			resources: ["*"]
			conditions: _ours
		}
		// A VolumeAttributesClass can change a volume's tags. Without keys, DeleteTags would take the cluster's too.
		"Change the other tags of our volumes": {
			actions: ["ec2:CreateTags", "ec2:DeleteTags"]
			resources: ["\(_ec2):volume/*"]
			conditions: {
				_ours
				Null: "aws:TagKeys": ["false"]
				"ForAllValues:StringNotLike": "aws:TagKeys": ["kubernetes.io/*", "ebs.csi.aws.com/*"]
			}
		}
		"Let EC2 use the key of a volume": _volumeKey & {
			actions: ["kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncryptFrom", "kms:ReEncryptTo"]
		}
		"Let EC2 grant that key to a machine": _volumeKey & {
			actions: ["kms:CreateGrant"]
			conditions: Bool: "kms:GrantIsForAWSResource": ["true"]
		}
	}
}

helmReleases: "aws-ebs-csi-driver": {
	order:      50
	namespace:  "kube-system"
	repository: *settings.repository | "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"
	chart:      "aws-ebs-csi-driver"
	version:    *settings.version | "2.63.1"
	values: {
		controller: {
			region:          computed.region
			k8sTagClusterId: computed.name
			serviceAccount: name: _aws.account
			env:          _aws.env
			volumes:      _aws.volumes
			volumeMounts: _aws.volumeMounts
		}
		// The node plugin learns its machine and zone from instance metadata, which pods reach only on the host's network.
		node: hostNetwork: true
		node: affinity:    (_only & {rules: [_notOnControllers], notOnEKS: ["fargate", "auto", "hybrid"]}).affinity
		// There the chart's own 9809 is the EFS driver's. Charts before 2.56 refuse this value.
		if version !~ #"^v?([01]|2\.([1-4]?[0-9]|5[0-5]))\."# {
			sidecars: nodeDriverRegistrar: healthPort: 9810
		}
	}
}

_class: {
	_default:   bool
	apiVersion: "storage.k8s.io/v1"
	kind:       "StorageClass"
	metadata: annotations: "storageclass.kubernetes.io/is-default-class": "\(_default)"
	volumeBindingMode:    "WaitForFirstConsumer"
	allowVolumeExpansion: true
	parameters: {
		type:      "gp3"
		encrypted: "true"
		if computed.kmsKeyARN != "" {kmsKeyId: computed.kmsKeyARN}
	}
}

// Auto Mode's nodes mount only the volumes of EKS's own driver, and other nodes none of those. So each class keeps
// its pods to its nodes. Source: "Create a storage class" in EKS's user guide.
_ofAutoMode: {
	provisioner: "ebs.csi.eks.amazonaws.com"
	allowedTopologies: [{matchLabelExpressions: [{key: "eks.amazonaws.com/compute-type", values: ["auto"]}]}]
}
_ofDriver: {
	provisioner: "ebs.csi.aws.com"
	if computed.autoMode {
		// A node has this label once the driver runs on it.
		let zones = {for subnet in computed.subnets {(subnet.zone): true}}
		allowedTopologies: [{matchLabelExpressions: [{key: "topology.ebs.csi.aws.com/zone", values: [for zone, _ in zones {zone}]}]}]
	}
}
_gp3: _class & {metadata: name: "gp3", _default: settings.defaultStorageClass}

manifests: "ebs-storage-class": order: 50
manifests: "ebs-storage-class": objects: [
	if computed.autoMode && !computed.hasPools {_gp3 & _ofAutoMode},
	if !computed.autoMode || computed.hasPools {_gp3 & _ofDriver},
	if computed.autoMode {_class & _ofAutoMode & {metadata: name: "gp3-auto", _default: false}},
]
