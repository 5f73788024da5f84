// Source: aws/eks-charts, stable/aws-efa-k8s-device-plugin 0.5.30.

_device: "efa"
_image:  *settings.image | "\(*_accounts[computed.region] | "602401143452").dkr.ecr.\(computed.region).\(computed.dnsSuffix)/eks/aws-efa-k8s-device-plugin:v0.5.20"

// The regions in which EKS keeps its images in another account than the usual one. Source: EKSResourceAccountID in eksctl.
_accounts: {
	"af-south-1": "877085696533", "ap-east-1": "800184023465", "ap-east-2": "533267051163", "ap-south-2": "900889452093"
	"ap-southeast-3": "296578399912", "ap-southeast-4": "491585149902", "ap-southeast-5": "151610086707", "ap-southeast-6": "333609536671"
	"ap-southeast-7": "121268973566", "ca-west-1": "761377655185", "cn-north-1": "918309763551", "cn-northwest-1": "961992271922"
	"eu-central-2": "900612956339", "eu-isoe-west-1": "249663109785", "eu-south-1": "590381155156", "eu-south-2": "455263428931"
	"il-central-1": "066635153087", "me-central-1": "759879836304", "me-south-1": "558608220178", "mx-central-1": "730335286997"
	"us-gov-east-1": "151742754352", "us-gov-west-1": "013241004608", "us-iso-east-1": "725322719131", "us-iso-west-1": "608367168043"
	"us-isob-east-1": "187977181151", "us-isob-west-1": "321162350305", "us-isof-east-1": "171035529773", "us-isof-south-1": "676585237158"
}

// A machine of the same type without an adapter must not get the plugin, so this goes by the label that `efa` gives.
_choices: [[{key: "vpc.amazonaws.com/efa.present", operator: "In", values: ["true"]}]]

_folders: infiniband: "/dev/infiniband"
_optional: neuron:    "/opt/aws/neuron"

_pod: {hostNetwork: true, automountServiceAccountToken: false}
_container: {
	securityContext: {privileged: true, runAsUser: 0}
	resources: requests: {cpu: "10m", memory: "20Mi"}
}
