package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"strconv"
	"strings"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

// The types that do something in the lab. Any other just gets an ID and an ARN.
const (
	balancerType       = "AWS::ElasticLoadBalancingV2::LoadBalancer"
	bucketType         = "AWS::S3::Bucket"
	groupType          = "AWS::AutoScaling::AutoScalingGroup"
	ingressType        = "AWS::EC2::SecurityGroupIngress"
	interfaceType      = "AWS::EC2::NetworkInterface"
	launchTemplateType = "AWS::EC2::LaunchTemplate"
	listenerType       = "AWS::ElasticLoadBalancingV2::Listener"
	recordType         = "AWS::Route53::RecordSet"
	securityGroupType  = "AWS::EC2::SecurityGroup"
	subnetType         = "AWS::EC2::Subnet"
	volumeType         = "AWS::EC2::Volume"
)

type resource struct {
	kind, logicalID, id string
	stack               *stack
	attributes          map[string]string
	properties          map[string]any // evaluated

	address    netip.Addr    // of an interface or a load balancer
	disk       *machine.Disk // of a volume
	attachedTo *Instance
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

// tags are a resource's own, its stack's, and those that CloudFormation adds.
func (r *resource) tags() map[string]string {
	tags := map[string]string{
		"aws:cloudformation:stack-name": r.stack.name,
		"aws:cloudformation:stack-id":   r.stack.id,
		"aws:cloudformation:logical-id": r.logicalID,
	}
	maps.Copy(tags, r.stack.tags)
	for _, t := range read[struct{ Tags []tag }](r).Tags {
		if t.PropagateAtLaunch || r.kind != groupType {
			tags[t.Key] = t.Value
		}
	}
	return tags
}

// put creates a resource, or updates it in place.
func (s *stack) put(logicalID string) (r *resource, created bool, err error) {
	declaration := s.template.Resources[logicalID]
	evaluated, err := evaluate(s, declaration.Properties)
	if err != nil {
		return nil, false, err
	}
	properties, _ := evaluated.(map[string]any)
	if r = s.resources[logicalID]; r != nil {
		return r, false, s.update(r, properties)
	}
	r = &resource{kind: declaration.Type, logicalID: logicalID, stack: s, properties: properties}
	if err := s.cloud.create(r); err != nil {
		return nil, false, err
	}
	s.resources[logicalID], s.cloud.resources[r.id] = r, r
	return r, true, nil
}

func (s *stack) update(r *resource, properties map[string]any) error {
	if reflect.DeepEqual(r.properties, properties) {
		return nil
	}
	switch r.kind {
	case launchTemplateType:
		version, _ := strconv.Atoi(r.attributes["LatestVersionNumber"])
		r.attributes["LatestVersionNumber"] = strconv.Itoa(version + 1)
	case interfaceType, volumeType, subnetType, balancerType, listenerType:
		return fmt.Errorf("the lab cannot change a %s", r.kind)
	}
	r.properties = properties
	return nil
}

func (c *Cloud) create(r *resource) (err error) {
	parts := strings.Split(strings.ToLower(r.kind), "::")
	service, noun := parts[1], parts[2]
	r.id = r.stack.name + "-" + r.logicalID + "-" + randomHex(8)
	if short := map[string]string{securityGroupType: "sg", volumeType: "vol", interfaceType: "eni", launchTemplateType: "lt"}[r.kind]; service == "ec2" {
		r.id = cmp.Or(short, noun) + "-" + randomHex(17)
	}
	r.attributes = map[string]string{"Arn": c.arn(service, noun+"/"+r.id), "Id": r.id}

	switch r.kind {
	case bucketType:
		r.id = strings.ToLower(r.id)
		r.attributes["Arn"] = "arn:aws:s3:::" + r.id
	case "AWS::EC2::EIP":
		r.attributes["AllocationId"] = "eipalloc-" + randomHex(17)
	case securityGroupType:
		r.attributes["GroupId"] = r.id
	case launchTemplateType:
		r.attributes["LatestVersionNumber"] = "1"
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
	AvailabilityZone string
	CidrBlock        netip.Prefix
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
