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
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

const userDataLimit = 16 << 10

// ErrFailureSignal is a machine's own word that it does not work.
var ErrFailureSignal = errors.New("signalled FAILURE")

// Instance is a machine that a group launched, or that was there before the cluster.
type Instance struct {
	*machine.Machine
	ID, Zone string
	Name     string // for people: its stack, group and address

	group         *resource
	template      launchTemplateVersion
	role          *resource
	tags          map[string]string
	hopLimit      int
	credentials   aws.Credentials
	metadataToken string
	ownAddress    bool
	attachments   []attachment

	signal      string // set before signalled is closed
	signalled   chan struct{}
	termination sync.Once
	terminated  bool
	lastLog     string
}

type launchTemplate struct {
	LaunchTemplateData struct {
		UserData            []byte
		BlockDeviceMappings []blockDevice
		IamInstanceProfile  struct{ Arn string }
		MetadataOptions     struct{ HTTPPutResponseHopLimit int }
		NetworkInterfaces   []struct {
			NetworkInterfaceID string
			Groups             []string
		}
	}
}

func (c *Cloud) newInstance(name, subnetID string) *Instance {
	return &Instance{
		ID: "i-" + randomHex(17), Name: name, Zone: read[subnet](c.resources[subnetID]).AvailabilityZone,
		credentials:   aws.Credentials{AccessKeyID: "ASIA" + strings.ToUpper(randomHex(16)), SecretAccessKey: awkwardSecret(), SessionToken: awkwardSecret()},
		metadataToken: awkwardSecret(), signalled: make(chan struct{}), hopLimit: 1,
	}
}

// awkwardSecret has all the punctuation that AWS's can have.
func awkwardSecret() string { return randomHex(18) + "/+" + randomHex(19) + "=" }

func (c *Cloud) launch(group *resource) (*Instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := read[autoScalingGroup](group)
	data := read[launchTemplate](c.resources[p.LaunchTemplate.LaunchTemplateID]).LaunchTemplateData
	if len(data.UserData) > userDataLimit {
		return nil, fmt.Errorf("user data of %d bytes is too long", len(data.UserData))
	}

	var ip netip.Addr
	var subnetID string
	existing := c.resources[data.NetworkInterfaces[0].NetworkInterfaceID]
	if existing != nil {
		if ip, subnetID = existing.address, read[networkInterface](existing).SubnetID; c.instanceAt(ip) != nil {
			return nil, fmt.Errorf("the interface %s is in use", existing.id)
		}
	} else {
		var err error
		launched := len(slices.DeleteFunc(slices.Clone(c.instances), func(i *Instance) bool { return i.group != group }))
		subnetID = p.VPCZoneIdentifier[launched%len(p.VPCZoneIdentifier)]
		if ip, err = c.allocate(subnetID); err != nil {
			return nil, err
		}
		c.interfaces[ip] = data.NetworkInterfaces[0].Groups
	}

	i := c.newInstance(group.stack.name+"/"+group.logicalID, subnetID)
	if existing != nil && !slices.Contains(p.AvailabilityZones, i.Zone) {
		return nil, fmt.Errorf("the interface %s is in %s, where its group does not launch", existing.id, i.Zone)
	}
	i.group, i.template, i.ownAddress = group, p.LaunchTemplate, existing == nil
	i.hopLimit, i.tags = data.MetadataOptions.HTTPPutResponseHopLimit, group.tags()
	i.tags["aws:autoscaling:groupName"] = group.id
	for _, profile := range c.ofType("AWS::IAM::InstanceProfile") {
		if profile.attributes["Arn"] == data.IamInstanceProfile.Arn {
			i.role = c.resources[read[struct{ Roles []string }](profile).Roles[0]]
		}
	}
	userData, err := c.inlineS3(i, data.UserData)
	if err != nil {
		return nil, err
	}
	return i, c.start(i, ip, userData, data.BlockDeviceMappings)
}

// AddExisting starts a machine that no stack makes. It has no role, and is in no security group.
func (c *Cloud) AddExisting(hostname string, ip netip.Addr, userData []byte) (*Instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.ofType(subnetType) {
		if usable(read[subnet](s).CidrBlock, ip) && !c.taken[ip] {
			c.taken[ip] = true
			i := c.newInstance(hostname, s.id)
			return i, c.start(i, ip, userData, nil)
		}
	}
	return nil, fmt.Errorf("%s is not free in any subnet", ip)
}

func (c *Cloud) start(i *Instance, ip netip.Addr, userData []byte, devices []blockDevice) (err error) {
	i.Name += "@" + ip.String()
	if i.Machine, err = c.host.New(i.ID, c.privateName(ip), ip, userData); err != nil {
		return err
	}
	if err := errors.Join(c.attachNew(i, devices), c.filter(), i.Start()); err != nil {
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
		data, fault := c.getObject(i, path)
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
