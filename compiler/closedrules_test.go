package compiler_test

import "testing"

const (
	noNAT   = `network: nat: "none"` + "\n"
	mirrors = `downloads: mirror: "https://mirror.example.com", machines: registryMirrors: "_default": ["https://registry.example.com"]` + "\n"

	allClosed   = "machines in etcd-a, etcd-b, private-a, private-b have no route out, and "
	nodesClosed = "machines in private-a, private-b have no route out, and "
)

// Without privateLink all of these are warnings, as the released kac accepted such clusters.
func TestAClusterWithNoWayOut(t *testing.T) {
	const (
		calls     = "warning: network.nat: " + allClosed + "no endpoint for cloudformation, ec2, elasticloadbalancing, ssm, sts"
		downloads = "network.nat: " + allClosed + "download from dl.k8s.io, github.com"
		images    = "network.nat: " + nodesClosed + "no mirror of ghcr.io, registry.k8s.io"
		s3        = "network.s3Endpoint: " + allClosed + "no endpoint for S3"
		closed    = noNAT + linked + mirrors
	)
	checkRules(t,
		rule{noNAT, calls, "warning: " + downloads, "warning: " + images},
		rule{noNAT + mirrors + `network: s3Endpoint: false`, calls, "warning: " + s3},
		rule{noNAT + linked, downloads, images},
		rule{closed},
		rule{closed + `network: s3Endpoint: false`, s3},
		rule{closed + `network: {s3Endpoint: false, privateLink: existing: ["s3", "ec2"]}`},

		// Other ways out.
		rule{noNAT + corporateWeb},
		rule{noNAT + linked + corporateWeb},
		rule{noNAT + mirrors + `proxy: http: "http://proxy.example.com"`, calls},
		rule{noNAT + linked + `etcd: subnets: ["public-a"], controllers: subnets: ["public-b"]`},
		rule{noNAT + `etcd: subnets: ["public-a"], controllers: subnets: ["public-b"], nodePools: a: subnets: ["private-a"]` + "\n" + mirrors,
			"warning: network.nat: machines in private-a have no route out, and no endpoint for cloudformation, "},
		rule{noNAT + `network: _vpc & {subnets: {a: _a & {routeTableID: "main"}}}, apiEndpoints: _lb`},
		rule{noNAT + linked + `plugins: p: stacks: network: resources: Out: {Type: "AWS::EC2::Route", Properties: {
			RouteTableId: Ref: "RouteTablePrivateA", DestinationCidrBlock: "0.0.0.0/0", TransitGatewayId: "tgw-0a1b2c3d"}}`},

		// Images.
		rule{noNAT + linked + `downloads: mirror: "https://mirror.example.com", kubernetes: kubeadm: imageRepository: "r.example.com/k8s"
			machines: registryMirrors: "ghcr.io": ["https://r.example.com"], addons: cloudController: image: "r.example.com/ccm:1"
			plugins: p: manifests: m: objects: [{apiVersion: "v1", kind: "Pod", metadata: name: "a", spec: containers: [
				{name: "a", image: "busybox"}, {name: "b", image: "111122223333.dkr.ecr.us-east-1.amazonaws.com/b"}, {name: "c", image: "111122223333.dkr.ecr.us-west-2.amazonaws.com/c"}]}]`,
			"warning: plugins.p.manifests.m: its images are in 111122223333.dkr.ecr.us-east-1.amazonaws.com, and there is no login",
			"warning: plugins.p.manifests.m: its images are in 111122223333.dkr.ecr.us-west-2.amazonaws.com, and there is no login",
			"warning: plugins.p.manifests.m: " + nodesClosed + "no mirror of 111122223333.dkr.ecr.us-east-1.amazonaws.com, docker.io"},
		rule{closed + `nodePools: a: registryMirrors: "_default": []`, "network.nat: " + nodesClosed + "no mirror of registry.k8s.io"},
		rule{closed + `nodePools: a: os: "debian"`, "warning: network.nat: " + nodesClosed + "need apt if their image lacks iptables"},
		rule{closed + `nodePools: a: {os: "debian", imageID: "ami-0a1b2c3d"}`},

		// Only a chart that a node needs stops the compile.
		rule{closed + `network: cni: "cilium"`, "network.nat: " + nodesClosed + "fetch the chart cilium from https://helm.cilium.io"},
		rule{closed + `network: cni: "calico"`, "network.nat: " + nodesClosed + "fetch the chart tigera-operator", "network.nat: " + nodesClosed + "fetch the chart crd.projectcalico.org.v1"},
		rule{closed + `nodePools: a: {}, addons: {ebsCSI: {}, nodeDrainer: {}, metricsServer: repository: "https://charts.example.com"}`,
			"warning: addons.ebsCSI: " + nodesClosed + "fetch the chart aws-ebs-csi-driver from https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
			"warning: addons.nodeDrainer: " + nodesClosed + "fetch the chart aws-node-termination-handler from oci://public.ecr.aws/aws-ec2/helm"},
	)
}

