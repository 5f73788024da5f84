package eksnode

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

func (w *writer) bottlerocket() string {
	w.refuseWhatBottlerocketLacks()
	settings := spec.Document{"kubernetes": w.bottlerocketKubernetes()}
	if w.SignalMinutes > 0 {
		settings["cloudformation"] = spec.Document{
			"should-signal":       true,
			"stack-name":          w.later(plan.Ref(plan.KindStackName, "")),
			"logical-resource-id": w.later(plan.Ref(plan.KindGroupResource, w.Role.Name)),
		}
	}
	w.bottlerocketProxy(settings)
	w.bottlerocketMirrors(settings)
	w.bottlerocketSSH(settings)
	w.bottlerocketStorage(settings)

	at := w.Role.Path().Field("bottlerocket")
	w.checkSettingNames(at, w.Pool.Bottlerocket)
	w.checkOverlap(at, w.Pool.Bottlerocket, settings)
	node.CheckTOML(at, w.Pool.Bottlerocket, w.report)
	text := node.TOML(spec.Document{"settings": spec.DocumentOver(w.Pool.Bottlerocket, settings)})
	for line := range strings.Lines(text) {
		if strings.Contains(line, aws.DynamicReference) {
			w.report.Errorf(at, "CloudFormation would expand %q as a dynamic reference in the setting %s", aws.DynamicReference, strings.TrimSpace(line))
		}
	}
	return text
}

func (w *writer) refuseWhatBottlerocketLacks() {
	r := w.Role
	const instead = "; use its own settings, in the pool's bottlerocket field"
	for _, name := range sorted.Keys(r.Files) {
		w.refuseAt(r.At("files", name), "Bottlerocket takes no files"+instead)
	}
	for _, name := range sorted.Keys(r.Units) {
		w.refuseAt(r.At("units", name), "Bottlerocket takes no units"+instead)
	}
	for _, name := range sorted.Keys(r.Volumes) {
		w.refuseAt(r.At("volumes", name), "Bottlerocket mounts no volume but its data volume, which rootVolume describes")
	}
	for _, name := range sorted.Keys(r.Kubelet.Flags) {
		w.refuseAt(r.At("kubelet", "flags", name), "Bottlerocket takes no kubelet flags; use kubelet.config")
	}
	for _, name := range sorted.Keys(r.Kubelet.FeatureGates) {
		w.refuseAt(r.At("kubelet", "featureGates", name), "Bottlerocket has no setting for the kubelet's feature gates")
	}
	if len(r.Containerd.Config) > 0 {
		w.refuseAt(r.At("containerd", "config"), `Bottlerocket writes containerd's configuration itself; use "container-runtime" in the pool's bottlerocket field`)
	}
	w.refuse("Bottlerocket has no shell"+instead, "bootCommands")
}

func (w *writer) bottlerocketKubernetes() spec.Document {
	settings := spec.Document{"cluster-dns-ip": w.DNS.String()}
	w.translateKubeletConfig(settings)
	if len(w.Labels) > 0 {
		settings["node-labels"] = spec.DocumentOf(w.Labels)
	}
	if w.Merged {
		return settings
	}
	settings["cluster-name"] = w.Cluster
	settings["api-server"] = w.later(plan.EKSOutput(plan.EKSEndpointOutput))
	settings["cluster-certificate"] = w.later(plan.EKSOutput(plan.EKSCertificateOutput))
	taints := map[string][]string{}
	for _, taint := range w.Role.Taints {
		taints[taint.Key] = append(taints[taint.Key], taint.Value+":"+taint.Effect)
	}
	if len(taints) > 0 {
		settings["node-taints"] = spec.DocumentOf(taints)
	}
	return settings
}

func (w *writer) bottlerocketProxy(settings spec.Document) {
	p := w.Proxy
	if p == nil {
		return
	}
	if p.HTTP != "" && p.HTTPS != "" && p.HTTP != p.HTTPS {
		w.refuseAt(diag.At("proxy", "http"), "Bottlerocket has one proxy for HTTP and HTTPS, and these differ")
	}
	if address := cmp.Or(p.HTTPS, p.HTTP); address != "" {
		settings["network"] = spec.Document{"https-proxy": address, "no-proxy": p.Direct}
	}
}

func (w *writer) bottlerocketMirrors(settings spec.Document) {
	var mirrors []any
	for _, registry := range sorted.Keys(w.Role.RegistryMirrors) {
		name := registry
		if name == "_default" { // containerd's word for every registry
			name = "*"
		}
		mirrors = append(mirrors, spec.Document{"registry": name, "endpoint": w.Role.RegistryMirrors[registry]})
	}
	if len(mirrors) > 0 {
		settings["container-registry"] = spec.Document{"mirrors": mirrors}
	}
}

// bottlerocketSSH turns on the admin container, which is where the SSH server is.
func (w *writer) bottlerocketSSH(settings spec.Document) {
	ssh := w.Role.SSH
	if ssh.KeyName == "" && len(ssh.AuthorizedKeys) == 0 {
		return
	}
	admin := spec.Document{"enabled": true}
	if len(ssh.AuthorizedKeys) > 0 {
		if ssh.KeyName != "" {
			w.refuseAt(w.Role.At("ssh", "keyName"), "Bottlerocket reads the key pair only if it is given no authorizedKeys").WithHint("add the pair's public key to authorizedKeys")
		}
		data, _ := json.Marshal(spec.Document{"ssh": spec.Document{"authorized-keys": w.Role.AuthorizedKeys()}}) // only text goes in
		admin["user-data"] = base64.StdEncoding.EncodeToString(data)
	}
	settings["host-containers"] = spec.Document{"admin": admin}
}

func (w *writer) bottlerocketStorage(settings spec.Document) {
	storage := w.Role.InstanceStorage
	if storage == nil {
		return
	}
	allowed := []string{"/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"}
	if !slices.Contains(allowed, storage.MountPath) && !strings.HasPrefix(storage.MountPath, "/mnt/") {
		w.refuseAt(w.Role.At("instanceStorage", "mountPath"), "Bottlerocket mounts instance storage only at "+strings.Join(allowed, ", ")+" or below /mnt")
	}
	settings["bootstrap-commands"] = spec.Document{"000-instance-storage": spec.Document{
		"commands":  [][]string{{"apiclient", "ephemeral-storage", "init"}, {"apiclient", "ephemeral-storage", "bind", "--dirs", storage.MountPath}},
		"mode":      "always",
		"essential": true,
	}}
}

// checkOverlap walks what the user wrote beside what kac has set in the same place.
func (w *writer) checkOverlap(at diag.Path, own, set spec.Document) {
	for _, key := range sorted.Keys(own) {
		ownTable, isTable := own[key].(spec.Document)
		setTable, setIsTable := set[key].(spec.Document)
		switch {
		case set[key] == nil:
		case isTable && setIsTable:
			w.checkOverlap(at.Field(key), ownTable, setTable)
		default:
			w.report.Errorf(at.Field(key), setByKac)
		}
	}
}

const setByKac = "kac sets this itself, from the cluster or from another of the pool's fields"
