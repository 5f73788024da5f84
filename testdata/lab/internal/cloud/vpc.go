package cloud

import (
	"net/http"
	"slices"
	"strconv"
)

// This file has what the cloud controller asks of EC2 to place a load balancer and to let its traffic in.

func (c *Cloud) describeSubnets(q request) (any, *fault) {
	type description struct {
		ID   string   `xml:"subnetId"`
		Zone string   `xml:"availabilityZone"`
		Tags []ec2Tag `xml:"tagSet>item"`
	}
	var result struct {
		Subnets []description `xml:"subnetSet>item"`
	}
	for _, r := range c.ofType(subnetType) {
		if p := read[subnet](r); q.passes(r.tags(), map[string]string{"vpc-id": p.VpcID, "subnet-id": r.id}) {
			result.Subnets = append(result.Subnets, description{r.id, p.AvailabilityZone, tagSet(r.tags())})
		}
	}
	return result, nil
}

// describeRouteTables says which subnets are public. The lab itself routes between all of them.
func (c *Cloud) describeRouteTables(q request) (any, *fault) {
	type link struct {
		RouteTableID string `xml:"-"`
		SubnetID     string `xml:"subnetId,omitempty"`
		GatewayID    string `xml:"gatewayId,omitempty"`
	}
	links := func(kind string, table *resource) (found []link) {
		for _, r := range c.ofType(kind) {
			if l := read[link](r); l.RouteTableID == table.id {
				found = append(found, l)
			}
		}
		return found
	}
	type description struct {
		Subnets []link `xml:"associationSet>item"`
		Routes  []link `xml:"routeSet>item"`
	}
	var result struct {
		Tables []description `xml:"routeTableSet>item"`
	}
	for _, r := range c.ofType("AWS::EC2::RouteTable") {
		if q.passes(r.tags(), map[string]string{"vpc-id": read[struct{ VpcID string }](r).VpcID}) {
			result.Tables = append(result.Tables, description{links("AWS::EC2::SubnetRouteTableAssociation", r), links("AWS::EC2::Route", r)})
		}
	}
	return result, nil
}

func (c *Cloud) describeSecurityGroups(q request) (any, *fault) {
	type cidr struct {
		Range string `xml:"cidrIp"`
	}
	type permission struct {
		Protocol string           `xml:"ipProtocol"`
		FromPort int              `xml:"fromPort,omitempty"`
		ToPort   int              `xml:"toPort,omitempty"`
		Groups   []groupReference `xml:"groups>item"`
		Ranges   []cidr           `xml:"ipRanges>item"`
	}
	type description struct {
		ID          string       `xml:"groupId"`
		Name        string       `xml:"groupName"`
		Permissions []permission `xml:"ipPermissions>item"`
		Tags        []ec2Tag     `xml:"tagSet>item"`
	}
	var result struct {
		Groups []description `xml:"securityGroupInfo>item"`
	}
	ids, rules := q.list("GroupId"), c.ingressRules()
	for _, r := range c.ofType(securityGroupType) {
		p := read[struct{ GroupName, VpcID string }](r)
		d := description{ID: r.id, Name: p.GroupName, Tags: tagSet(r.tags())}
		// A filter on the source takes a group with any such rule.
		facts := map[string]string{"group-id": r.id, "group-name": p.GroupName, "vpc-id": p.VpcID, "ip-permission.group-id": ""}
		passes := q.passes(r.tags(), facts)
		for _, rule := range rules {
			if rule.GroupID != r.id || rule.CidrIPv6 != "" { // the cloud controller reads no IPv6 range
				continue
			}
			described := permission{Protocol: rule.IPProtocol, FromPort: rule.FromPort, ToPort: rule.ToPort, Ranges: []cidr{{rule.CidrIP}}}
			if rule.CidrIP == "" {
				described.Ranges, described.Groups = nil, []groupReference{{rule.SourceSecurityGroupID}}
			}
			d.Permissions = append(d.Permissions, described)
			facts["ip-permission.group-id"] = rule.SourceSecurityGroupID
			passes = passes || q.passes(r.tags(), facts)
		}
		if passes && (ids == nil || slices.Contains(ids, r.id)) {
			result.Groups = append(result.Groups, d)
		}
	}
	return result, nil
}

// adopt keeps a resource that a request has made, and that belongs to no stack.
func (c *Cloud) adopt(kind, id string, properties map[string]any, tags map[string]string) *resource {
	r := &resource{kind: kind, id: id, logicalID: id, stack: &stack{definition: definition{tags: tags}}}
	r.properties, c.resources[id] = properties, r
	return r
}