func TestAnEKSClusterWithNoWayOut(t *testing.T) {
	const (
		eks     = noNAT + `eks: {}, kubernetes: version: "1.36", nodePools: a: {min: 1, max: 3}` + "\n"
		mirror  = `machines: registryMirrors: "_default": ["https://registry.example.com"]` + "\n"
		private = "eks.privateAccess: " + nodesClosed + "no private endpoint of the API server"

		chartImages = "warning: addons.metricsServer: " + nodesClosed + "the images of the chart metrics-server need a mirror of registry.k8s.io"
	)
	checkRules(t,
		rule{eks, "warning: network.nat: " + nodesClosed + "no endpoint for ec2, ecr.api, ecr.dkr"},
		rule{eks + linked},
		rule{eks + linked + `eks: privateAccess: false`, private},
		rule{eks + corporateWeb + `eks: privateAccess: false`},
		rule{eks + corporateWeb + `eks: fargateProfiles: a: selectors: [{namespace: "a"}]`, "warning: network.nat: " + nodesClosed + "no endpoint for ecr.api, ecr.dkr, sts"},
		// The pipeline fetches the chart, and the nodes its images.
		rule{eks + linked + `addons: metricsServer: {}`, chartImages},
		rule{eks + linked + `addons: metricsServer: values: replicas: 1`, chartImages},
		rule{eks + linked + `addons: metricsServer: {}, machines: registryMirrors: "docker.io": ["https://registry.example.com"]`, chartImages},
		rule{eks + linked + `addons: metricsServer: {}, machines: registryMirrors: "registry.k8s.io": ["https://registry.example.com"]`},
		// Fargate takes no mirror, but runs only some namespaces, and no DaemonSet.
		rule{eks + linked + mirror + `addons: metricsServer: {}, eks: fargateProfiles: a: selectors: [{namespace: "batch"}]`},
		rule{eks + linked + mirror + `addons: metricsServer: {}, eks: fargateProfiles: a: selectors: [{namespace: "kube-*"}]`, chartImages},
		rule{eks + linked + mirror + `nodePools: a: instanceType: "g5.xlarge", eks: fargateProfiles: a: selectors: [{namespace: "kube-system"}]`},
		rule{eks + linked + mirror + `addons: metricsServer: {}, eks: fargateProfiles: a: selectors: [{namespace: "kube-system", labels: "k8s-app": "kube-dns"}]`},
		rule{eks + linked + mirror + `addons: nodeDrainer: {}, nodePools: a: managed: false, eks: fargateProfiles: a: selectors: [{namespace: "kube-system"}]`},
		// Images in a node's own settings.
		rule{eks + linked + `machines: containerd: config: plugins: "io.containerd.cri.v1.images": pinned_images: sandbox: "quay.io/pause:1"`, "network.nat: " + nodesClosed + "no mirror of quay.io"},
		rule{eks + linked + `nodePools: a: {os: "bottlerocket", bottlerocket: "host-containers": admin: source: "ghcr.io/a/b:1"}`},
		rule{eks + linked + `nodePools: a: {os: "bottlerocket", bottlerocket: "bootstrap-containers": {
			a: {source: "ghcr.io/a/b:1", mode: "once"}, b: {source: "quay.io/a/b:1", mode: "off"}}}`, "network.nat: " + nodesClosed + "no mirror of ghcr.io"},
		rule{eks + linked + `addons: metricsServer: values: image: repository: "registry.example.com/metrics-server"`},
		rule{eks + linked + mirror + `addons: clusterAutoscaler: {}`},
		rule{eks + linked + mirror + `addons: clusterAutoscaler: {}, region: "mx-central-1"`, "warning: network.nat: " + nodesClosed + "no endpoint for eks"},
	)
}

func TestEveryBuiltInChartNeedsItsRegistry(t *testing.T) {
	const closed = noNAT + linked + `eks: {}, kubernetes: version: "1.36", nodePools: a: {min: 2, max: 3, managed: false}` + "\n"
	needs := func(addon, chart, registry string) rule {
		return rule{closed + "addons: " + addon + ": {}", "warning: addons." + addon + ": " + nodesClosed + "the images of the chart " + chart + " need a mirror of " + registry}
	}
	const own = noNAT + linked + `downloads: mirror: "https://mirror.example.com", machines: registryMirrors: "registry.k8s.io": ["https://r.example.com"]` + "\n"
	network := func(cni, chart string) rule {
		return rule{own + `network: cni: "` + cni + `", addons: ` + cni + `: repository: "https://charts.example.com"`,
			"warning: network.nat: " + nodesClosed + "the images of the chart " + chart + " need a mirror of quay.io"}
	}
	checkRules(t,
		needs("clusterAutoscaler", "cluster-autoscaler", "registry.k8s.io"),
		needs("ebsCSI", "aws-ebs-csi-driver", "public.ecr.aws"),
		needs("efsCSI", "aws-efs-csi-driver", "public.ecr.aws"),
		needs("karpenter", "karpenter", "public.ecr.aws"),
		needs("loadBalancerController", "aws-load-balancer-controller", "public.ecr.aws"),
		needs("nodeDrainer", "aws-node-termination-handler", "public.ecr.aws"),
		network("calico", "tigera-operator"),
		network("cilium", "cilium"),
	)
}

func TestAPluginsEndpointComesBeforeItsCallers(t *testing.T) {
	in := func(stack string) string {
		return noNAT + linked + mirrors + `plugins: p: {computed: _, stacks: ` + stack + `: resources: Link: {Type: "AWS::EC2::VPCEndpoint", Properties: {
			VpcId: computed.vpcID, VpcEndpointType: "Interface", PrivateDnsEnabled: true, ServiceName: "com.amazonaws.us-west-2.cloudformation"}}}`
	}
	checkRules(t,
		rule{in("network")},
		rule{in("own")},
		rule{in("controlPlane"), "warning: plugins.p.stacks.controlPlane.resources.Link: " + allClosed + "may start before this endpoint for cloudformation"},
	)
}

func TestAPasswordInAChartsRepository(t *testing.T) {
	const secret = ".repository: the password in this URL goes into the bundle"
	checkRules(t,
		rule{`nodePools: a: {}, addons: metricsServer: repository: "https://a:b@charts.example.com"`, "warning: addons.metricsServer" + secret},
		rule{`plugins: p: helmReleases: r: {namespace: "a", chart: "c", version: "1.0.0", repository: "oci://a:b@charts.example.com"}`, "warning: plugins.p.helmReleases.r" + secret},
	)
}
