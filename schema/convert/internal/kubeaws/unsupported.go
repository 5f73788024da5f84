package kubeaws

import (
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/source"
)

const (
	podRoles    = "give pods their own roles with serviceAccounts"
	ownInstall  = "install it with a plugin or your GitOps tool"
	ownEndpoint = "nodes reach the API through an internal load balancer of their own"
	stackOrder  = "deploy.sh updates pools in the manifest's order"
	cloudLabels = "the cloud controller labels nodes with their zone and instance type"
	environment = "kac writes no stack references to machines; use `files` for fixed values"
	cueValues   = "kac has no templates to read them; use CUE's own fields"
)

func (c *converter) dropUnsupported() {
	dropImages(c.top)
	c.top.Get("manageCertificates").Always(true, "`kac credentials` makes what is missing, and keeps a CA that you put in its folder")
	c.top.Get("disableContainerLinuxAutomaticUpdates").Always(true, "machines never update themselves; replace them with a newer image")
	c.top.Get("kubernetes", "encryptionAtRest").Always(true, "secrets are always encrypted in etcd")
	c.top.Get("kubelet", "rotateCerts").Always(true, "kubelets always rotate their certificates")
	c.top.Get("etcd", "snapshot", "automated").Always(true, "etcd's members always take snapshots")
	c.top.Get("kubeDns", "provider").DropUnless("coredns", "the cluster's DNS is CoreDNS")
	c.top.Get("etcd", "memberIdentityProvider").DropUnless("eni", "each member has a network interface with a fixed address")
	c.top.DropKeys("controllerIP", "controllers are a group behind a load balancer, and have no fixed address")
	c.top.DropKeys("cloudformation cloudFormationStreaming", "kac only writes the stacks; your pipeline deploys them")
	c.top.DropKeys("customSettings", cueValues)
	c.top.DropKeys("artifactURL", "for a mirror see `downloads`")
	c.top.DropKeys("hostOS", "set a prompt or a banner with `files`")
	c.top.DropKeys("worker.apiEndpointName", ownEndpoint)
	c.top.DropKeys("worker.nodePoolRollingStrategy", stackOrder)
	c.top.DropKeys("etcd.version", "kac pins the etcd that suits the Kubernetes version; downloads.versions.etcd chooses another")
	c.top.DropKeys("etcd.disasterRecovery", "restoring a snapshot is a documented step, not an automatic one")
	c.top.DropKeys("etcd.internalDomainName etcd.manageRecordSets etcd.hostedZone etcd.nodes", "members are named etcd-0 and so on, and reached by address")
	c.top.DropKeys("sharedPersistentVolume", "use addons.efsCSI")
	c.top.DropKeys("kubeResourcesAutosave", "etcd's snapshots hold every resource; for single ones use Velero")
	c.top.DropKeys("cloudWatchLogging", "run a log agent, with a role from serviceAccounts")
	c.top.DropKeys("kubeSystemNamespaceLabels", "Kubernetes labels each namespace with kubernetes.io/metadata.name")
	c.top.DropKeys("kubernetesDashboard kubeAwsPlugins.dashboard helmReleasePlugin", ownInstall)
	c.top.DropKeys("kubelet.kubeconfig kubelet.mounts", "the kubelet runs on the host, with the kubeconfig that it gets on joining")
	c.top.DropKeys("kubeProxy.ipvsMode", "Kubernetes has deprecated IPVS; for large clusters set kubernetes.kubeProxy.config.mode to nftables")
	c.top.DropKeys("kubeDns.dnsDeploymentResources kubeDns.nodeLocalResolver kubeDns.nodeLocalResolverOptions kubeDns.ttl kubeDns.deployToControllers "+
		"kubeDns.antiAffinityAvailabilityZone kubeDns.autoscaler kubeDns.extraCoreDNSConfig kubeDns.additionalZoneCoreDNSConfig kubeDns.dnsmasq",
		"CoreDNS runs as kubeadm installs it; kubernetes.coreDNS has its settings")
	c.top.DropKeys("kubernetes.podAutoscalerUseRestClient kubernetes.apiServer.targetRamMb addons.rescheduler", "Kubernetes has removed it")
	c.top.DropKeys("kubernetes.apiServer.resources kubernetes.controllerManager.resources kubernetes.kubeScheduler.resources",
		"the control plane's pods have kubeadm's requests and no limits")
	c.top.DropKeys("kubernetes.networking.selfHosting.typha kubernetes.networking.selfHosting.typhaResources", "Calico's operator runs and sizes Typha")
	c.top.DropKeys("addons.prometheus", "open ports with a role's `ingress`")
	c.top.DropKeys("addons.apiserverAggregator", "the aggregation layer is always on")
	c.top.DropKeys("kubeAwsPlugins.kiam kubeAwsPlugins.kube2iam experimental.kiamSupport experimental.kube2IamSupport", podRoles)
	c.top.DropKeys("kubeAwsPlugins.awsIamAuthenticator kubernetes.authentication.awsIAM experimental.dex", "use kubernetes.oidc, or EKS and its access entries")
	c.top.DropKeys("kubeAwsPlugins.upgradeHelper", "controllers are replaced one at a time, each after the last has signalled")
	c.top.DropKeys("experimental.awsEnvironment", environment)
	c.top.DropKeys("experimental.awsNodeLabels experimental.nodeLabel", cloudLabels)
	c.top.DropKeys("experimental.gpuSupport", "use an image with drivers, or NVIDIA's GPU operator")
	c.top.DropKeys("experimental.authentication.webhook experimental.admission.eventRateLimit",
		"write its file with controllers.files, and set kubernetes.apiServer.flags and volumes")
	c.top.DropKeys("experimental.admission.podSecurityPolicy experimental.admission.denyEscalatingExec experimental.admission.initializers",
		"Kubernetes has removed it")
	c.top.DropKeys("experimental.disableSecurityGroupIngress experimental.skipIOPerformanceEtcdVolumeCheck", "kac has no such switch")
	// These apply to the 2016 form's workers, which have taken them if there are any.
	for _, key := range []string{"ephemeralImageStorage", "loadBalancer", "targetGroup"} {
		c.experimental.Get(key).Enabled()
	}
	c.experimental.Know("taints kubeletOpts")
	c.top.Get("worker").Know("count instanceType autoScalingGroup spotFleet")
	c.top.Get("controller").Know("loadBalancer")
	c.top.Know("workerCount workerInstanceType workerRootVolumeSize workerRootVolumeType workerRootVolumeIOPS workerCreateTimeout workerSpotPrice " +
		"workerSecurityGroupIds workerTenancy createRecordSet hostedZone hostedZoneId recordSetTTL internetGateway internetGatewayId")
	for _, plugin := range c.top.Get("kubeAwsPlugins").Entries() {
		if plugin.Key() != "clusterAutoscaler" {
			plugin.DropIfOn("rewrite the plugin in CUE, under `plugins`")
		}
	}
}

