package compiler

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// refuseEKSFields is for a cluster without an eks block.
func (c *compilation) refuseEKSFields() {
	for _, name := range sorted.Keys(c.spec.NodePools) {
		c.refuse(diag.At("nodePools", name), "this is for a pool of an EKS cluster, and there is no eks block",
			"managed", "accelerator", "releaseVersion", "nodeRepair", "bootCommands", "bottlerocket")
	}
}

// refuseSelfManagedFields is for a cluster with one.
func (c *compilation) refuseSelfManagedFields() {
	top, kubernetes := diag.At(), diag.At("kubernetes")
	c.refuse(top, "EKS runs etcd itself", "etcd")
	c.refuse(top, "EKS runs the control plane itself", "controllers")
	c.refuse(top, "EKS has one endpoint of its own; see eks.publicAccess and eks.privateAccess", "apiEndpoints")
	c.refuse(top, "EKS's images hold their software already, so its nodes download none", "downloads")
	c.refuse(top, "existing hosts join with a bootstrap token, which EKS does not support", "staticWorkers")
	c.refuse(top, "EKS keeps the cluster's keys, and people sign in through IAM", "credentials")

	c.refuse(kubernetes, "EKS fixes its audit policy; add \"audit\" to eks.logs to get the log", "audit")
	c.refuse(kubernetes, "EKS has a token issuer of its own", "serviceAccountIssuer")
	c.refuse(kubernetes, "EKS fixes its control plane's feature gates; kubelet.featureGates sets those of the nodes", "featureGates")
	c.refuse(kubernetes, "EKS runs this component and takes no settings for it", "apiServer", "controllerManager", "scheduler")
	c.refuse(kubernetes, `on EKS kube-proxy is an add-on; set eks.addons."kube-proxy".configuration`, "kubeProxy")
	c.refuse(kubernetes, "EKS does not use kubeadm", "kubeadm")

	c.refuse(networkField(), "on EKS pods take their addresses from the subnets", "podCIDR", "nodePrefixLength")
	c.refuse(networkField(), `on EKS the VPC CNI is the pod network; set eks.addons."vpc-cni", or eks.preinstalledAddons to false for one of your own`, "cni")
	for _, name := range sorted.Keys(c.spec.Network.Subnets) {
		if c.spec.Network.Subnets[name].Kind == spec.EtcdSubnet {
			c.report.Errorf(networkField("subnets", name, "kind"), "EKS runs etcd itself, so nothing would use this subnet")
		}
	}
	c.refuseUnusedMachineFields()
}

// refuseUnusedMachineFields lets `machines` hold what only self-managed pools use, as long as there is one.
func (c *compilation) refuseUnusedMachineFields() {
	if len(c.spec.NodePools) == 0 {
		c.refuse(diag.At(), "this is for the machines of nodePools, and there are none", "machines", "proxy")
		return
	}
	for _, pool := range c.spec.NodePools {
		if !isManaged(pool) {
			return
		}
	}
	c.refuseSelfManagedMachineFields(diag.At("machines"))
}

func (c *compilation) refuseSelfManagedMachineFields(at diag.Path) {
	c.refuse(at, "EKS itself waits for the nodes of a managed node group; this is for a pool with managed: false", "signalTimeoutMinutes")
	c.refuse(at.Field("iam"), "EKS makes the instance profile of a managed node group; give roleARN, or set managed: false", "instanceProfileARN")
}

func isManaged(pool spec.NodePool) bool { return pool.Managed == nil || *pool.Managed }
