package source

// Omit warns that the node is left out, unless it says nothing, and makes it read as absent from then on.
func (n *Node) Omit(why string) {
	if n.Given() && !n.zero() {
		n.Warnf("this is left out: %s", why)
	}
	n.value, n.children, n.byKey, n.settled = nil, nil, nil, true
}