func dropInGroup(n *source.Node) {
	n.DropKeys("raid0Mounts", "use one gp3 volume with more throughput, or build the array in a unit")
	n.DropKeys("customSettings", cueValues)
	n.DropKeys("iam.role.policy", "write the statements in iam.statements")
}

func dropInPool(n *source.Node) {
	dropImages(n)
	n.DropKeys("apiEndpointName", ownEndpoint)
	n.DropKeys("nodePoolRollingStrategy", stackOrder)
	n.DropKeys("awsEnvironment", environment)
	n.DropKeys("awsNodeLabels", cloudLabels)
	n.DropKeys("gpu", "use an image with drivers, or NVIDIA's GPU operator")
	n.DropKeys("kiamSupport kube2IamSupport", podRoles)
	n.DropKeys("clusterAutoscalerSupport", "the autoscaler has its own role, and runs on any node")
	n.DropKeys("kubeAwsPlugins", "rewrite the plugin in CUE, under `plugins`")
}

// dropImages names the overrides of images, which the top and each pool can have.
func dropImages(n *source.Node) {
	const why = "kac runs none of kube-aws's images; for a mirror see `downloads` and registryMirrors"
	keys := "hyperkubeImageRepo awsCliImageRepo awsCliTag AwsCliImage"
	for name := range strings.FieldsSeq("hyperkube awsCli calicoNode calicoCni calicoCtl calicoPolicyController calicoKubeControllers clusterAutoscaler " +
		"clusterProportionalAutoscaler kubeDns kubeDnsMasq coreDns kubeRescheduler dnsMasqMetrics execHealthz helm tiller heapster metricsServer " +
		"addonResizer kubeDashboard kubernetesDashboard pause flannel dex journaldCloudWatchLogs kube2iam kiam") {
		keys += " " + name + "Image"
	}
	for name := range strings.FieldsSeq("calicoNode calicoCni flannel flannelCni typha") {
		keys += " kubernetes.networking.selfHosting." + name + "Image"
	}
	n.DropKeys(keys, why)
}
