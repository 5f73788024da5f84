package cloudformation

// extend adds what plugins ask for to the stacks.
func (b *builder) extend() {}
