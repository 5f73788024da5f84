// The lab's cluster. The tests add the versions that the lab has built, and their own edits.
package lab

// The tests copy the example plugin here, from testdata/clusters/plugin.
import "example.com/platform/inventory"

name: "lab"

etcd: dataVolume: sizeGiB: 2
etcd: snapshots: {intervalMinutes: 1, keep: 2}

nodePools: ignition: os: "flatcar"
nodePools: cloudinit: {
	os: "debian"
	volumes: scratch: {sizeGiB: 1, mountPath: "/srv/scratch"}
}

// Its own chart is on the internet.
plugins: "inventory": inventory.#Plugin & {settings: {owner: "platform", exporter: false}}
