// Source: NVIDIA/k8s-device-plugin, deployments/static. The image's runtime gives the container the driver.

_device: "nvidia"
_image:  *settings.image | "nvcr.io/nvidia/k8s-device-plugin:v0.20.0"

_choices: [
	for rules in _ofTypes {rules},
	if _facts.karpenter {[{key: "karpenter.k8s.aws/instance-gpu-manufacturer", operator: "In", values: ["nvidia"]}]},
]
_always: [{key: "nvidia.com/gpu.deploy.device-plugin", operator: "NotIn", values: ["false"]}]

_pod: automountServiceAccountToken: false
_container: securityContext:        _unprivileged
