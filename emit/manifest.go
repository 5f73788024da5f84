package emit

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/guard"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
)

// manifestOf leaves the files and their hashes to the bundle.
func manifestOf(p *plan.Plan, stacks []*cfn.Stack, assets []manifest.Object) manifest.Manifest {
	m := manifest.Manifest{
		Account:                p.Account,
		Assets:                 byKey(assets),
		Bucket:                 valueOf(p, p.Bucket, plan.AssetsStack, "Bucket"),
		Cluster:                p.Name,
		Credentials:            credentialsOf(p, func(set plan.CredentialSet) []string { return set.Files }),
		DataTypes:              guard.DataTypes(),
		DestructiveCodes:       hazard.DestructiveCodes(),
		DNSSuffix:              p.Partition.DNSSuffix,
		FleetKey:               p.FleetKey,
		FormatVersion:          manifest.FormatVersion,
		Guards:                 guard.Guards(p, stacks),
		Images:                 imagesOf(p),
		KMSKeyARN:              p.KMSKeyARN,
		Prerequisites:          guard.Prerequisites(p),
		Region:                 p.Region,
		StackDescriptionSuffix: cfn.DescriptionSuffix(p.Name),
	}
	for _, stack := range stacks {
		m.Stacks = append(m.Stacks, stackOf(p, stack))
	}
	for _, host := range p.Hosts {
		m.Hosts = append(m.Hosts, hostOf(p, host))
	}
	if p.Issuer != nil && p.Issuer.CreateBucket {
		domain, _ := p.Issuer.Host[1:].Literal()
		m.Issuer = &manifest.Issuer{Bucket: valueOf(p, p.Issuer.Host[:1], plan.AssetsStack, "IssuerBucket"), Domain: strings.TrimPrefix(domain, ".")}
	}
	if p.EKS != nil {
		m.EKS, m.Addons = eksOf(p), addonsOf(p)
	} else {
		m.Rotation = rotationOf(p)
	}
	if p.HasCredentials() {
		m.CredentialsPath = p.Credentials.Path
	}
	return m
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

func rotationOf(p *plan.Plan) *manifest.Rotation {
	return &manifest.Rotation{
		Files:   credentialsOf(p, func(set plan.CredentialSet) []string { return set.RotationFiles }),
		History: path.Join(p.Name, "credentials", plan.HistoryFile),
		Reports: p.Name + "/" + plan.ReportsFolder + "/",
	}
}

func credentialsOf(p *plan.Plan, files func(plan.CredentialSet) []string) []manifest.Object {
	var objects []manifest.Object
	for _, group := range p.Groups() {
		set := group.Boot.Credentials
		for _, file := range files(set) {
			objects = append(objects, manifest.Object{File: file, Key: path.Join(p.Name, "credentials", set.Role, file)})
		}
	}
	return byKey(objects)
}

func stackOf(p *plan.Plan, s *cfn.Stack) manifest.Stack {
	stack := manifest.Stack{
		Capabilities:          append([]string{}, s.Capabilities...),
		DependsOn:             append([]string{}, s.DependsOn...),
		DesiredSize:           desiredSizeOf(p, s),
		Founding:              guard.Founding(p, s),
		Name:                  s.Name,
		Parameters:            map[string]manifest.Parameter{},
		Policy:                s.Policy,
		Tags:                  map[string]string{},
		Template:              templatePath(s),
		TerminationProtection: guard.HoldsData(s),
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

func desiredSizeOf(p *plan.Plan, s *cfn.Stack) *manifest.DesiredSize {
	for _, pool := range p.Pools {
		if pool.Role != s.Base {
			continue
		}
		name := cfn.DesiredSizeParameter(pool.Min, pool.Max)
		if _, declared := s.Template.Parameters[name]; declared {
			const sizes = "Resources.Nodegroup.Properties.ScalingConfig."
			paths := slices.Concat([]string{sizes + "MaxSize", sizes + "MinSize"}, guard.Replacing("Nodegroup", "AWS::EKS::Nodegroup"), guard.Replacing(plan.RoleID, "AWS::IAM::Role"))
			return &manifest.DesiredSize{Max: pool.Max, Min: pool.Min, Parameter: name, ResetBy: paths}
		}
	}
	return nil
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
		RotationFiles:  h.Boot.Credentials.RotationFiles,
		Settings:       map[string]manifest.Value{},
		SSH:            h.Access,
		SSHHostKey:     h.SSHHostKey,
		TokenGroup:     h.TokenGroup,
	}
	for _, config := range h.Boot.Configs {
		host.Configs = append(host.Configs, configPath(config))
	}
	for _, setting := range h.Boot.Settings {
		host.Settings[setting.Name] = valueOf(p, setting.Value, plan.ControlPlaneStack, cfn.SettingOutput(setting.Name))
	}
	return host
}

func eksOf(p *plan.Plan) *manifest.EKS {
	eks := &manifest.EKS{
		CertificateAuthority: outputOf(p, plan.ControlPlaneStack, plan.EKSCertificateOutput),
		Endpoint:             outputOf(p, plan.ControlPlaneStack, plan.EKSEndpointOutput),
		Existing:             existingOf(p),
	}
	for _, role := range p.ServiceAccountRoles {
		if !role.PodIdentity {
			arn := outputOf(p, plan.ControlPlaneStack, cfn.ServiceAccountRoleOutput(role.Name))
			eks.ServiceAccounts = append(eks.ServiceAccounts, manifest.ServiceAccount{Name: role.ServiceAccount, Namespace: role.Namespace, RoleARN: arn})
		}
	}
	if p.EKS.Proxied != nil {
		eks.Proxy = &manifest.Proxy{Variables: p.EKS.ProxyVariables}
		for _, w := range p.EKS.Proxied {
			eks.Proxy.Workloads = append(eks.Proxy.Workloads, manifest.Workload{Object: w.Object, Stack: cfn.StackName(p.Name, w.Stack())})
			if w.Network {
				eks.Proxy.NeededBy = closedPools(p)
			}
		}
	}
	return eks
}

func existingOf(p *plan.Plan) *manifest.Existing {
	e := p.EKS.Existing
	if e == nil {
		return nil
	}
	existing := &manifest.Existing{
		NeedsOIDCProvider: e.NeedsOIDCProvider, NeedsPodIdentityAgent: e.NeedsPodIdentityAgent,
		Stack: cfn.StackName(p.Name, plan.ControlPlaneStack), Version: string(p.Version),
	}
	for _, fact := range e.Facts {
		existing.Facts = append(existing.Facts, manifest.Fact{Field: fact.At.String(), Parameter: fact.Output, Path: fact.Path, Value: fact.Value})
	}
	return existing
}

// closedPools names the stacks of the pools with a subnet that may have no way out.
func closedPools(p *plan.Plan) (stacks []string) {
	for _, pool := range p.Pools {
		if slices.ContainsFunc(pool.Subnets, func(name string) bool { return !p.Network.Subnet(name).HasWayOut() }) {
			stacks = append(stacks, cfn.StackName(p.Name, pool.Role))
		}
	}
	return stacks
}

func addonsOf(p *plan.Plan) []manifest.Addon {
	var addons []manifest.Addon
	for _, a := range p.Addons {
		addon := manifest.Addon{File: addonPath(a)}
		if r := a.Release; r != nil {
			addon.Release = &manifest.Release{Chart: r.Chart, Name: r.Name, Namespace: r.Namespace, OnlyCRDs: r.OnlyCRDs, Repository: r.Repository, Version: r.Version}
		}
		addons = append(addons, addon)
	}
	return addons
}
