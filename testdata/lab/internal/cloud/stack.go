package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
)

type stack struct {
	cloud      *Cloud
	name, id   string
	tags       map[string]string
	template   *Template
	resources  map[string]*resource // by logical ID
	outputs    map[string]string
	inProgress bool
}

// Deploy creates or updates a stack. Like CloudFormation, it starts each resource as soon as those that
// it names are complete, and a group is complete when its machines have signalled. It does not roll back.
func (c *Cloud) Deploy(ctx context.Context, name string, template *Template, tags map[string]string) error {
	c.mu.Lock()
	s := c.stacks[name]
	if s == nil {
		s = &stack{cloud: c, name: name, id: c.arn("cloudformation", "stack/"+name+"/"+randomHex(32)), resources: map[string]*resource{}}
		c.stacks[name] = s
	}
	s.template, s.tags, s.inProgress = template, tags, true
	c.mu.Unlock()

	complete := map[string]chan struct{}{}
	for id := range template.Resources {
		complete[id] = make(chan struct{})
	}
	group, groupContext := errgroup.WithContext(ctx)
	for id := range template.Resources {
		group.Go(func() error {
			dependencies, err := template.dependencies(id)
			if err != nil {
				return err
			}
			if err := After(groupContext, complete, dependencies); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			if err := s.apply(groupContext, id); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			close(complete[id])
			return nil
		})
	}
	err := group.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	s.inProgress = false
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		return fmt.Errorf("stack %s: %w", name, err)
	}
	return nil
}

// After waits until the named channels are closed. If time runs out, it lets those that
// it waits for fail first, since they know why.
func After(ctx context.Context, complete map[string]chan struct{}, names []string) error {
	for _, name := range names {
		select {
		case <-complete[name]:
		case <-ctx.Done():
			pause(context.Background())
			return fmt.Errorf("waiting for %s: %w", name, ctx.Err())
		}
	}
	return nil
}

func (s *stack) apply(ctx context.Context, logicalID string) error {
	s.cloud.mu.Lock()
	r, created, err := s.put(logicalID)
	s.cloud.mu.Unlock()
	if err == nil && r.kind == groupType {
		return s.cloud.settle(ctx, r, s.template.Resources[logicalID], created)
	}
	return err
}

// finish deletes what the template no longer has, and publishes its outputs.
func (s *stack) finish() error {
	for id, r := range s.resources {
		if s.template.Resources[id] != nil {
			continue
		}
		if len(s.cloud.members(r)) > 0 {
			return fmt.Errorf("%s: the lab deletes no group that has machines", id)
		}
		delete(s.resources, id)
		delete(s.cloud.resources, r.id)
	}
	s.outputs = map[string]string{}
	for name, output := range s.template.Outputs {
		value, err := evaluate(s, output.Value)
		text, isText := value.(string)
		if err != nil || !isText {
			return fmt.Errorf("output %s is not text: %v, %w", name, value, err)
		}
		s.outputs[name] = text
		if output.Export != nil {
			s.cloud.exports[output.Export.Name] = text
		}
	}
	return s.cloud.filter()
}

func (s *stack) ref(name string) (string, error) {
	pseudo := map[string]string{
		"AWS::AccountId": account, "AWS::Partition": "aws", "AWS::Region": s.cloud.region,
		"AWS::StackId": s.id, "AWS::StackName": s.name, "AWS::URLSuffix": "amazonaws.com",
	}
	switch {
	case pseudo[name] != "":
		return pseudo[name], nil
	case s.template.Parameters[name].Type == "AWS::EC2::Image::Id":
		return "ami-00000000000000000", nil
	case s.resources[name] != nil:
		return s.resources[name].id, nil
	}
	return "", fmt.Errorf("unresolved reference to %s", name)
}

func (s *stack) attribute(logicalID, name string) (string, error) {
	if r := s.resources[logicalID]; r != nil && r.attributes[name] != "" {
		return r.attributes[name], nil
	}
	return "", fmt.Errorf("the lab knows no attribute %s.%s", logicalID, name)
}

func (s *stack) imported(export string) (string, error) {
	if value, ok := s.cloud.exports[export]; ok {
		return value, nil
	}
	return "", fmt.Errorf("no export is named %s", export)
}

// Description is a stack as DescribeStacks has it.
type Description struct {
	StackName, StackStatus string
	Outputs                []Output
}

// Output is a stack's output.
type Output struct{ OutputKey, OutputValue string }

// DescribeStacks lists the stacks by name.
func (c *Cloud) DescribeStacks() []Description {
	c.mu.Lock()
	defer c.mu.Unlock()
	var stacks []Description
	for _, name := range slices.Sorted(maps.Keys(c.stacks)) {
		description := Description{StackName: name, StackStatus: "CREATE_COMPLETE"}
		for key, value := range c.stacks[name].outputs {
			description.Outputs = append(description.Outputs, Output{key, value})
		}
		stacks = append(stacks, description)
	}
	return stacks
}

// Output returns a stack's output, or "".
func (c *Cloud) Output(stackName, key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.stacks[stackName]; s != nil {
		return s.outputs[key]
	}
	return ""
}
