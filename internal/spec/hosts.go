package spec

import "net/netip"

type ControlPlaneHosts struct {
	Hosts  []ExistingHost `json:"hosts"`
	Access HostAccess     `json:"access"`
}

type StaticWorkers struct {
	MachineSoftware
	OS           OS             `json:"os"`
	Architecture Architecture   `json:"architecture"`
	Hosts        []ExistingHost `json:"hosts"`
	Access       HostAccess     `json:"access"`
}

type ExistingHost struct {
	PrivateAddress netip.Addr `json:"privateAddress"`
	PublicAddress  string     `json:"publicAddress,omitempty"`
	Hostname       string     `json:"hostname,omitempty"`
	SSHHostKey     string     `json:"sshHostKey,omitempty"`
}

// HostAccess goes to the manifest as it is, so its fields are in name order.
type HostAccess struct {
	AgentSocket     string `json:"agentSocket,omitempty"`
	Bastion         string `json:"bastion,omitempty"`
	BastionHostKey  string `json:"bastionHostKey,omitempty"`
	BastionPort     int    `json:"bastionPort,omitempty"`
	BastionUser     string `json:"bastionUser,omitempty"`
	CertificateFile string `json:"certificateFile,omitempty"`
	Port            int    `json:"port,omitempty"`
	PrivateKeyFile  string `json:"privateKeyFile,omitempty"`
	User            string `json:"user,omitempty"`
}
