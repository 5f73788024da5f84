package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

type launchTemplateVersion struct{ LaunchTemplateID, Version string }

type autoScalingGroup struct {
	MinSize           int `json:",string"`
	MaxSize           int `json:",string"`
	AvailabilityZones []string
	VPCZoneIdentifier []string
	TargetGroupARNs   []string
	LaunchTemplate    launchTemplateVersion
}

// members returns a group's instances that are not terminated.
func (c *Cloud) members(group *resource) []*Instance {
	return slices.DeleteFunc(slices.Clone(c.instances), func(i *Instance) bool { return i.group != group || i.terminated })
}

// settle brings a group to its size, and replaces the machines of older launch templates.
func (c *Cloud) settle(ctx context.Context, group *resource, declaration *Declaration, created bool) error {
	c.mu.Lock()
	p, members := read[autoScalingGroup](group), c.members(group)
	c.mu.Unlock()
	if created {
		launched, err := c.launchMany(group, p.MinSize)
		if err != nil {
			return err
		}
		signals := declaration.CreationPolicy.ResourceSignal.Count
		if signals > len(launched) {
			return fmt.Errorf("%d machines cannot send %d signals", len(launched), signals)
		}
		return awaitAll(ctx, launched[:signals])
	}

	if len(members) > p.MaxSize {
		c.Terminate(members[p.MaxSize:]...)
		members = members[:p.MaxSize]
	}
	size := max(len(members), p.MinSize)
	policy := declaration.UpdatePolicy.AutoScalingRollingUpdate
	outdated := slices.DeleteFunc(slices.Clone(members), func(i *Instance) bool { return policy == nil || i.template == p.LaunchTemplate })
	running := len(members)
	grow := func(to int) error {
		launched, err := c.launchMany(group, to-running)
		running += len(launched)
		if err != nil || policy == nil || !policy.WaitOnResourceSignals {
			return err
		}
		return awaitAll(ctx, launched)
	}
	for len(outdated) > 0 {
		if policy.MinInstancesInService >= p.MaxSize {
			return errors.New("MinInstancesInService must be less than MaxSize")
		}
		// CloudFormation first grows the group, if a batch could not leave otherwise.
		if err := grow(min(policy.MinInstancesInService+policy.MaxBatchSize, p.MaxSize)); err != nil {
			return err
		}
		batch := outdated[:min(len(outdated), policy.MaxBatchSize, running-policy.MinInstancesInService)]
		c.Terminate(batch...)
		outdated, running = outdated[len(batch):], running-len(batch)
		if err := grow(size); err != nil {
			return err
		}
	}
	return grow(size)
}

func (c *Cloud) launchMany(group *resource, count int) (launched []*Instance, err error) {
	for range count {
		instance, err := c.launch(group)
		if err != nil {
			return launched, err
		}
		launched = append(launched, instance)
	}
	return launched, nil
}

// Terminate shuts instances down, and frees their interfaces and volumes.
func (c *Cloud) Terminate(instances ...*Instance) {
	var all sync.WaitGroup
	for _, instance := range instances {
		all.Go(func() { c.terminate(instance) })
	}
	all.Wait()
}

// Reboot shuts instances down, and starts them when all are off.
func (c *Cloud) Reboot(instances ...*Instance) (err error) {
	var all sync.WaitGroup
	for _, instance := range instances {
		all.Go(instance.Shutdown)
	}
	all.Wait()
	for _, instance := range instances {
		err = errors.Join(err, instance.Start())
	}
	return err
}

func awaitAll(ctx context.Context, instances []*Instance) error {
	for _, instance := range instances {
		if err := instance.AwaitSignal(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Group returns the machines of the group that has this logical ID in the stack.
func (c *Cloud) Group(stackName, logicalID string) []*Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.stacks[stackName]; s != nil && s.resources[logicalID] != nil {
		return c.members(s.resources[logicalID])
	}
	return nil
}

// LaunchSuccessor does what Auto Scaling does when an instance has been terminated.
func (c *Cloud) LaunchSuccessor(old *Instance) (*Instance, error) { return c.launch(old.group) }

// Instances returns all that were ever launched.
func (c *Cloud) Instances() []*Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.instances)
}
