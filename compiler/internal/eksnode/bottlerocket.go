package eksnode

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// bottlerocketField is the pool's field for Bottlerocket's own settings.
const bottlerocketField = "bottlerocket"

func (b *builder) bottlerocket() spec.Document {
	b.refuseWhatBottlerocketLacks()
	settings := spec.Document{"kubernetes": b.bottlerocketKubernetes()}
	if b.SignalMinutes > 0 {
		settings["cloudformation"] = spec.Document{
			"should-signal":       true,
			"stack-name":          plan.Ref(plan.KindStackName, ""),
			"logical-resource-id": plan.Ref(plan.KindGroupResource, b.Role.Name),
		}
	}
	b.bottlerocketProxy(settings)
	b.bottlerocketCAs(settings)
	b.bottlerocketMirrors(settings)
	b.bottlerocketSSH(settings)
	b.bottlerocketStorage(settings)

	at := b.Role.Path().Field(bottlerocketField)
	b.checkSettingNames(at, b.Pool.Bottlerocket)
	b.checkOverlap(at, b.Pool.Bottlerocket, settings)
	software.CheckTOML(at, b.Pool.Bottlerocket, b.report)
	if b.EKSAddsCluster {
		b.checkMergeable(at, b.Pool.Bottlerocket)
	}
	b.checkBottlerocketKubelet(at)
	return spec.DocumentOver(b.Pool.Bottlerocket, settings)
}

func (b *builder) refuseWhatBottlerocketLacks() {
	r := b.Role
	const instead = "; use its own settings, in the pool's bottlerocket field"
	for _, name := range sorted.Keys(r.Files) {
		b.refuseAt(r.At("files", name), "Bottlerocket takes no files"+instead)
	}
	for _, name := range sorted.Keys(r.Units) {
		b.refuseAt(r.At("units", name), "Bottlerocket takes no units"+instead)
	}
	for _, name := range sorted.Keys(r.Volumes) {
		b.refuseAt(r.At("volumes", name), "Bottlerocket mounts no volume but its data volume, which rootVolume describes")
	}
	for _, name := range sorted.Keys(r.Kubelet.Flags) {
		b.refuseAt(r.At("kubelet", "flags", name), "Bottlerocket takes no kubelet flags; use kubelet.config")
	}
	for _, name := range sorted.Keys(r.Kubelet.FeatureGates) {
		b.refuseAt(r.At("kubelet", "featureGates", name), "Bottlerocket has no setting for the kubelet's feature gates")
	}
	if len(r.Containerd.Config) > 0 {
		b.refuseAt(r.At("containerd", "config"), `Bottlerocket writes containerd's configuration itself; use "container-runtime" in the pool's bottlerocket field`)
	}
	b.refuse("Bottlerocket has no shell"+instead, "bootCommands")
}

func (b *builder) bottlerocketKubernetes() spec.Document {
	// The family of this address decides that of the node's.
	settings := spec.Document{"cluster-dns-ip": b.DNS}
	if b.MaxPods > 0 {
		settings["max-pods"] = b.MaxPods
	}
	b.translateKubeletConfig(settings)
	if len(b.Labels) > 0 {
		settings["node-labels"] = spec.DocumentOf(b.Labels)
	}
	if b.EKSAddsCluster {
		return settings
	}
	settings["cluster-name"] = b.Cluster
	settings["api-server"] = plan.EKSOutput(plan.EKSEndpointOutput)
	settings["cluster-certificate"] = plan.EKSOutput(plan.EKSCertificateOutput)
	taints := map[string][]string{}
	for _, taint := range b.Role.Taints {
		taints[taint.Key] = append(taints[taint.Key], taint.Value+":"+taint.Effect)
	}
	if len(taints) > 0 {
		settings["node-taints"] = spec.DocumentOf(taints)
	}
	return settings
}

func (b *builder) bottlerocketProxy(settings spec.Document) {
	p := b.Proxy
	if p == nil {
		return
	}
	if p.HTTP != "" && p.HTTPS != "" && p.HTTP != p.HTTPS {
		b.refuseAt(diag.At("proxy", "http"), "Bottlerocket has one proxy for HTTP and HTTPS, and these differ")
	}
	if address := cmp.Or(p.HTTPS, p.HTTP); address != "" {
		settings["network"] = spec.Document{"https-proxy": address, "no-proxy": p.Direct}
	}
}

func (b *builder) bottlerocketMirrors(settings spec.Document) {
	var mirrors []any
	for _, registry := range sorted.Keys(b.Role.RegistryMirrors) {
		name := registry
		if name == "_default" { // containerd's word for every registry
			name = "*"
		}
		mirrors = append(mirrors, spec.Document{"registry": name, "endpoint": b.Role.RegistryMirrors[registry]})
	}
	if len(mirrors) > 0 {
		settings["container-registry"] = spec.Document{"mirrors": mirrors}
	}
}

// bottlerocketSSH turns on the admin container, which is where the SSH server is.
func (b *builder) bottlerocketSSH(settings spec.Document) {
	ssh := b.Role.SSH
	if ssh.KeyName == "" && len(ssh.AuthorizedKeys) == 0 {
		return
	}
	admin := spec.Document{"enabled": true}
	if len(ssh.AuthorizedKeys) > 0 {
		if ssh.KeyName != "" {
			b.refuseAt(b.Role.At("ssh", "keyName"), "Bottlerocket reads the key pair only if it is given no authorizedKeys").WithHint("add the pair's public key to authorizedKeys")
		}
		data, _ := json.Marshal(spec.Document{"ssh": spec.Document{"authorized-keys": b.Role.AuthorizedKeys()}}) // only text goes in
		admin["user-data"] = base64.StdEncoding.EncodeToString(data)
	}
	settings["host-containers"] = spec.Document{"admin": admin}
}

func (b *builder) bottlerocketStorage(settings spec.Document) {
	storage := b.Role.InstanceStorage
	if storage == nil {
		return
	}
	allowed := []string{"/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"}
	if !slices.Contains(allowed, storage.MountPath) && !strings.HasPrefix(storage.MountPath, "/mnt/") {
		b.refuseAt(b.Role.At("instanceStorage", "mountPath"), "Bottlerocket mounts instance storage only at "+strings.Join(allowed, ", ")+" or below /mnt")
	}
	settings["bootstrap-commands"] = spec.Document{"000-instance-storage": spec.Document{
		"commands":  [][]string{{"apiclient", "ephemeral-storage", "init"}, {"apiclient", "ephemeral-storage", "bind", "--dirs", storage.MountPath}},
		"mode":      "always",
		"essential": true,
	}}
}

// checkOverlap refuses each of the user's settings that kac has set too.
func (b *builder) checkOverlap(at diag.Path, own, set spec.Document) {
	for _, key := range sorted.Keys(own) {
		ownTable, isTable := own[key].(spec.Document)
		setTable, setIsTable := set[key].(spec.Document)
		switch {
		case set[key] == nil:
		case isTable && setIsTable:
			b.checkOverlap(at.Field(key), ownTable, setTable)
		default:
			b.report.Errorf(at.Field(key), setByKac)
		}
	}
}

const setByKac = "kac sets this itself, from the cluster or from another of the pool's fields"
