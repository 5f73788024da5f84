package diff

import (
	"cmp"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

// nodeClassFamily starts the name of each node class's holder.
const nodeClassFamily = plan.KarpenterNodes + "/"

// addNodeClass surveys one of Karpenter's classes as the launch template that Karpenter makes from it.
func (s *survey) addNodeClass(class object) {
	name, settings := nodeClassFamily+textAt(class, "metadata", "name"), class["spec"]
	h := s.holder(name)
	s.addContents(name, unpack(textAt(settings, "userData")))
	s.addProperty(h, "AssociatePublicIpAddress", at(settings, "associatePublicIPAddress"))

	metadata := at(settings, "metadataOptions")
	h.addMetadataOptions(object{
		"HttpEndpoint": textAt(metadata, "httpEndpoint"), "HttpPutResponseHopLimit": at(metadata, "httpPutResponseHopLimit"),
		"HttpTokens": cmp.Or(textAt(metadata, "httpTokens"), "required"), // the CRD's default
	})
	for _, term := range listAt(settings, "securityGroupSelectorTerms") {
		s.addProperty(h, "GroupSet", cmp.Or(s.stackValue(textAt(term, "id")), show(term)))
	}
	for _, device := range listAt(settings, "blockDeviceMappings") {
		if !isTrue(at(device, "ebs", "encrypted")) {
			h.open(hazard.EncryptionOff, "does not encrypt "+textAt(device, "deviceName"))
		}
		if key := at(device, "ebs", "kmsKeyID"); key != nil {
			s.addProperty(h, "KmsKeyId", key)
		}
	}
}

// stackValue returns what a name in an add-on's file stands for. Other text stands for itself.
func (r *resolver) stackValue(name string) string {
	if set := r.cluster.manifest.AddonSet; set != nil {
		for _, s := range r.cluster.stacks {
			if value := set.Values[name]; value.Stack == s.name {
				return show(r.value(s, s.outputs[value.Output]["Value"]))
			}
		}
	}
	return name
}
