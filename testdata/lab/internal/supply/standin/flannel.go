package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type object = map[string]any

// delegateToBridge is Flannel's CNI plugin: it hands the subnet that flanneld has leased to the bridge plugin.
func delegateToBridge() error {
	var given struct {
		CNIVersion, Name string
		Delegate         object
	}
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		return err
	}
	lease, err := os.ReadFile("/run/flannel/subnet.env")
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for line := range strings.FieldsSeq(string(lease)) {
		name, value, _ := strings.Cut(line, "=")
		settings[strings.TrimPrefix(name, "FLANNEL_")] = value
	}
	subnet, err := netip.ParsePrefix(settings["SUBNET"])
	if err != nil {
		return fmt.Errorf("flanneld's lease: %w", err)
	}
	config := object{
		"cniVersion": given.CNIVersion, "name": given.Name, "type": "bridge", "isGateway": true, "mtu": json.Number(settings["MTU"]),
		"ipam": object{"type": "host-local", "subnet": subnet.Masked(), "routes": []object{{"dst": settings["NETWORK"]}}},
	}
	maps.Copy(config, given.Delegate)
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	bridge := exec.Command(filepath.Join(filepath.Dir(os.Args[0]), "bridge"))
	bridge.Stdin, bridge.Stdout, bridge.Stderr = bytes.NewReader(text), os.Stdout, os.Stderr
	return bridge.Run()
}
