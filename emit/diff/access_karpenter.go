package diff

import (
	"cmp"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

// nodeClassFamily starts the name of each node class's holder.
const nodeClassFamily = plan.KarpenterNodes + "/"

// addNodeClass surveys a class of Karpenter's or Auto Mode's as the launch template that is made from it.
func (s *survey) addNodeClass(class object) {
	name, settings := nodeClassFamily+textAt(class, "metadata", "name"), class["spec"]
	h := s.holder(name)
	config := unpack(textAt(settings, "userData"))
	if strings.Contains(config[wholeText], "kind: NodeConfig") { // Karpenter takes one without MIME around it too.
		config = contents{nodeConfigType: config[wholeText]}
	}
	s.addContents(name, config)
	s.addProperty(h, "AssociatePublicIpAddress", at(settings, "associatePublicIPAddress"))
	s.addProperty(h, "AssociatePublicIpAddress", at(settings, "advancedNetworking", "associatePublicIPAddress"))
	for _, field := range []string{"role", "instanceProfile"} {
		// The stack's own profile is surveyed with the stack.
		if identity := textAt(settings, field); identity != "" && s.stackValue(identity) == identity {
			s.addProperty(h, "RoleArn", identity)
		}
	}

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
