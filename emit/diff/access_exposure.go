package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
)

// The annotations are those of the AWS Load Balancer Controller. AWS's cloud controller reads some of them too.

func (s *survey) addService(name string, service object) {
	kind := textAt(service, "spec", "type")
	if kind != "LoadBalancer" && kind != "NodePort" {
		return
	}
	h := s.holder(name)
	h.open(hazard.IngressOpened, "is offered outside the cluster, as a "+kind)
	annotation := func(key string) string {
		return textAt(service, "metadata", "annotations", "service.beta.kubernetes.io/"+key)
	}
	switch scheme := annotation("aws-load-balancer-scheme"); {
	case kind == "LoadBalancer" && scheme == "internet-facing":
		h.open(hazard.MadePublic, "faces the internet")
	case kind == "NodePort" || scheme == "internal" || !slices.Contains([]string{"", "false"}, annotation("aws-load-balancer-internal")):
		h.guard(hazard.MadePublic, "may face the internet")
	}
	if kind != "LoadBalancer" {
		return
	}
	ranges := texts(at(service, "spec", "loadBalancerSourceRanges"))
	if len(ranges) == 0 {
		ranges = strings.Split(cmp.Or(annotation("load-balancer-source-ranges"), everyone), ",")
	}
	for _, port := range listAt(service, "spec", "ports") {
		for _, cidr := range ranges {
			number := at(port, "port")
			h.addIngress(object{"IpProtocol": cmp.Or(textAt(port, "protocol"), "TCP"), "FromPort": number, "ToPort": number, "CidrIp": strings.TrimSpace(cidr)})
		}
	}
}

func (h *holder) addIngressObject(ingress object) {
	for _, rule := range listAt(ingress, "spec", "rules") {
		h.open(hazard.IngressOpened, "is offered outside the cluster, for "+cmp.Or(textAt(rule, "host"), "any host"))
	}
	annotations := at(ingress, "metadata", "annotations")
	if textAt(annotations, "alb.ingress.kubernetes.io/scheme") == "internet-facing" {
		h.open(hazard.MadePublic, "faces the internet")
	}
	if textAt(annotations, "alb.ingress.kubernetes.io/inbound-cidrs") != "" {
		h.guard(hazard.IngressOpened, "no longer limits its clients' ranges")
	}
}
