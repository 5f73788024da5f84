package ignition

import (
	"encoding/base64"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/kac-project/kac/internal/plan"
)

// Stub returns user data with a ${NAME} for each setting. It does not go through translate, which would escape those.
func Stub(stub plan.Stub) string {
	var settings strings.Builder
	for _, name := range stub.Settings {
		// The values are names, IDs and ARNs, which need no escaping in a URL or in bash.
		settings.WriteString(name + "=${" + name + "}%0A")
	}
	config := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	config.Storage.Files = []types.File{{
		Node:          types.Node{Path: plan.SettingsPath, Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: new(0o644), Contents: types.Resource{Source: new("data:," + settings.String())}},
	}}
	for _, asset := range stub.Assets {
		config.Ignition.Config.Merge = append(config.Ignition.Config.Merge, types.Resource{
			Source:       new("s3://${" + plan.BucketSetting + "}/" + asset.Key),
			Verification: types.Verification{Hash: new("sha256-" + asset.SHA256)},
		})
	}
	if stub.CAs != "" {
		config.Ignition.Security.TLS.CertificateAuthorities = []types.Resource{{Source: new("data:;base64," + base64.StdEncoding.EncodeToString([]byte(stub.CAs)))}}
	}
	if p := stub.Proxy; p != nil {
		if p.HTTP != "" {
			config.Ignition.Proxy.HTTPProxy = &p.HTTP
		}
		if p.HTTPS != "" {
			config.Ignition.Proxy.HTTPSProxy = &p.HTTPS
		}
		for _, direct := range p.Direct {
			config.Ignition.Proxy.NoProxy = append(config.Ignition.Proxy.NoProxy, types.NoProxyItem(direct))
		}
	}
	return strings.TrimSuffix(string(marshal(config)), "\n")
}
