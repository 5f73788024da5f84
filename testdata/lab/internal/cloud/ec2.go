package cloud

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ImageID is the one image that the lab's region has. User data decides which OS a machine plays.
const ImageID = "ami-0123456789abcdef0"

func (c *Cloud) describeImages(request) (any, *fault) {
	return struct {
		ID      string    `xml:"imagesSet>item>imageId"`
		Created time.Time `xml:"imagesSet>item>creationDate"`
	}{ImageID, time.Now().UTC()}, nil
}

// ZoneID is the name that a zone has in every account.
func ZoneID(zone string) string { return fmt.Sprintf("lab-az%d", zone[len(zone)-1]-'a'+1) }

func (c *Cloud) describeZones(request) (any, *fault) {
	type zone struct {
		Name string `xml:"zoneName"`
		ID   string `xml:"zoneId"`
		Type string `xml:"zoneType"`
	}
	var result struct {
		Zones []zone `xml:"availabilityZoneInfo>item"`
	}
	for _, letter := range "abcd" {
		name := c.region + string(letter)
		result.Zones = append(result.Zones, zone{name, ZoneID(name), "availability-zone"})
	}
	return result, nil
}

type ec2Tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func tagSet(tags map[string]string) (set []ec2Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		set = append(set, ec2Tag{key, tags[key]})
	}
	return set
}

// passes applies a request's filters to a resource's tags and its other facts, which are by the name of their filter.
func (q request) passes(tags, facts map[string]string) bool {
	for _, filter := range q.items("Filter") {
		name, wanted := q.Get(filter+".Name"), q.list(filter+".Value")
		value, known := facts[name]
		values := []string{value}
		if key, isTag := strings.CutPrefix(name, "tag:"); isTag {
			values = []string{tags[key]}
		} else if name == "tag-key" {
			values = slices.Collect(maps.Keys(tags))
		} else if !known {
			panic("the lab does not know the filter " + name + " of " + q.action)
		}
		isWanted := func(value string) bool {
			return slices.ContainsFunc(wanted, func(pattern string) bool { return like(pattern, value) })
		}
		if !slices.ContainsFunc(values, isWanted) {
			return false
		}
	}
	return true
}

type groupReference struct {
	ID string `xml:"groupId"`
}

type instanceDescription struct {
	ID        string           `xml:"instanceId"`
	Type      string           `xml:"instanceType"`
	State     string           `xml:"instanceState>name"`
	Zone      string           `xml:"placement>availabilityZone"`
	DNSName   string           `xml:"privateDnsName"`
	Address   string           `xml:"privateIpAddress"`
	Subnet    string           `xml:"subnetId"`
	VPC       string           `xml:"vpcId"`
	Groups    []groupReference `xml:"groupSet>item"`
	Tags      []ec2Tag         `xml:"tagSet>item"`
	Interface struct {
		Status  string   `xml:"status"`
		Index   int      `xml:"attachment>deviceIndex"`
		Address string   `xml:"privateIpAddressesSet>item>privateIpAddress"`
		IPv6    *ipv6Set `xml:"ipv6AddressesSet"`
	} `xml:"networkInterfaceSet>item"`
}

type ipv6Set struct {
	Address string `xml:"item>ipv6Address"`
}

// describeInstances lists terminated instances too, as EC2 does for an hour.
func (c *Cloud) describeInstances(q request) (any, *fault) {
	var result struct {
		Instances []instanceDescription `xml:"reservationSet>item>instancesSet>item"`
	}
	ids := q.list("InstanceId")
	for _, id := range ids {
		if !slices.ContainsFunc(c.instances, func(i *Instance) bool { return i.ID == id }) {
			return nil, newFault(http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
		}
	}
	for _, i := range c.instances {
		d := instanceDescription{
			ID: i.ID, Type: i.Type, State: "running", Zone: i.Zone, DNSName: i.Hostname, Address: i.IP.String(),
			Subnet: i.subnetID, VPC: i.vpcID, Tags: tagSet(i.tags),
		}
		d.Interface.Status, d.Interface.Address = "in-use", d.Address
		if i.IPv6.IsValid() {
			d.Interface.IPv6 = &ipv6Set{i.IPv6.String()}
		}
		if i.terminated {
			d.State = "terminated"
		}
		for _, group := range c.interfaces[i.IP] {
			d.Groups = append(d.Groups, groupReference{group})
		}
		facts := map[string]string{"instance-id": d.ID, "instance-state-name": d.State, "private-dns-name": d.DNSName, "private-ip-address": d.Address, "vpc-id": d.VPC}
		if (ids == nil || slices.Contains(ids, i.ID)) && q.passes(i.tags, facts) {
			result.Instances = append(result.Instances, d)
		}
	}
	return result, nil
}