// authorizeCreation also asks for the action that tags a new resource, as AWS does.
func (c *Cloud) authorizeCreation(q request, arn, tagging string, tags map[string]string) *fault {
	keys := tagKeys(tags, "aws:RequestTag/")
	if f := c.authorize(q.caller, q.action, arn, keys); f != nil || len(tags) == 0 {
		return f
	}
	keys[q.service()+":CreateAction"] = q.Get("Action")
	return c.authorize(q.caller, q.service()+":"+tagging, arn, keys)
}

func (c *Cloud) createSecurityGroup(q request) (any, *fault) {
	id, tags := "sg-"+randomHex(17), q.pairs("TagSpecification.1.Tag", "Key", "Value")
	if f := c.authorize(q.caller, q.action, c.arn("ec2", "vpc/"+q.Get("VpcId")), nil); f != nil {
		return nil, f
	}
	if f := c.authorizeCreation(q, c.arn("ec2", "security-group/"+id), "CreateTags", tags); f != nil {
		return nil, f
	}
	c.adopt(securityGroupType, id, map[string]any{"GroupName": q.Get("GroupName"), "VpcId": q.Get("VpcId")}, tags)
	return groupReference{id}, nil
}

// onSecurityGroup makes an action of one that changes the group that GroupId names.
func onSecurityGroup(do func(*Cloud, *resource, request) *fault) action {
	return func(c *Cloud, q request) (any, *fault) {
		group := c.resources[q.Get("GroupId")]
		if group == nil || group.kind != securityGroupType {
			return nil, newFault(http.StatusBadRequest, "InvalidGroup.NotFound", "there is no group %s", q.Get("GroupId"))
		}
		if f := c.authorize(q.caller, q.action, c.arn("ec2", "security-group/"+group.id), tagKeys(group.tags(), "aws:ResourceTag/", "ec2:ResourceTag/")); f != nil {
			return nil, f
		}
		if f := do(c, group, q); f != nil {
			return nil, f
		}
		return nil, internal(c.filter())
	}
}

func (q request) rules() (rules []ingress) {
	for _, item := range q.items("IpPermissions") {
		from, _ := strconv.Atoi(q.Get(item + ".FromPort")) // a rule for all protocols has no ports
		to, _ := strconv.Atoi(q.Get(item + ".ToPort"))
		rule := ingress{GroupID: q.Get("GroupId"), IPProtocol: q.Get(item + ".IpProtocol"), FromPort: from, ToPort: to}
		for _, cidr := range q.list(item+".IpRanges", "CidrIp") {
			rules = append(rules, rule)
			rules[len(rules)-1].CidrIP = cidr
		}
		for _, source := range q.list(item+".Groups", "GroupId") {
			rules = append(rules, rule)
			rules[len(rules)-1].SourceSecurityGroupID = source
		}
	}
	return rules
}

func (c *Cloud) authorizeIngress(_ *resource, q request) *fault {
	c.granted = append(c.granted, q.rules()...)
	return nil
}

func (c *Cloud) revokeIngress(_ *resource, q request) *fault {
	for _, rule := range q.rules() {
		n := slices.Index(c.granted, rule)
		if n < 0 {
			return newFault(http.StatusForbidden, "InvalidPermission.NotFound", "no request made the rule %+v; it may be a stack's", rule)
		}
		c.granted = slices.Delete(c.granted, n, n+1)
	}
	return nil
}

func (c *Cloud) deleteSecurityGroup(group *resource, _ request) *fault {
	used := slices.ContainsFunc(c.ingressRules(), func(rule ingress) bool { return rule.SourceSecurityGroupID == group.id })
	for _, groups := range c.interfaces {
		used = used || slices.Contains(groups, group.id)
	}
	if used {
		return newFault(http.StatusBadRequest, "DependencyViolation", "resource %s has a dependent object", group.id)
	}
	c.granted = slices.DeleteFunc(c.granted, func(rule ingress) bool { return rule.GroupID == group.id })
	delete(c.resources, group.id)
	return nil
}

// Unmanaged lists the resources and rules that requests have made, and that are still there.
func (c *Cloud) Unmanaged() (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.resources {
		if r.stack.name == "" {
			names = append(names, r.id)
		}
	}
	for _, rule := range c.granted {
		names = append(names, "a rule of "+rule.GroupID)
	}
	return names
}
