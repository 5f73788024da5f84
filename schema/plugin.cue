package kac

#Plugin: {
	// The plugin's own settings, typed by the plugin.
	settings?: {...}

	// What kac has worked out, for the plugin to read. kac fills it in.
	computed: {...}
}
