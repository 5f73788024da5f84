package compiler

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

const (
	oldestMinor = 34
	newestMinor = 37
)

// checkVersion is for versions that machines download, and so must name one release.
func (c *compilation) checkVersion(at diag.Path, version spec.Version) {
	if minor := version.Minor(); minor < oldestMinor || minor > newestMinor {
		c.report.Errorf(at, "kac supports Kubernetes 1.%d to 1.%d, not %s", oldestMinor, newestMinor, version).
			WithHint("try %q", spec.DefaultVersion)
	} else if _, ok := version.Patch(); !ok {
		c.report.Errorf(at, "%s does not name one release, so machines could differ", version).
			WithHint("add the patch number, as in %q", spec.DefaultVersion)
	}
}

func (c *compilation) poolVersion(at diag.Path, own spec.Version) spec.Version {
	server := c.spec.Kubernetes.Version
	if own == "" {
		return server
	}
	const note = "the control plane's version is set here"
	switch behind := server.Minor() - own.Minor(); {
	case behind < 0:
		c.report.Errorf(at, "a kubelet may not be newer than the API server, and %s is newer than %s", own, server).
			WithNote(diag.At("kubernetes", "version"), note)
	case behind > spec.KubeletSkew:
		c.report.Errorf(at, "a kubelet may be at most %d minors behind the API server, and %s is %d behind %s", spec.KubeletSkew, own, behind, server).
			WithNote(diag.At("kubernetes", "version"), note)
	case c.selfManaged():
		c.checkVersion(at, own)
	}
	return own
}
