package plan

import "slices"

// The files of a credentials folder that exist for rotations, and that a folder may lack.
const (
	// HistoryFile has a line for each change of the folder.
	HistoryFile = "history"
	// BridgeFile holds each new cluster CA, signed by the one before it.
	BridgeFile = "ca.bridge"
	// AcceptedSuffix follows a secret's name, in that of the list of those that are valid beside it.
	AcceptedSuffix = ".accepted"
)

// The secrets of a credentials folder that are one line of text.
const (
	EncryptionKey  = "encryption-key"
	BootstrapToken = "bootstrap-token"
)

// ReportsFolder is in S3 under <cluster>/. Each machine says there which credentials it has taken up.
const ReportsFolder = "reports"

// UsesCredential reports whether any machine is given that file.
func (p *Plan) UsesCredential(file string) bool {
	return slices.ContainsFunc(p.Groups(), func(g *Group) bool { return slices.Contains(g.Boot.Credentials.Files, file) }) ||
		slices.ContainsFunc(p.Hosts, func(h *Host) bool { return slices.Contains(h.Boot.Credentials.Files, file) })
}
