package cloud

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

const userDataLimit = 16 << 10

// ErrFailureSignal is a machine's own word that it does not work.
var ErrFailureSignal = errors.New("signalled FAILURE")

var errInterfaceInUse = errors.New("the network interface is in use")

// Instance is a machine that a group launched, or that was there before the cluster.
type Instance struct {
	*machine.Machine
	identity
	ID, Zone, Type string
	Name           string // for people: its stack, group and address

	group           *resource
	template        launchTemplateVersion
	subnetID, vpcID string
	tags            map[string]string
	hopLimit        int
	metadataToken   string
	ownAddress      bool
	attachments     []attachment

	signal       string // set before signalled is closed
	signalled    chan struct{}
	signalSpoilt bool

	leaving     atomic.Bool // its group is ending it
	hold        Hold
	hooks       map[*resource]*time.Timer // those that hold it
	termination sync.Once
	terminated  bool
	lastLog     string
}

type launchTemplate struct {
	LaunchTemplateData struct {
		UserData            []byte
		InstanceType        string
		BlockDeviceMappings []blockDevice
		IamInstanceProfile  struct{ Arn string }
		MetadataOptions     struct{ HTTPPutResponseHopLimit int }
		NetworkInterfaces   []struct {
			NetworkInterfaceID string
			Groups             []string
			IPv6AddressCount   int
		}
	}
}

func (c *Cloud) newInstance(name, subnetID string, ip netip.Addr) *Instance {
	id, subnet := "i-"+randomHex(17), read[subnet](c.resources[subnetID])
	return &Instance{
		identity: newIdentity(c.arn("ec2", "instance/"+id)),
		ID:       id, Name: name + "@" + ip.String(), Zone: subnet.AvailabilityZone, subnetID: subnetID, vpcID: subnet.VpcID,
		metadataToken: awkwardSecret(), signalled: make(chan struct{}), hopLimit: 1,
	}
}

// Stack returns the name of the stack that launched the instance.
func (i *Instance) Stack() string { return i.group.stack.name }

// SpoilSignal makes the machine fail after it has done all its work: whatever it signals counts as FAILURE.
// It is for the function that OnLaunch takes.
func (i *Instance) SpoilSignal() { i.signalSpoilt = true }

// OnLaunch has each machine that a group launches from now on shown to prepare, before it is turned on. Nil ends that.
func (c *Cloud) OnLaunch(prepare func(*Instance)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onLaunch = prepare
}

// awkwardSecret has all the punctuation that AWS's can have.
func awkwardSecret() string { return randomHex(18) + "/+" + randomHex(19) + "=" }

