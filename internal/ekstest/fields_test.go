package ekstest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/shape"
	"github.com/kac-project/kac/schema"
)

const (
	aRole   = `"arn:aws:iam::111122223333:role/x"`
	aPolicy = `"arn:aws:iam::111122223333:policy/x"`
	aKey    = `"arn:aws:kms:us-west-2:111122223333:key/x"`
	aRange  = `["203.0.113.0/24"]`
	aGroup  = `["sg-0a1b2c3d"]`
	grants  = `a: {actions: ["s3:GetObject"], resources: ["*"]}`
)

// clusterSamples holds a value other than the default for each field. "x" is a map's key.
var clusterSamples = map[string]string{
	"tags": `a: "b"`, "kmsKeyARN": aKey, "assets.bucket": `"bucket"`, "credentials": `caValidityDays: 1`,
	"apiEndpoints": `a: {}`, "downloads": `mirror: "https://a"`, "etcd": `count: 1`, "controllers": `count: 1`,
	"staticWorkers": `a: hosts: [{privateAddress: "10.0.0.9"}]`,
	"proxy.http":    `"http://a"`, "proxy.https": `"http://a"`, "proxy.noProxy": `["a"]`,

	"kubernetes.version": `"1.35"`, "kubernetes.audit": `{}`, "kubernetes.serviceAccountIssuer": `"https://a"`,
	"kubernetes.featureGates": `A: true`, "kubernetes.apiServer": `flags: v: "2"`, "kubernetes.controllerManager": `flags: v: "2"`,
	"kubernetes.scheduler": `flags: v: "2"`, "kubernetes.kubeProxy": `config: mode: "nftables"`, "kubernetes.kubeadm": `skipPhases: ["preflight"]`,
	"kubernetes.oidc.issuerURL": `"https://b"`, "kubernetes.oidc.clientID": `"b"`, "kubernetes.oidc.usernameClaim": `"b"`,
	"kubernetes.oidc.usernamePrefix": `"b"`, "kubernetes.oidc.groupsClaim": `"b"`, "kubernetes.oidc.groupsPrefix": `"b"`,

	"network.vpcID": `"vpc-0a1b2c3d"`, "network.cidr": `"10.9.0.0/16"`, "network.secondaryCIDRs": `["10.9.0.0/16"]`,
	"network.takenCIDRs": `["10.0.9.0/24"]`, "network.internetGatewayID": `"igw-0a1b2c3d"`, "network.zones": `["us-west-2a", "us-west-2c"]`,
	"network.subnets": `a: {zone: "us-west-2a", cidr: "10.0.0.0/24"}`, "network.nat": `"single"`, "network.s3Endpoint": `false`,
	"network.podCIDR": `"10.8.0.0/16"`, "network.nodePrefixLength": `25`, "network.serviceCIDR": `"10.8.0.0/16"`,
	"network.dnsServiceIP": `"10.3.0.11"`, "network.cni": `"none"`,

	"serviceAccounts.x.namespace": `"b"`, "serviceAccounts.x.name": `"b"`, "serviceAccounts.x.via": `"irsa"`,
	"serviceAccounts.x.managedPolicyARNs": "[" + aPolicy + "]", "serviceAccounts.x.permissionsBoundaryARN": aPolicy, "serviceAccounts.x.statements": grants,

	"eks.logs": `["api"]`, "eks.logRetentionDays": `7`, "eks.publicAccess": `false`, "eks.publicAccessCIDRs": aRange,
	"eks.privateAccess": `false`, "eks.privateAccessCIDRs": aRange, "eks.subnets": `["public-a", "public-b"]`,
	"eks.securityGroupIDs": aGroup, "eks.roleARN": aRole, "eks.permissionsBoundaryARN": aPolicy, "eks.secretsKMSKeyARN": aKey,
	"eks.support": `"standard"`, "eks.deletionProtection": `true`, "eks.zonalShift": `true`, "eks.creatorIsAdmin": `false`,
	"eks.admins": "[" + aRole + "]", "eks.oidcProvider": `true`, "eks.preinstalledAddons": `false`,
	"eks.accessEntries.x.principalARN": aRole, "eks.accessEntries.x.username": `"a"`, "eks.accessEntries.x.groups": `["a"]`,
	"eks.accessEntries.x.policies.X.namespaces": `["a"]`,
	"eks.addons.x.version":                      `"v1.2.3"`, "eks.addons.x.configuration": `a: 1`, "eks.addons.x.resolveConflicts": `"none"`,
	"eks.addons.x.preserveOnDelete": `true`, "eks.addons.x.iam.serviceAccount": `"b"`, "eks.addons.x.iam.namespace": `"b"`,
	"eks.addons.x.iam.via": `"podIdentity"`, "eks.addons.x.iam.roleARN": aRole, "eks.addons.x.iam.managedPolicyARNs": "[" + aPolicy + "]",
	"eks.addons.x.iam.permissionsBoundaryARN": aPolicy, "eks.addons.x.iam.statements": `b: {actions: ["*"], resources: ["*"]}`,
	"eks.fargateProfiles.x.selectors": `[{namespace: "a", labels: a: "b"}]`, "eks.fargateProfiles.x.subnets": `["private-a"]`,
	"eks.fargateProfiles.x.roleARN": aRole, "eks.autoMode.nodePools": `["system"]`, "eks.autoMode.nodeRoleARN": aRole,
}

