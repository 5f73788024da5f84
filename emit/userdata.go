package emit

import (
	"crypto/sha256"
	"encoding/hex"
	"path"

	"github.com/kac-project/kac/emit/cloudconfig"
	"github.com/kac-project/kac/emit/ignition"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
)

// format is Ignition or cloud-config.
type format struct {
	render func(config, shared *plan.Config) ([]byte, diag.List)
	stub   func(plan.Stub) string
}

func formatOf(config *plan.Config) format {
	if config.Ignition() {
		return format{ignition.Render, ignition.Stub}
	}
	return format{cloudconfig.Render, cloudconfig.Stub}
}

// userData writes every machine's configs, and returns each group's stub by its role.
func (r *rendering) userData() map[string]string {
	stubs := map[string]string{}
	for _, group := range r.plan.Groups() {
		configs := group.Boot.Configs
		if len(configs) == 0 {
			continue // EKS's nodes take their user data inline
		}
		stubs[group.Role] = formatOf(configs[0]).stub(r.stubOf(group))
	}
	for _, host := range r.plan.Hosts {
		for _, config := range host.Boot.Configs {
			if host.ControlPlane {
				config = r.withAddons(config)
			}
			r.addConfig(config, nil)
		}
	}
	return stubs
}

// stubOf writes a group's configs, and returns what fetches them.
func (r *rendering) stubOf(group *plan.Group) plan.Stub {
	stub := plan.Stub{Region: r.plan.Region, Partition: r.plan.Partition, Proxy: group.Boot.Proxy, CAs: group.Boot.StubCAs}
	for _, setting := range group.Boot.Settings {
		stub.Settings = append(stub.Settings, setting.Name)
	}
	var shared *plan.Config
	for _, config := range group.Boot.Configs {
		stub.Assets, shared = append(stub.Assets, r.asset(config, shared)), config
	}
	return stub
}

// asset writes a config once, however many roles share it, and gives it a place in the bucket.
func (r *rendering) asset(config, shared *plan.Config) plan.StubAsset {
	asset, done := r.configs[config]
	if !done {
		file := r.addConfig(config, shared)
		digest := sha256.Sum256(r.files[file])
		asset.SHA256 = hex.EncodeToString(digest[:])
		asset.Key = path.Join(r.plan.Name, "assets", config.Role, asset.SHA256)
		r.configs[config] = asset
		r.assets = append(r.assets, manifest.Object{File: file, Key: asset.Key})
	}
	return asset
}

func (r *rendering) addConfig(config, shared *plan.Config) (file string) {
	text, faults := formatOf(config).render(config, shared)
	r.report = append(r.report, faults...)
	file = configPath(config)
	r.files[file] = text
	return file
}
