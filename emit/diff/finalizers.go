package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// The stacks are deployed before the add-ons. So a role that leaves together with objects is gone when they are deleted.

// These match the actions, and the names of the managed policies, with which a controller deletes what an object has made.
var (
	deletesLoadBalancers = regexp.MustCompile(`(?i)elasticloadbalancing:(\*|Delete)|LoadBalancerController|ElasticLoadBalancingFullAccess`)
	deletesVolumes       = regexp.MustCompile(`(?i)ec2:DeleteVolume|elasticfilesystem:DeleteAccessPoint|E[BF]SCSIDriver`)
)

// ownReleases are those of the built-in add-ons, which make no load balancer.
var ownReleases = []string{
	"aws-ebs-csi-driver", "aws-efs-csi-driver", "aws-load-balancer-controller", "aws-node-termination-handler", "cluster-autoscaler", "karpenter", "metrics-server",
}

// checkFinalizers is given what the applier will delete.
func (c *comparison) checkFinalizers(going []plan.Owned) {
	if going == nil {
		return
	}
	balanced := c.old.servicesWithLoadBalancers()
	for _, old := range c.old.stacks {
		next := c.new.stack(old.base)
		if !next.exists() {
			continue // it is pruned after the add-ons
		}
		for _, id := range sorted.Keys(old.resources) {
			if textAt(old.resources[id], "Type") != "AWS::IAM::Role" || id == karpenterController && c.old.runsKarpenter() {
				continue // deploy.sh deletes the objects of kac's own Karpenter first
			}
			was, is := permissionsText(old.resources[id]), permissionsText(next.resources[id])
			loses := func(power *regexp.Regexp) bool { return power.MatchString(was) && !power.MatchString(is) }
			balancers, volumes := loses(deletesLoadBalancers), loses(deletesVolumes)
			// Any pod's role may be that of an operator, such as those of ACK, Crossplane and Karpenter.
			operator := next.resources[id] == nil && (strings.HasPrefix(id, "ServiceAccountRole") || strings.HasPrefix(id, "RoleOfAddon"))
			var stuck []string
			for _, o := range going {
				_, group, _ := strings.Cut(o.Kind, ".")
				if group == "karpenter.k8s.aws" && c.old.runsKarpenter() {
					continue // The role that finalizes these is Karpenter's.
				}
				if balancers && (balanced[o] || mayHaveLoadBalancer(o)) || volumes && mayHaveVolume(o) || operator && strings.Contains(group, "aws") {
					stuck = append(stuck, describeOwned(o))
				}
			}
			if stuck != nil {
				c.find(hazard.RoleGoesFirst, old.base+"/"+id+": "+strings.Join(stuck, ", "))
			}
		}
	}
}

func permissionsText(role object) string {
	return indented(list{at(role, "Properties", "Policies"), at(role, "Properties", "ManagedPolicyArns")})
}

// mayHaveLoadBalancer counts a release, as its chart is not at hand.
func mayHaveLoadBalancer(o plan.Owned) bool {
	return o.Kind == plan.ReleaseKind && !slices.Contains(ownReleases, o.Name) ||
		slices.Contains([]string{"Gateway.gateway.networking.k8s.io", "Ingress.networking.k8s.io", "Namespace", "TargetGroupBinding.elbv2.k8s.aws"}, o.Kind)
}

func mayHaveVolume(o plan.Owned) bool {
	return slices.Contains([]string{"Namespace", "PersistentVolume", "PersistentVolumeClaim", "VolumeSnapshot.snapshot.storage.k8s.io"}, o.Kind)
}

// servicesWithLoadBalancers counts the annotation too, which the load balancer controller heeds on a Service of any type.
func (c *cluster) servicesWithLoadBalancers() map[plan.Owned]bool {
	services := map[plan.Owned]bool{}
	for _, o := range c.kubernetesObjects() {
		annotated := at(o, "metadata", "annotations", "service.beta.kubernetes.io/aws-load-balancer-type") != nil
		if o["kind"] == "Service" && (textAt(o, "spec", "type") == "LoadBalancer" || annotated) {
			services[plan.Owned{Kind: "Service", Namespace: cmp.Or(textAt(o, "metadata", "namespace"), "default"), Name: textAt(o, "metadata", "name")}] = true
		}
	}
	return services
}
