// Package bundle is one cluster's files with their manifest: it assembles them, writes them to a
// folder safely, reads them back and compares them with a folder.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
)

// Bundle is the output for one cluster.
type Bundle struct {
	Manifest manifest.Manifest
	// Files holds the contents of what the manifest lists, by path with slashes.
	Files map[string][]byte
}

// New adds deploy.sh and a manifest to the files, which it takes over.
func New(p *plan.Plan, stacks []*cfn.Stack, files map[string][]byte, assets []manifest.Object) *Bundle {
	files[deployName] = deployScript()
	m := manifest.Manifest{
		Assets:                 byKey(assets),
		Bucket:                 valueOf(p, p.Bucket, cfn.AssetsStack, "Bucket"),
		Cluster:                p.Name,
		Credentials:            credentialsOf(p),
		DNSSuffix:              p.Partition.DNSSuffix,
		Files:                  make(map[string]string, len(files)),
		FleetKey:               p.FleetKey,
		FormatVersion:          manifest.FormatVersion,
		KMSKeyARN:              p.KMSKeyARN,
		Region:                 p.Region,
		StackDescriptionSuffix: cfn.DescriptionSuffix(p.Name),
	}
	for name, contents := range files {
		m.Files[name] = digest(contents)
	}
	for _, stack := range stacks {
		m.Stacks = append(m.Stacks, stackOf(stack))
	}
	for _, host := range p.Hosts {
		m.Hosts = append(m.Hosts, hostOf(p, host))
	}
	if p.Issuer != nil && p.Issuer.CreateBucket {
		domain, _ := p.Issuer.Host[1:].Literal()
		m.Issuer = &manifest.Issuer{Bucket: valueOf(p, p.Issuer.Host[:1], cfn.AssetsStack, "IssuerBucket"), Domain: strings.TrimPrefix(domain, ".")}
	}
	if p.EKS != nil {
		m.EKS, m.Addons = eksOf(p), addonsOf(p)
	} else {
		m.CredentialsPath = p.Credentials.Path
	}
	return &Bundle{Manifest: m, Files: files}
}

func digest(contents []byte) string {
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:])
}

// valueOf is the value's text if that is known now, and otherwise the output that will hold it.
func valueOf(p *plan.Plan, value plan.Value, stack, output string) manifest.Value {
	if text, known := value.Literal(); known {
		return manifest.Value{Value: text}
	}
	return outputOf(p, stack, output)
}

func outputOf(p *plan.Plan, stack, output string) manifest.Value {
	return manifest.Value{Stack: cfn.StackName(p.Name, stack), Output: output}
}

func byKey(objects []manifest.Object) []manifest.Object {
	objects = append([]manifest.Object{}, objects...)
	slices.SortFunc(objects, func(a, b manifest.Object) int { return strings.Compare(a.Key, b.Key) })
	return slices.Compact(objects)
}

func credentialsOf(p *plan.Plan) []manifest.Object {
	var objects []manifest.Object
	for _, group := range p.Groups() {
		set := group.Boot.Credentials
		for _, file := range set.Files {
			objects = append(objects, manifest.Object{File: file, Key: path.Join(p.Name, "credentials", set.Role, file)})
		}
	}
	return byKey(objects)
}

func stackOf(s *cfn.Stack) manifest.Stack {
	stack := manifest.Stack{
		Capabilities: append([]string{}, s.Capabilities...),
		DependsOn:    append([]string{}, s.DependsOn...),
		Name:         s.Name,
		Parameters:   map[string]manifest.Parameter{},
		Policy:       s.Policy,
		Tags:         map[string]string{},
		Template:     "cloudformation/" + s.Base + ".json",
	}
	maps.Copy(stack.Tags, s.Tags)
	for name, image := range s.Images {
		lookup := image.Lookup
		stack.Parameters[name] = manifest.Parameter{
			Architecture: image.Architecture, OS: image.OS, Query: lookup.Query, SSMParameter: lookup.SSMParameter, URL: lookup.URL,
		}
	}
	return stack
}

func hostOf(p *plan.Plan, h *plan.Host) manifest.Host {
	host := manifest.Host{
		ControlPlane:   h.ControlPlane,
		Credentials:    append([]string{}, h.Boot.Credentials.Files...),
		Group:          h.Group,
		Hostname:       h.Hostname,
		Name:           h.Role,
		OS:             h.OS,
		PrivateAddress: h.PrivateAddress,
		PublicAddress:  h.PublicAddress,
		Settings:       map[string]manifest.Value{},
		SSH:            h.Access,
		SSHHostKey:     h.SSHHostKey,
	}
	for _, config := range h.Boot.Configs {
		host.Configs = append(host.Configs, ConfigPath(config))
	}
	for _, setting := range h.Boot.Settings {
		host.Settings[setting.Name] = valueOf(p, setting.Value, cfn.ControlPlaneStack, cfn.SettingOutput(setting.Name))
	}
	return host
}

// ConfigPath is where a bundle keeps a machine's config.
func ConfigPath(config *plan.Config) string {
	if config.Ignition() {
		return "userdata/" + config.Name + ".ign"
	}
	return "userdata/" + config.Name + ".yaml"
}

func eksOf(p *plan.Plan) *manifest.EKS {
	eks := &manifest.EKS{
		CertificateAuthority: outputOf(p, cfn.ControlPlaneStack, cfn.EKSCertificateOutput),
		Endpoint:             outputOf(p, cfn.ControlPlaneStack, cfn.EKSEndpointOutput),
	}
	for _, role := range p.ServiceAccountRoles {
		if !role.PodIdentity {
			arn := outputOf(p, cfn.ControlPlaneStack, cfn.ServiceAccountRoleOutput(role.Name))
			eks.ServiceAccounts = append(eks.ServiceAccounts, manifest.ServiceAccount{Name: role.ServiceAccount, Namespace: role.Namespace, RoleARN: arn})
		}
	}
	return eks
}

func addonsOf(p *plan.Plan) []manifest.Addon {
	var addons []manifest.Addon
	for _, a := range p.Addons {
		addon := manifest.Addon{File: "addons/" + a.Name + ".yaml"}
		if r := a.Release; r != nil {
			addon.Release = &manifest.Release{Chart: r.Chart, Name: r.Name, Namespace: r.Namespace, Repository: r.Repository, Version: r.Version}
		}
		addons = append(addons, addon)
	}
	return addons
}

func (b *Bundle) manifestText() ([]byte, error) { return plainjson.Indented(b.Manifest) }
