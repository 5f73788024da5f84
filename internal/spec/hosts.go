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
}

type HostAccess struct {
	User           string `json:"user,omitempty"`
	Port           int    `json:"port,omitempty"`
	PrivateKeyFile string `json:"privateKeyFile,omitempty"`
	Bastion        string `json:"bastion,omitempty"`
}
