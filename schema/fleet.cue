package kac

// Several clusters in one input.
#Fleet: {
	// The clusters, each under the name of its folder in the output.
	clusters!: [#FleetKey]: #Cluster
}

// Windows keeps the device names for itself.
#FleetKey: =~"^[a-zA-Z0-9]([a-zA-Z0-9_-]{0,61}[a-zA-Z0-9])?$" & !~"^([cC][oO][nN]|[pP][rR][nN]|[aA][uU][xX]|[nN][uU][lL]|([cC][oO][mM]|[lL][pP][tT])[0-9])$" @expect("a folder name of at most 63 letters, digits and inner hyphens or underscores that is no Windows device name")
