package cluster

import "example.com/platform/inventory"

// With -t offline=true the cluster needs no Helm repository.
_offline: *false | bool @tag(offline,type=bool)

name:   "plugin"
region: "us-west-2"

kubernetes: version: "1.36.8"

network: zones: ["us-west-2a", "us-west-2b"]

etcd: count:        1
controllers: count: 1

nodePools: general: count: 1

plugins: "inventory": inventory.#Plugin & {
	settings: {owner: "platform", exporter: !_offline}
}
