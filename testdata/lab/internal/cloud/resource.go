package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

// The types that do something in the lab. Any other just gets an ID and an ARN.
const (
	balancerType       = "AWS::ElasticLoadBalancingV2::LoadBalancer"
	bucketType         = "AWS::S3::Bucket"
	classicType        = "AWS::ElasticLoadBalancing::LoadBalancer"
	groupType          = "AWS::AutoScaling::AutoScalingGroup"
	hookType           = "AWS::AutoScaling::LifecycleHook"
	ingressType        = "AWS::EC2::SecurityGroupIngress"
	interfaceType      = "AWS::EC2::NetworkInterface"
	launchTemplateType = "AWS::EC2::LaunchTemplate"
	listenerType       = "AWS::ElasticLoadBalancingV2::Listener"
	recordType         = "AWS::Route53::RecordSet"
	securityGroupType  = "AWS::EC2::SecurityGroup"
	subnetType         = "AWS::EC2::Subnet"
	volumeType         = "AWS::EC2::Volume"
)

// resourceState is what an update changes, and a rollback restores.
type resourceState struct {
	properties map[string]any // evaluated
	metadata   any            // evaluated
	version    int            // of a launch template
}

type resource struct {
	resourceState
	kind, logicalID, id string
	status              string
	stack               *stack
	attributes          map[string]string

	versions   []launchTemplate // from version 1
	address    netip.Addr       // of an interface or a load balancer
	disk       *machine.Disk    // of a volume
	attachedTo *Instance
	classic    *classicBalancer
	proxy      *proxy // of a target group that a listener uses
}

func compareResources(a, b *resource) int {
	return cmp.Or(cmp.Compare(a.stack.name, b.stack.name), cmp.Compare(a.logicalID, b.logicalID))
}

// read returns a resource's properties in the shape of T. kac has checked their types against AWS's schemas.
func read[T any](r *resource) T {
	var properties T
	if r == nil {
		panic(fmt.Sprintf("a template names a %T that does not exist", properties))
	}
	if err := convert(r.properties, &properties); err != nil {
		panic(fmt.Sprintf("%s: %v", r.logicalID, err))
	}
	return properties
}

type tag struct {
	Key, Value        string
	PropagateAtLaunch bool
}

// tags are a resource's own, its stack's, and those that CloudFormation adds. A group's are those that it hands on.
func (r *resource) tags() map[string]string {
	tags := r.ownTags()
	for _, t := range read[struct{ Tags []tag }](r).Tags {
		if r.kind == groupType && !t.PropagateAtLaunch {
			delete(tags, t.Key)
		}
	}
	return tags
}

func (r *resource) ownTags() map[string]string {
	tags := map[string]string{
		"aws:cloudformation:stack-name": r.stack.name,
		"aws:cloudformation:stack-id":   r.stack.id,
		"aws:cloudformation:logical-id": r.logicalID,
	}
	maps.Copy(tags, r.stack.tags)
	for _, t := range read[struct{ Tags []tag }](r).Tags {
		tags[t.Key] = t.Value
	}
	return tags
}

// put creates a resource, or updates it in place. The operation is CREATE, UPDATE, or empty if nothing changes.
func (s *stack) put(logicalID string) (r *resource, operation string, err error) {
	declaration := s.template.Resources[logicalID]
	evaluated, err := evaluate(s, declaration.Properties)
	properties, _ := evaluated.(map[string]any)
	metadata, metadataErr := evaluate(s, declaration.Metadata)
	err = cmp.Or(err, metadataErr)
	switch r = s.resources[logicalID]; {
	case r == nil && err != nil:
		return nil, "CREATE", err
	case r == nil:
		r = &resource{kind: declaration.Type, logicalID: logicalID, stack: s}
		r.metadata = metadata
		r.setProperties(properties)
		if err := s.cloud.create(r); err != nil {
			return nil, "CREATE", err
		}
		s.resources[logicalID], s.cloud.resources[r.id] = r, r
		return r, "CREATE", nil
	case err != nil:
		return nil, "UPDATE", err
	case reflect.DeepEqual(r.properties, properties):
		r.metadata = metadata
		return r, "", nil
	case slices.Contains([]string{interfaceType, volumeType, subnetType, balancerType, listenerType}, r.kind):
		return nil, "UPDATE", fmt.Errorf("the lab cannot change a %s", r.kind)
	}
	r.metadata = metadata
	r.setProperties(properties)
	return r, "UPDATE", nil
}

