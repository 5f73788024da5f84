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
	if provider := c.top.Get("kubeDns", "provider"); provider.Text() != "coredns" {
		provider.Drop("the cluster's DNS is CoreDNS")
	}
	if identity := c.top.Get("etcd", "memberIdentityProvider"); identity.Text() != "eni" {
		identity.Drop("each member has a network interface with a fixed address")
	}
	c.top.DropAll([]source.Unsupported{
		{Keys: "controllerIP", Why: "controllers are a group behind a load balancer, and have no fixed address"},
		{Keys: "cloudformation cloudFormationStreaming", Why: "kac only writes the stacks; your pipeline deploys them"},
		{Keys: "customSettings", Why: cueValues},
		{Keys: "artifactURL", Why: "for a mirror see `downloads`"},
		{Keys: "hostOS", Why: "set a prompt or a banner with `files`"},
		{Keys: "worker.apiEndpointName", Why: ownEndpoint},
		{Keys: "worker.nodePoolRollingStrategy", Why: stackOrder},
		{Keys: "etcd.version", Why: "kac pins the etcd that suits the Kubernetes version"},
		{Keys: "etcd.disasterRecovery", Why: "restoring a snapshot is a documented step, not an automatic one"},
		{Keys: "etcd.internalDomainName etcd.manageRecordSets etcd.hostedZone etcd.nodes", Why: "members are named etcd-0 and so on, and reached by address"},
		{Keys: "sharedPersistentVolume", Why: "use addons.efsCSI"},
		{Keys: "kubeResourcesAutosave", Why: "etcd's snapshots hold every resource; for single ones use Velero"},
		{Keys: "cloudWatchLogging", Why: "run a log agent, with a role from serviceAccounts"},
		{Keys: "kubeSystemNamespaceLabels", Why: "Kubernetes labels each namespace with kubernetes.io/metadata.name"},
		{Keys: "kubernetesDashboard kubeAwsPlugins.dashboard helmReleasePlugin", Why: ownInstall},
		{Keys: "kubelet.kubeconfig kubelet.mounts", Why: "the kubelet runs on the host, with the kubeconfig that it gets on joining"},
		{Keys: "kubeProxy.ipvsMode", Why: "Kubernetes has deprecated IPVS; for large clusters set kubernetes.kubeProxy.config.mode to nftables"},
		{
			Keys: "kubeDns.dnsDeploymentResources kubeDns.nodeLocalResolver kubeDns.nodeLocalResolverOptions kubeDns.ttl kubeDns.deployToControllers " +
				"kubeDns.antiAffinityAvailabilityZone kubeDns.autoscaler kubeDns.extraCoreDNSConfig kubeDns.additionalZoneCoreDNSConfig kubeDns.dnsmasq",
			Why: "CoreDNS runs as kubeadm installs it; change it in the cluster",
		},
		{Keys: "kubernetes.podAutoscalerUseRestClient kubernetes.apiServer.targetRamMb addons.rescheduler", Why: "Kubernetes has removed it"},
		{Keys: "kubernetes.apiServer.resources kubernetes.controllerManager.resources kubernetes.kubeScheduler.resources", Why: "the control plane's pods have kubeadm's requests and no limits"},
		{Keys: "kubernetes.networking.selfHosting.typha kubernetes.networking.selfHosting.typhaResources", Why: "Calico's operator runs and sizes Typha"},
		{Keys: "addons.prometheus", Why: "open ports with a role's `ingress`"},
		{Keys: "addons.apiserverAggregator", Why: "the aggregation layer is always on"},
		{Keys: "kubeAwsPlugins.kiam kubeAwsPlugins.kube2iam experimental.kiamSupport experimental.kube2IamSupport", Why: podRoles},
		{Keys: "kubeAwsPlugins.awsIamAuthenticator kubernetes.authentication.awsIAM experimental.dex", Why: "use kubernetes.oidc, or EKS and its access entries"},
		{Keys: "kubeAwsPlugins.upgradeHelper", Why: "controllers are replaced one at a time, each after the last has signalled"},
		{Keys: "experimental.awsEnvironment", Why: environment},
		{Keys: "experimental.awsNodeLabels experimental.nodeLabel", Why: cloudLabels},
		{Keys: "experimental.gpuSupport", Why: "use an image with drivers, or NVIDIA's GPU operator"},
		{Keys: "experimental.authentication.webhook experimental.admission.eventRateLimit", Why: "write its file with controllers.files, and set kubernetes.apiServer.flags and volumes"},
		{Keys: "experimental.admission.podSecurityPolicy experimental.admission.denyEscalatingExec experimental.admission.initializers", Why: "Kubernetes has removed it"},
		{Keys: "experimental.disableSecurityGroupIngress experimental.skipIOPerformanceEtcdVolumeCheck", Why: "kac has no such switch"},
	})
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

func unsupportedInGroups() []source.Unsupported {
	return []source.Unsupported{
		{Keys: "raid0Mounts", Why: "use one gp3 volume with more throughput, or build the array in a unit"},
		{Keys: "customSettings", Why: cueValues},
		{Keys: "iam.role.policy", Why: "write the statements in iam.statements"},
	}
}

func unsupportedInPools() []source.Unsupported {
	return []source.Unsupported{
		{Keys: "apiEndpointName", Why: ownEndpoint},
		{Keys: "nodePoolRollingStrategy", Why: stackOrder},
		{Keys: "awsEnvironment", Why: environment},
		{Keys: "awsNodeLabels", Why: cloudLabels},
		{Keys: "gpu", Why: "use an image with drivers, or NVIDIA's GPU operator"},
		{Keys: "kiamSupport kube2IamSupport", Why: podRoles},
		{Keys: "clusterAutoscalerSupport", Why: "the autoscaler has its own role, and runs on any node"},
		{Keys: "kubeAwsPlugins", Why: "rewrite the plugin in CUE, under `plugins`"},
	}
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
	n.DropAll([]source.Unsupported{{Keys: keys, Why: why}})
}
