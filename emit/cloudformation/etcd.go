package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

func (b *builder) etcd() {
	members := b.plan.Etcd.Members
	if members[0].Group == nil {
		return
	}
	s := b.newStack(plan.EtcdStack, "The etcd members", diag.At("etcd"))
	s.Policy = cfn.Object{"Statement": cfn.List{
		cfn.Object{"Effect": "Allow", "Principal": "*", "Action": "Update:*", "Resource": "*"},
		cfn.Object{
			"Effect": "Deny", "Principal": "*", "Action": cfn.List{"Update:Replace", "Update:Delete"}, "Resource": "*",
			"Condition": cfn.Object{"StringEquals": cfn.Object{"ResourceType": b.plan.Etcd.Irreplaceable}},
		},
	}}
	for i, member := range members {
		group := s.etcdMember(member)
		if i > 0 {
			// One member at a time, so that an update keeps quorum.
			group.DependsOn = []string{cfn.GroupPrefix(members[i-1].Name) + "Group"}
		}
	}
}

func (s *stack) etcdMember(member plan.EtcdMember) *cfn.Resource {
	prefix := cfn.GroupPrefix(member.Name)
	s.ownFirewall(member.Group.OwnFirewall)
	s.add(prefix+"Interface", "AWS::EC2::NetworkInterface", cfn.Object{
		"Description":      "The fixed address of " + member.Name,
		"SubnetId":         s.value(s.plan.Network.Subnet(member.Subnet).ID),
		"PrivateIpAddress": member.IP.String(),
		"GroupSet":         s.values(member.Group.SecurityGroups),
		"Tags":             s.nameTag(member.Name),
	})

	volume := s.volume(member.DataVolume)
	volume["Size"], volume["AvailabilityZone"], volume["Tags"] = member.DataVolume.SizeGiB, member.Zone, s.nameTag(member.Name)
	retain(inFixedZone(s.add(prefix+"Volume", "AWS::EC2::Volume", volume)))
	s.output(prefix+"Volume", "The data volume of "+member.Name+", which outlives the stack", cfn.Ref(prefix+"Volume"))

	// A group that launches on an existing interface names a zone, and no subnet or security group.
	data := s.launchData(prefix, member.Group, s.stub(member.Group))
	data["NetworkInterfaces"] = cfn.List{cfn.Object{"DeviceIndex": 0, "NetworkInterfaceId": cfn.Ref(prefix + "Interface")}}
	// EC2 refuses tags for an interface that the launch does not make.
	setList(data, "TagSpecifications", tagSpecifications(member.Group.LaunchTags, "instance", "volume"))
	group := s.autoScalingGroup(prefix, member.Group, data)
	group.Properties["AvailabilityZones"] = cfn.List{member.Zone}
	return inFixedZone(group)
}
