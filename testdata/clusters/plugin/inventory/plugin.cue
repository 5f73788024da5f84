// Package inventory is an example of a plugin. It uses every hook, to record who owns the cluster
// and what it is made of.
@extern(embed)

package inventory

import "strings"

_service: string @embed(file="inventory.service",type=text)

#Plugin: {
	settings: {
		// The team that answers for the cluster.
		owner!: =~"^[a-z]+$"

		// How long flow logs are kept.
		retentionDays: *30 | 7 | 90 | 365

		// Whether to install the node exporter's chart.
		exporter: *true | bool
	}

	// kac fills this in.
	computed: _

	if computed.eks || computed.existingHosts {
		errors: controlPlane: "the inventory covers etcd and the controllers, so kac must run them"
	}

	for kind in ["etcd", "controllers", "workers"] {
		roles: (kind): {
			files: "/etc/inventory/cluster": contents: "\(computed.name) \(kind) \(settings.owner)\n"
			units: "inventory.service": contents:      _service
			iam: statements: "Report to the inventory": {
				actions: ["cloudwatch:PutMetricData"]
				resources: ["*"]
				conditions: StringEquals: "cloudwatch:namespace": ["Inventory"]
			}
		}
	}
	roles: workers: {
		units: "kubelet.service": dropins: "50-inventory.conf": "[Unit]\nAfter=inventory.service\n"
		labels: "example.com/owner": settings.owner
		kubelet: {
			flags: v:                     "2"
			config: containerLogMaxFiles: 7
			featureGates: KubeletPSI:     true
		}
		iam: managedPolicyARNs: ["arn:\(computed.partition):iam::aws:policy/CloudWatchAgentServerPolicy"]
	}

	kubernetes: {
		featureGates: MutableCSINodeAllocatableCount: true
		apiServer: {
			flags: "event-ttl": "3h"
			volumes: inventory: {hostPath: "/etc/inventory", mountPath: "/etc/inventory"}
		}
		controllerManager: flags: "terminated-pod-gc-threshold": "500"
		scheduler: flags: profiling:                             "false"
		kubeProxy: config: metricsBindAddress:                   "0.0.0.0:10249"
	}

	firewall: "The inventory reads each node exporter": {from: ["workers"], to: ["workers"], port: 9100}

	stacks: network: {
		resources: FlowLog: {
			Type: "AWS::EC2::FlowLog"
			Properties: {
				ResourceType:       "VPC"
				ResourceId:         computed.vpcID
				TrafficType:        "REJECT"
				LogDestinationType: "s3"
				LogDestination: "Fn::GetAtt": ["FlowLogBucket", "Arn"]
			}
		}
		resources: FlowLogBucket: {
			Type:                "AWS::S3::Bucket"
			DeletionPolicy:      "Retain"
			UpdateReplacePolicy: "Retain"
			Properties: LifecycleConfiguration: Rules: [{Status: "Enabled", ExpirationInDays: settings.retentionDays}]
		}
		outputs: FlowLogBucketARN: {value: "Fn::GetAtt": ["FlowLogBucket", "Arn"], description: "The bucket of flow logs", export: true}
		tags: owner: settings.owner
	}

	stacks: etcd: resources: EtcdEndpoints: {
		Type: "AWS::SSM::Parameter"
		Properties: {Name: "/inventory/\(computed.name)/etcd", Type: "StringList", Value: strings.Join(computed.etcdEndpoints, ",")}
	}

	stacks: controlPlane: resources: PrivateSubnets: {
		Type: "AWS::SSM::Parameter"
		Properties: {
			Name: "/inventory/\(computed.name)/subnets"
			Type: "StringList"
			Value: "Fn::Join": [",", [for subnet in computed.subnets if subnet.kind == "private" {subnet.id}]]
		}
	}

	stacks: pools: {
		// kac fills this in, once for each pool.
		pool: _

		resources: GroupParameter: {
			Type: "AWS::SSM::Parameter"
			Properties: {Name: "/inventory/\(computed.name)/pools/\(pool.name)", Type: "String", Value: Ref: "Group"}
		}
		groupTags: "inventory/most": "\(pool.max)"
	}

	serviceAccounts: inventory: {
		namespace: "inventory"
		statements: "Read the flow logs": {
			actions: ["s3:GetObject"]
			resources: [{"Fn::Join": ["", [{"Fn::ImportValue": "\(computed.name)-network:FlowLogBucketARN"}, "/*"]]}]
		}
	}

	manifests: inventory: objects: [{
		apiVersion: "v1"
		kind:       "Namespace"
		metadata: name: "inventory"
	}, {
		apiVersion: "v1"
		kind:       "ConfigMap"
		metadata: {name: "cluster", namespace: "inventory"}
		data: {cluster: computed.name, owner: settings.owner}
	}]

	if settings.exporter {
		helmReleases: "node-exporter": {
			order:      110
			namespace:  "inventory"
			repository: "https://prometheus-community.github.io/helm-charts"
			chart:      "prometheus-node-exporter"
			version:    "4.47.3"
			values: {
				commonLabels: owner: settings.owner
				// It shares the host's network, from where it could take a controller's role.
				tolerations: []
			}
		}
	}
}
