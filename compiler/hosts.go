package compiler

// placeEtcdOnHosts runs a member on each existing control-plane host.
func (c *compilation) placeEtcdOnHosts() {
	for _, host := range c.spec.Controllers.Hosts {
		c.addEtcdMember(nil, host.PrivateAddress)
	}
}

// planHosts gives each existing machine its config. It runs in both modes; c.nodes is nil under EKS.
func (c *compilation) planHosts() {}

// admitHosts lets existing machines, which are in none of kac's security groups, in by their addresses.
func (c *compilation) admitHosts(rules []nodeRule) {}