func (r *resource) setProperties(properties map[string]any) {
	r.properties = properties
	if r.kind == launchTemplateType {
		r.versions = append(r.versions, read[launchTemplate](r))
		r.version = len(r.versions)
	}
}

func (s *stack) remove(r *resource) error {
	c := s.cloud
	switch r.kind {
	case hookType:
		for _, i := range c.instances {
			c.release(i, r, HookDeleted)
		}
	case interfaceType:
		if c.instanceAt(r.address) != nil {
			return errInterfaceInUse
		}
		delete(c.taken, r.address)
		delete(c.interfaces, r.address)
	case balancerType, listenerType:
		return fmt.Errorf("the lab cannot delete a %s", r.kind)
	}
	delete(s.resources, r.logicalID)
	delete(c.resources, r.id)
	return nil
}

func (c *Cloud) create(r *resource) (err error) {
	parts := strings.Split(strings.ToLower(r.kind), "::")
	service, noun := parts[1], parts[2]
	r.id = r.stack.name + "-" + r.logicalID + "-" + randomHex(8)
	if short := map[string]string{securityGroupType: "sg", volumeType: "vol", interfaceType: "eni", launchTemplateType: "lt", "AWS::EC2::InternetGateway": "igw"}[r.kind]; service == "ec2" {
		r.id = cmp.Or(short, noun) + "-" + randomHex(17)
	}
	r.attributes = map[string]string{"Arn": c.arn(service, noun+"/"+r.id), "Id": r.id}

	switch r.kind {
	case bucketType:
		r.id = strings.ToLower(r.id)
		r.attributes["Arn"] = "arn:aws:s3:::" + r.id
	case "AWS::IAM::Role":
		r.attributes["Arn"] = "arn:aws:iam::" + account + ":role/" + r.id
	case "AWS::EC2::VPCCidrBlock":
		c.resources[read[struct{ VpcID string }](r).VpcID].attributes[ipv6RangesAttribute] = vpcIPv6Range
	case "AWS::EC2::EIP":
		r.attributes["AllocationId"] = "eipalloc-" + randomHex(17)
	case securityGroupType:
		r.attributes["GroupId"] = r.id
	case groupType:
		r.attributes["Arn"] = c.arn(service, "autoScalingGroup:"+randomHex(32)+":autoScalingGroupName/"+r.id)
	case volumeType:
		r.disk, err = c.host.NewDisk(read[struct{ Size int64 }](r).Size << 30)
	case interfaceType:
		p := read[networkInterface](r)
		if r.address = p.PrivateIPAddress; c.taken[r.address] || !usable(read[subnet](c.resources[p.SubnetID]).CidrBlock, r.address) {
			return fmt.Errorf("the address %s is not free in its subnet", r.address)
		}
		c.taken[r.address], c.interfaces[r.address] = true, p.GroupSet
	case balancerType:
		err = c.createBalancer(r)
	case listenerType:
		err = c.listen(r)
	}
	return err
}

type subnet struct {
	AvailabilityZone, VpcID  string
	CidrBlock, IPv6CidrBlock netip.Prefix
}

type networkInterface struct {
	SubnetID         string
	PrivateIPAddress netip.Addr
	GroupSet         []string
}

// usable leaves out the first four addresses and the last, which AWS keeps.
func usable(subnet netip.Prefix, ip netip.Addr) bool {
	return subnet.Contains(ip.Prev().Prev().Prev().Prev()) && subnet.Contains(ip.Next())
}

// allocate never gives an address twice, so a new machine is a new node.
func (c *Cloud) allocate(subnetID string) (netip.Addr, error) {
	block := read[subnet](c.resources[subnetID]).CidrBlock
	for ip := block.Addr(); block.Contains(ip); ip = ip.Next() {
		if usable(block, ip) && !c.taken[ip] {
			c.taken[ip] = true
			return ip, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("%s is full", block)
}
