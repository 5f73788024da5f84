// Each file in this folder is a plugin, named after its field under `addons`. kac evaluates one
// together with this file, and only when it is on.

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

computed: _
settings: _

_arn: "arn:\(computed.partition)"

_clusterTag: "kubernetes.io/cluster/\(computed.name)"

_controllerLabel: "node-role.kubernetes.io/control-plane"

_proxyEnv: [for key, text in computed.proxyEnv {name: key, value: text}]

_dualStack: computed.ipFamily == "dual"

_nodes: ["controllers", "workers"]

// A pod's annotations that restart it when `config`, which it reads only as it starts, changes.
_restartOn: {
	config: _
	annotations: "checksum/config": hex.Encode(sha256.Sum256(json.Marshal(config)))
}

// The add-ons' files follow this one, and so can have no imports of their own.
_withCommas: {
	items: [...string]
	text: strings.Join(items, ",")
}