// poolSamples does the same for a pool's fields, and so for those of `machines`.
var poolSamples = map[string]string{
	"os": `"ubuntu"`, "imageID": `"ami-0a1b2c3d"`, "instanceType": `"c5.large"`, "instanceTypes": `["c5.large", "m5.large"]`, "architecture": `"arm64"`,
	"rootVolume.type": `"gp2"`, "rootVolume.sizeGiB": `60`, "rootVolume.iops": `4000`, "rootVolume.throughputMiBps": `200`,
	"volumes": `a: {sizeGiB: 1, mountPath: "/a"}`, "instanceStorage": `mountPath: "/mnt/a"`, "tenancy": `"dedicated"`, "metadataHopLimit": `2`,
	"signalTimeoutMinutes": `9`, "securityGroupIDs": aGroup, "ingress": `a: {port: 80, cidrs: ` + aRange + `}`, "sessionManager": `true`, "tags": `a: "b"`,
	"ssh.keyName": `"a"`, "ssh.authorizedKeys": `["ssh-ed25519 AAAA"]`, "ssh.allowedCIDRs": aRange,
	"iam.instanceProfileARN": `"export:a"`, "iam.roleARN": aRole, "iam.managedPolicyARNs": "[" + aPolicy + "]",
	"iam.permissionsBoundaryARN": aPolicy, "iam.statements": grants,
	"files": `"/a": contents: "a"`, "units.x.contents": `"[Service]\nExecStart=/bin/true\n"`, "units.x.enabled": `false`, "units.x.dropins": `"b.conf": "[Unit]\n"`,
	"labels": `a: "b"`, "taints": `[{key: "a", effect: "NoSchedule"}]`, "kubelet.flags": `v: "2"`, "kubelet.config": `maxPods: 9`, "kubelet.featureGates": `A: true`,
	"registryMirrors": `"a.io": ["https://b"]`, "containerd.config": `debug: level: "debug"`, "pullFromECR": `true`, "butane": `"variant: flatcar"`,

	"count": `2`, "min": `2`, "max": `4`, "subnets": `["public-a"]`, "spot": `true`, "spotMaxPrice": `"0.1"`, "onDemandBase": `1`,
	"rollingUpdate.minInService": `2`, "rollingUpdate.maxBatchSize": `2`, "targetGroupARNs": `["export:a"]`, "kubernetesVersion": `"1.35"`,
	"accelerator": `"nvidia"`, "releaseVersion": `"1.36.1-20260801"`, "nodeRepair": `true`, "bootCommands": `["true"]`, "bottlerocket": `motd: "a"`,
}

