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

// delegateToBridge is Flannel's CNI plugin: it hands the subnets that flanneld has leased to the bridge plugin.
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
	families := []string{""}
	if settings["IPV6_SUBNET"] != "" {
		families = append(families, "IPV6_")
	}
	var ranges [][]object
	var routes []object
	for _, family := range families {
		subnet, err := netip.ParsePrefix(settings[family+"SUBNET"])
		if err != nil {
			return fmt.Errorf("flanneld's lease: %w", err)
		}
		ranges, routes = append(ranges, []object{{"subnet": subnet.Masked()}}), append(routes, object{"dst": settings[family+"NETWORK"]})
	}
	config := object{
		"cniVersion": given.CNIVersion, "name": given.Name, "type": "bridge", "isGateway": true, "mtu": json.Number(settings["MTU"]),
		"ipam": object{"type": "host-local", "ranges": ranges, "routes": routes},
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
