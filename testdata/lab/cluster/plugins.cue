package lab

// The tests copy the example plugin here, from testdata/clusters/plugin.
import "example.com/platform/inventory"

// Its own chart is on the internet, so the lab serves another.
plugins: "inventory": inventory.#Plugin & {settings: {owner: "platform", exporter: false}}

plugins: greeting: helmReleases: greeting: {
	namespace:  "greeting"
	repository: "http://192.0.2.1:8003/charts.invalid"
	chart:      "greeting"
	version:    "1.0.0"
	values: text: "hello"
}
