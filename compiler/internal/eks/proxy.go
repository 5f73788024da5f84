package eks

import "github.com/kac-project/kac/internal/plan"

// planProxy names EKS's own workloads that call AWS. Their add-ons take no proxy in their configurations (aws/containers-roadmap
// 2480 and 2579, aws/eks-pod-identity-agent 31), so the pipeline sets the variables.
func (c *cluster) planProxy() {
	e, proxy := c.plan.EKS, c.nodeProxy()
	if proxy == nil {
		return
	}
	proxy.Direct = append(proxy.Direct, c.podIdentityAgent()...)
	e.ProxyVariables = proxy.Variables()
	for _, w := range []struct {
		addon, object string
		preinstalled  bool
	}{
		{vpcCNIAddon, "daemonset/aws-node", true},
		{kubeProxyAddon, "daemonset/kube-proxy", true},
		{podIdentityAddon, "daemonset/eks-pod-identity-agent", false},
		{efsAddon, "deployment/efs-csi-controller", false},
	} {
		runs := w.preinstalled && e.PreinstalledAddons && e.Existing == nil || c.addonNamed(w.addon) != nil
		// kube-proxy calls only the API server.
		if runs && (w.addon != kubeProxyAddon || !e.PrivateAccess) {
			e.Proxied = append(e.Proxied, plan.Workload{Object: w.object, NeedsNodes: !knownAddonOf(w.addon).daemon, Network: w.addon == vpcCNIAddon})
		}
	}
}
