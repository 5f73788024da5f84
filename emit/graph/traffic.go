package graph

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/text"
)

// traffic draws how people and nodes reach the API server, and how it reaches etcd.
func (d drawing) traffic() {
	server := d.controlPlane()
	if d.plan.EKS != nil {
		d.eksTraffic(server)
		return
	}
	clients := map[string]string{}
	endpoints := map[string]string{}
	for _, e := range d.plan.Endpoints {
		who, _ := reach(e)
		if clients[who] == "" {
			clients[who] = d.box(people, who)
		}
		endpoints[e.Name] = d.endpoint("endpoint "+e.Name, e)
		d.arrow(clients[who], endpoints[e.Name])
		d.arrow(endpoints[e.Name], server)
	}

	entrance := cmp.Or(endpoints[d.plan.NodeEndpoint.Name], server)
	if d.plan.NodeEndpoint.LoadBalancer == plan.NodesLoadBalancer {
		entrance = d.endpoint("endpoint for nodes", d.plan.NodeEndpoint)
		d.arrow(entrance, server)
	}
	for _, workers := range d.workers() {
		d.arrow(workers, entrance)
	}
}

// reach says who can reach an endpoint, and through what.
func reach(e plan.Endpoint) (who, through string) {
	switch {
	case e.LoadBalancer == "":
		return "Clients", "existing address" // kac does not know who can reach an existing address
	case e.Public:
		return "Internet", "public load balancer"
	}
	return "Private network", "internal load balancer"
}

// eksTraffic sends nodes to the private endpoint, as EKS does if there is one.
func (d drawing) eksTraffic(server string) {
	eks := d.plan.EKS
	entrance := server // The endpoints of an existing cluster are not known.
	if eks.PublicAccess {
		entrance = d.box(endpoint, "public endpoint", "port 443")
		d.arrow(d.box(people, "Internet"), entrance)
		d.arrow(entrance, server)
	}
	if eks.PrivateAccess && eks.Existing == nil {
		entrance = d.box(endpoint, "private endpoint", "port 443")
		d.arrow(entrance, server)
	}
	workers := d.workers()
	if eks.AutoMode != nil {
		workers = append(workers, d.box(pool, "Auto Mode", cmp.Or(strings.Join(eks.AutoMode.NodePools, ", "), "your own node pools")))
	}
	for _, profile := range eks.FargateProfiles {
		workers = append(workers, d.box(pool, "Fargate "+profile.Name))
	}
	for _, id := range workers {
		d.arrow(id, entrance)
	}
}

// controlPlane returns the box of the API servers.
func (d drawing) controlPlane() string {
	if d.plan.HasExistingEKS() {
		return d.box(controllers, "EKS control plane", "exists already")
	}
	if d.plan.EKS != nil {
		return d.box(controllers, "EKS control plane", "run by AWS")
	}
	members := d.plan.Etcd.Members
	var server, store string
	if group := d.plan.Controllers; group != nil {
		server = d.box(controllers, "controllers", machines(group), software(group))
		store = d.box(etcd, "etcd", fmt.Sprintf("%d × %s", len(members), members[0].Group.InstanceTypes[0]), software(members[0].Group))
	} else {
		server = d.box(controllers, "controllers", text.Count(len(members), "existing host"))
		store = d.box(etcd, "etcd", "on the same hosts")
	}
	d.arrow(server, store)
	return server
}

func (d drawing) endpoint(title string, e plan.Endpoint) string {
	address := fmt.Sprintf("port %d", e.Port)
	if host, _ := e.Host.Literal(); host != "" {
		address = fmt.Sprintf("%s:%d", host, e.Port)
	}
	_, through := reach(e)
	return d.box(endpoint, title, through, address)
}

func (d drawing) workers() (boxes []string) {
	own, rest := splitPools(d.plan.Pools)
	for _, p := range own {
		details := software(&p.Group)
		if p.EKS != nil && p.EKS.Managed {
			details += ", managed"
		}
		boxes = append(boxes, d.box(pool, "pool "+p.Name, machines(&p.Group), details))
	}
	if len(rest) > 0 {
		least, most := 0, 0
		for _, p := range rest {
			least, most = least+p.Min, most+p.Max
		}
		boxes = append(boxes, d.box(pool, text.Count(len(rest), "more pool"), size(least, most)+" machines"))
	}

	var groups []string
	hosts := map[string]int{}
	for _, host := range d.plan.Hosts {
		if host.ControlPlane {
			continue
		}
		if hosts[host.Group]++; hosts[host.Group] == 1 {
			groups = append(groups, host.Group)
		}
	}
	for _, group := range groups {
		boxes = append(boxes, d.box(pool, "workers "+group, text.Count(hosts[group], "existing host")))
	}
	return boxes
}

func machines(group *plan.Group) string {
	types := group.InstanceTypes[0]
	if len(group.InstanceTypes) > 1 {
		types += " or others"
	}
	return size(group.Min, group.Max) + " × " + types
}

func software(group *plan.Group) string {
	details := []string{string(group.Image.OS), string(group.Image.Architecture)}
	if group.Spot != nil {
		details = append(details, "spot")
	}
	return strings.Join(details, ", ")
}