func (c *Cloud) launch(group *resource) (*Instance, error) {
	c.mu.Lock()
	i, err := c.assemble(group)
	prepare := c.onLaunch
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if prepare != nil {
		prepare(i)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return i, c.start(i)
}

// assemble makes a machine from a group's launch template.
func (c *Cloud) assemble(group *resource) (*Instance, error) {
	p := read[autoScalingGroup](group)
	version, err := strconv.Atoi(p.LaunchTemplate.Version)
	if err != nil {
		return nil, fmt.Errorf("CloudFormation takes only a numbered version of a launch template: %w", err)
	}
	data := c.resources[p.LaunchTemplate.LaunchTemplateID].versions[version-1].LaunchTemplateData
	if len(data.UserData) > userDataLimit {
		return nil, fmt.Errorf("user data of %d bytes is too long", len(data.UserData))
	}

	var ip netip.Addr
	var subnetID string
	existing := c.resources[data.NetworkInterfaces[0].NetworkInterfaceID]
	if existing != nil {
		if ip, subnetID = existing.address, read[networkInterface](existing).SubnetID; c.instanceAt(ip) != nil {
			return nil, errInterfaceInUse
		}
	} else {
		launched := len(slices.DeleteFunc(slices.Clone(c.instances), func(i *Instance) bool { return i.group != group }))
		subnetID = p.VPCZoneIdentifier[launched%len(p.VPCZoneIdentifier)]
		if ip, err = c.allocate(subnetID); err != nil {
			return nil, err
		}
		c.interfaces[ip] = data.NetworkInterfaces[0].Groups
	}

	i := c.newInstance(group.stack.name+"/"+group.logicalID, subnetID, ip)
	if existing != nil && !slices.Contains(p.AvailabilityZones, i.Zone) {
		return nil, fmt.Errorf("the interface %s is in %s, where its group does not launch", existing.id, i.Zone)
	}
	i.group, i.template, i.ownAddress, i.Type = group, p.LaunchTemplate, existing == nil, data.InstanceType
	i.hopLimit, i.tags = data.MetadataOptions.HTTPPutResponseHopLimit, group.tags()
	i.tags["aws:autoscaling:groupName"] = group.id
	i.tags["aws:cloudformation:stack-name"], i.tags["aws:cloudformation:logical-id"] = group.stack.name, group.logicalID
	for _, profile := range c.ofType("AWS::IAM::InstanceProfile") {
		if profile.attributes["Arn"] == data.IamInstanceProfile.Arn {
			i.role = c.resources[read[struct{ Roles []string }](profile).Roles[0]]
		}
	}
	userData, err := c.inlineS3(i, data.UserData)
	if err != nil {
		return nil, err
	}
	if i.Machine, err = c.host.New(i.ID, c.privateName(ip), ip, userData); err != nil {
		return nil, err
	}
	if data.NetworkInterfaces[0].IPv6AddressCount > 0 {
		if err := c.assignIPv6(i); err != nil {
			return nil, err
		}
	}
	return i, c.attachNew(i, data.BlockDeviceMappings)
}

// AddExisting starts an instance that no stack makes. It has no role or tags, and is in no security group.
func (c *Cloud) AddExisting(hostname string, ip netip.Addr, userData []byte) (*Instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.ofType(subnetType) {
		if usable(read[subnet](s).CidrBlock, ip) && !c.taken[ip] {
			c.taken[ip] = true
			i := c.newInstance(hostname, s.id, ip)
			i.Type = "m7i.large"
			var err error
			if i.Machine, err = c.host.New(i.ID, c.privateName(ip), ip, userData); err != nil {
				return nil, err
			}
			return i, c.start(i)
		}
	}
	return nil, fmt.Errorf("%s is not free in any subnet", ip)
}

func (c *Cloud) start(i *Instance) error {
	if err := errors.Join(c.filter(), i.Start()); err != nil {
		return err
	}
	c.instances = append(c.instances, i)
	log.Printf("%s: launched", i.Name)
	return nil
}

func (c *Cloud) privateName(ip netip.Addr) string {
	return "ip-" + strings.ReplaceAll(ip.String(), ".", "-") + "." + c.region + ".compute.internal"
}

// inlineS3 fetches, with the instance's rights, the configs that an Ignition stub merges from S3. Ignition
// signs its own requests only with keys from the real metadata address. It still checks the hashes.
func (c *Cloud) inlineS3(i *Instance, userData []byte) ([]byte, error) {
	if !machine.IsIgnition(userData) {
		return userData, nil
	}
	var stub struct {
		Ignition struct {
			Config struct{ Merge []struct{ Source string } }
		}
	}
	if err := json.Unmarshal(userData, &stub); err != nil {
		return nil, err
	}
	text := string(userData)
	for _, merge := range stub.Ignition.Config.Merge {
		path, inS3 := strings.CutPrefix(merge.Source, "s3://")
		if !inS3 {
			path, inS3 = strings.CutPrefix(merge.Source, "arn:aws:s3:::")
		}
		if !inS3 {
			continue
		}
		data, fault := c.getObject(&i.identity, path)
		if fault != nil {
			return nil, fmt.Errorf("fetching %s for Ignition: %w", merge.Source, fault)
		}
		text = strings.Replace(text, merge.Source, "data:;base64,"+base64.StdEncoding.EncodeToString(data), 1)
	}
	return []byte(text), nil
}

func (c *Cloud) instanceAt(ip netip.Addr) *Instance {
	return c.findInstance(func(i *Instance) bool { return i.IP == ip })
}

func (c *Cloud) instance(id string) *Instance {
	return c.findInstance(func(i *Instance) bool { return i.ID == id })
}

func (c *Cloud) findInstance(match func(*Instance) bool) *Instance {
	for _, i := range c.instances {
		if !i.terminated && match(i) {
			return i
		}
	}
	return nil
}

func (c *Cloud) terminate(i *Instance) {
	i.termination.Do(func() {
		i.Shutdown()
		lastLog := i.Log()
		if err := i.Destroy(); err != nil {
			log.Printf("%s: %v", i.Name, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		i.terminated, i.lastLog = true, lastLog
		if i.ownAddress {
			delete(c.interfaces, i.IP)
		}
		for _, volume := range c.ofType(volumeType) {
			if volume.attachedTo == i {
				volume.attachedTo = nil
			}
		}
		log.Printf("%s: terminated", i.Name)
	})
}

// Terminated reports whether an instance is gone.
func (c *Cloud) Terminated(i *Instance) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return i.terminated
}

// Log returns what an instance has logged, even if it is terminated.
func (c *Cloud) Log(i *Instance) string {
	c.mu.Lock()
	last := i.lastLog
	c.mu.Unlock()
	if last != "" {
		return last
	}
	return i.Log()
}

// Signal returns the instance's first signal, whether or not a stack wanted it, or "".
func (i *Instance) Signal() string {
	select {
	case <-i.signalled:
		return i.signal
	default:
		return ""
	}
}

// AwaitSignal succeeds if the signal is SUCCESS.
func (i *Instance) AwaitSignal(ctx context.Context) error {
	for {
		switch i.Signal() {
		case "SUCCESS":
			return nil
		case "FAILURE":
			return fmt.Errorf("%s %w", i.Name, ErrFailureSignal)
		}
		if !i.Running() {
			return fmt.Errorf("%s stopped before it signalled", i.Name)
		}
		if !pause(ctx) {
			return fmt.Errorf("no signal from %s: %w", i.Name, ctx.Err())
		}
	}
}

// pause reports whether there is time left.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(200 * time.Millisecond):
		return true
	}
}
