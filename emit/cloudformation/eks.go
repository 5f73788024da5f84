package cloudformation

// eks adds every stack that follows the network's.
func (b *builder) eks() {}
