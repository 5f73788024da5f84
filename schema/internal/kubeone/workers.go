package kubeone

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/kac-project/kac/schema/internal/tree"
)

const (
	kubeletAnnotation    = "v1.kubelet-config.machine-controller.kubermatic.io/"
	autoscalerAnnotation = "cluster.k8s.io/cluster-api-autoscaler-node-group-"
)

func (t *translation) workerSets(sets value) {
	for key, set := range sets.entries() {
		r, provider := t.newRole("nodePools", key, set), set.field("providerSpec")
		set.field("name").take() // the key wins, as in KubeOne
		r.size(set.field("replicas"), provider.field("annotations"))
		r.putEach(provider.field("labels"), "labels")
		r.put(provider.field("taints").list(taint), "taints")
		r.put(provider.field("sshPublicKeys").list(func(v value) *tree.Node { return v.mapped(strings.TrimSpace) }), "ssh", "authorizedKeys")
		provider.field("operatingSystemSpec").field("distUpgradeOnBoot").expect(false, "a machine runs its image as it is")
		setting := func(name string) value {
			return provider.field("machineObjectAnnotations").field(kubeletAnnotation + name)
		}
		r.kubelet(setting("SystemReserved"), setting("KubeReserved"), setting("EvictionHard"), setting("MaxPods"))

		cloud := provider.field("cloudProviderSpec")
		sameOS, sameRegion := r.operatingSystem(provider.field("operatingSystem")), r.place(cloud)
		switch image := cloud.field("ami"); {
		case r.gave("imageID"), sameOS && sameRegion:
			r.put(image.take(), "imageID")
		default:
			image.skip("the pool has another operating system or region")
		}
		r.instances(cloud)
		r.rootVolume(cloud)
	}
	t.askForRanges()
}

func taint(v value) *tree.Node {
	if !v.present() {
		return nil
	}
	result := newStruct(v.node)
	for key, field := range v.entries() {
		result.Fields[key] = field.node
	}
	return result
}

// size is a count, or the autoscaler's bounds if they differ from it.
func (r role) size(replicas, annotations value) {
	count := replicas.whole()
	least, most := annotations.field(autoscalerAnnotation+"min-size").whole(), annotations.field(autoscalerAnnotation+"max-size").whole()
	least, most = cmp.Or(least, count), cmp.Or(most, count)
	fixed := count != nil && wholeOf(least) == wholeOf(count) && wholeOf(most) == wholeOf(count)
	switch bounded := r.gave("min") || r.gave("max"); {
	case r.gave("count"):
	case fixed && !bounded:
		r.put(count, "count")
	default:
		r.put(least, "min")
		r.put(most, "max")
		if !bounded && count != nil && wholeOf(count) != wholeOf(least) {
			delete(r.t.used, replicas.node)
			replicas.skip("a pool with bounds starts at its least size")
		}
	}
}

func (r role) instances(cloud value) {
	if instanceType := cloud.field("instanceType").take(); !r.gave("instanceTypes") {
		r.put(instanceType, "instanceType")
	}
	r.putEach(cloud.field("tags"), "tags")

	switch profile := cloud.field("instanceProfile"); {
	case r.gave("iam", "instanceProfileARN"), r.gave("iam", "roleARN"):
		profile.take()
	case strings.HasPrefix(textOf(profile.node), "arn:"):
		r.put(profile.take(), "iam", "instanceProfileARN")
	default:
		profile.skip("kac makes the pool a role that can read its config; to keep this profile, set iam.instanceProfileARN")
	}

	if spot := cloud.field("isSpotInstance"); spot.flag(false) {
		r.put(spot.node, "spot")
	}
	price, spot := cloud.field("spotInstanceConfig").field("maxPrice"), r.t.settled(r.at.Field("spot")...)
	switch dollars, err := strconv.ParseFloat(textOf(price.node), 64); {
	case err == nil && dollars == 0:
		price.take()
	case spot != nil && spot.Scalar == true:
		r.put(price.take(), "spotMaxPrice")
	default:
		price.skip("the pool has no spot instances")
	}
}

func (r role) rootVolume(cloud value) {
	r.put(cloud.field("diskSize").nonzero(), "rootVolume", "sizeGiB")
	r.put(cloud.field("diskType").take(), "rootVolume", "type")
	cloud.field("ebsVolumeEncrypted").expect(true, "kac encrypts every volume")

	const gp3Baseline = 3000
	volumeType := cmp.Or(textOf(r.t.settled(r.at.Field("rootVolume", "type")...)), textOf(r.t.settled("machines", "rootVolume", "type")), "gp3")
	from := cloud.field("diskIops")
	switch iops := from.nonzero(); {
	case iops == nil:
	case volumeType == "io1", volumeType == "io2", volumeType == "gp3" && wholeOf(iops) >= gp3Baseline:
		r.put(iops, "rootVolume", "iops")
	default:
		delete(r.t.used, from.node)
		from.skip("a %s volume cannot be given this rate", volumeType)
	}
}
