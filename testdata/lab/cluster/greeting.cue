package lab

// A chart that the lab's mirror serves.
plugins: greeting: helmReleases: greeting: {
	namespace:  "greeting"
	repository: "http://192.0.2.1:8003/charts.invalid"
	chart:      "greeting"
	version:    "1.0.0"
	values: text: "hello"
}