// surroundings is what the fields below a path need around them to mean something.
var surroundings = map[string]string{
	"proxy.noProxy":                      `proxy: https: "http://b"`,
	"kubernetes.oidc":                    `kubernetes: oidc: {issuerURL: *"https://a" | _, clientID: *"a" | _}`,
	"serviceAccounts":                    `serviceAccounts: x: namespace: *"a" | _`,
	"eks.logRetentionDays":               `eks: logs: ["api"]`,
	"eks.accessEntries":                  `eks: accessEntries: x: {principalARN: *"arn:aws:iam::111122223333:root" | _, policies: AmazonEKSViewPolicy: {}}`,
	"eks.addons":                         `eks: addons: x: iam: {serviceAccount: *"a" | _, via: *"irsa" | _, statements: ` + grants + `}`,
	"eks.fargateProfiles":                `eks: fargateProfiles: x: selectors: *[{namespace: "b"}] | _`,
	"eks.autoMode":                       `eks: autoMode: {}`,
	"nodePools.x.spotMaxPrice":           `nodePools: x: spot: true`,
	"nodePools.x.onDemandBase":           `nodePools: x: spot: true`,
	"nodePools.x.instanceStorage":        `nodePools: x: instanceType: "m5d.large"`,
	"machines.instanceStorage":           `nodePools: x: instanceType: "m5d.large"`,
	"nodePools.x.iam.instanceProfileARN": `nodePools: x: iam: roleARN: ` + aRole,
}

// fieldPaths lists the schema's fields, down to those that have a sample.
func fieldPaths(s *shape.Shape, path string) (paths []string) {
	switch path {
	case "name", "region", "addons", "plugins", "nodePools.x.managed":
		return nil // the first two and the last are in every test; plugins reach EKS through the other fields
	}
	switch {
	case sampleOf(path) != "":
	case len(s.Fields) > 0:
		for _, field := range s.Fields {
			paths = append(paths, fieldPaths(field.Shape, strings.TrimPrefix(path+"."+field.Name, "."))...)
		}
		return paths
	case s.Key != nil && strings.HasSuffix(path, ".policies"):
		return fieldPaths(s.Elem, path+".X")
	case s.Key != nil:
		return fieldPaths(s.Elem, path+".x")
	}
	return []string{path}
}

func sampleOf(path string) string {
	for _, prefix := range []string{"machines.", "nodePools.x."} {
		if field, ok := strings.CutPrefix(path, prefix); ok {
			return poolSamples[field]
		}
	}
	return clusterSamples[path]
}

func TestEveryFieldChangesTheStacksOrIsAnError(t *testing.T) {
	for i, kind := range []string{`managed: false, os: "al2023"`, `managed: true, os: "al2023"`, `managed: true, os: "bottlerocket"`, `managed: false, os: "bottlerocket"`} {
		managed, os, _ := strings.Cut(kind, ", os: ")
		cluster := base + fmt.Sprintf("machines: os: *%s | _\nnodePools: x: {%s, min: *1 | _, max: *3 | _}\n", os, managed)
		compiled := map[string]*bundle.Bundle{}
		for _, path := range fieldPaths(schema.Shape(), "") {
			if sampleOf(path) == "" {
				t.Fatalf("the field %s needs a sample", path)
			}
			top, _, _ := strings.Cut(path, ".")
			if i > 0 && slices.Contains([]string{"eks", "kubernetes", "network", "serviceAccounts"}, top) {
				continue // the kind of pool has no say in these
			}
			input := cluster
			for prefix, around := range surroundings {
				if strings.HasPrefix(path, prefix) {
					input += around + "\n"
				}
			}
			labels := strings.NewReplacer("units.x.", `units: "x.service": `, ".X.", ": AmazonEKSViewPolicy: ", ".", ": ").Replace(path)
			after, faults := compile(t, input+labels+": "+sampleOf(path))
			if faults.HasErrors() {
				if !slices.ContainsFunc(faults, func(d *diag.Diagnostic) bool { return d.Path[0] == top }) {
					t.Errorf("%s with %s: the errors are elsewhere:\n%s", path, kind, describe(faults))
				}
				continue
			}
			if compiled[input] == nil {
				compiled[input], _ = compile(t, input)
			}
			if before := compiled[input]; before != nil && !deploymentsDiffer(before, after) {
				t.Errorf("%s is ignored with %s", path, kind)
			}
		}
	}
}

func deploymentsDiffer(a, b *bundle.Bundle) bool {
	for name := range b.Files {
		if strings.HasPrefix(name, "cloudformation/") && string(a.Files[name]) != string(b.Files[name]) {
			return true
		}
	}
	return len(a.Manifest.Stacks) != len(b.Manifest.Stacks)
}
