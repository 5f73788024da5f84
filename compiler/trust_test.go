package compiler_test

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

const (
	firstCA = `-----BEGIN CERTIFICATE-----
MIIBhDCCASmgAwIBAgIUYQPM/Qpc1RLB/rRpsN/QmNrxe5IwCgYIKoZIzj0EAwIw
FzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAxMB4XDTI2MTIzMDIzNDcxNVoXDTQ2MTIy
NTIzNDcxNVowFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAxMFkwEwYHKoZIzj0CAQYI
KoZIzj0DAQcDQgAEwK/D9VBaOQJaIM8ft/2QNpQvgzUXSAcwZktwzvaPmgAdh6xU
FTjSBOEnQ64wXrzknf65uYr3O0eTzw/ckU7pY6NTMFEwHQYDVR0OBBYEFC97NbYd
5VtmTJwnw9umXGAoyuK3MB8GA1UdIwQYMBaAFC97NbYd5VtmTJwnw9umXGAoyuK3
MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSQAwRgIhAKhVdrptXS9JlNVB
ur89VjPtptIg//sPbq5K94tt5V+5AiEAze+zpYhlVWZ5UQHdjwKMv2s/QdPh0L7H
xCWuxQAkO8c=
-----END CERTIFICATE-----
`
	secondCA = `-----BEGIN CERTIFICATE-----
MIIBgzCCASmgAwIBAgIUX5cotr75aiWRB1vgEJEKvqDgMw0wCgYIKoZIzj0EAwIw
FzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAyMB4XDTI2MTIzMDIzNDcxNVoXDTQ2MTIy
NTIzNDcxNVowFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAyMFkwEwYHKoZIzj0CAQYI
KoZIzj0DAQcDQgAEDLme+WBeelYGW8EGimK37P6peXnkPGwnxS0imEgwDT5EU+Ok
xr+FoAz1ToywLn6ArYEyyHJgBeTq6MTt8bjyz6NTMFEwHQYDVR0OBBYEFNMbHrTm
Q5vkWoDa4/BVUudta9g4MB8GA1UdIwQYMBaAFNMbHrTmQ5vkWoDa4/BVUudta9g4
MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgcDRj6odA6TqQHpXz
LMNQ/5SD62XqmYU1xyO5P2NUwckCIQDqS2g44l62GntOTI9d+x8GjGiyNHmoS+Iw
OlOcZym7KQ==
-----END CERTIFICATE-----
`

	inECR = `kubernetes: kubeadm: imageRepository: "111122223333.dkr.ecr.us-west-2.amazonaws.com/k8s"` + "\n"
)

func trusting(bundle string) string { return "trustedCAs: " + strconv.Quote(bundle) + "\n" }

func compiled(t *testing.T, input string) *bundle.Bundle {
	t.Helper()
	b, faults := clustertest.Compile(t, smallest+ownZones+input)
	if b == nil {
		t.Fatal(faults)
	}
	return b
}

// wantIn takes a text that starts with "!" for one that the file must not hold.
func wantIn(t *testing.T, b *bundle.Bundle, file string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); len(b.Files[file]) == 0 || strings.Contains(string(b.Files[file]), text) == unwanted {
			t.Errorf("%s holds %q: %t", file, text, unwanted)
		}
	}
}

func TestRulesOfTrustAndLogins(t *testing.T) {
	const logins = `logins: ["a.example.com"], `
	checkRules(t,
		rule{trusting("ca.pem"), "trustedCAs: "},
		rule{trusting(firstCA[:100] + "\n" + secondCA), "trustedCAs: block 1 is damaged"},
		rule{trusting(firstCA + strings.ReplaceAll(secondCA, "CERTIFICATE", "EC PRIVATE KEY")), "trustedCAs: block 2 is of the kind EC PRIVATE KEY"},
		rule{trusting(firstCA + secondCA[2:]), "trustedCAs: a block has lost its first line"},
		rule{trusting("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"), "trustedCAs: certificate 1 cannot be read"},

		rule{`logins: ["https://a.example.com"]`, "logins[0]: "},
		rule{`logins: ["a", "a", "b:443", "111122223333.dkr.ecr.us-west-2.amazonaws.com"]`, "logins[1]: a is listed twice", "logins[2]: leave out the port", "logins[3]: a login to ECR"},
		rule{logins + `downloads: mirror: "http://a.example.com/files"`, "downloads.mirror: this host has a login"},
		rule{logins + `controllers: registryMirrors: "_default": ["http://A.example.com"]`, "controllers.registryMirrors._default[0]: this host has a login"},
		rule{logins + `downloads: mirror: "http://a.example.com:8080"`},
		rule{inECR + `controllers: pullFromECR: false`, "warning: controllers.pullFromECR: controllers cannot boot without the images in 111122223333.dkr"},

		withPool(logins+`credentials: path: "../secrets"`),
		withPool(logins+`credentials: caValidityDays: 400`, "credentials.caValidityDays: EKS keeps"),
		withPool(logins+`nodePools: b: os: "bottlerocket"`, "warning: logins: these do not reach the nodes of the pool b"),
		withPool(logins+`machines: os: "bottlerocket"`, "logins: no node of this cluster can take these"),
		withPool(trusting(firstCA)+`eks: fargateProfiles: a: selectors: [{namespace: "a"}]`, "warning: trustedCAs: these do not reach the nodes of Fargate"),
	)
}

func TestWhatIsInECRNeedsALogin(t *testing.T) {
	const (
		ecr      = "111122223333.dkr.ecr.us-west-2.amazonaws.com"
		pools    = `nodePools: {a: {}, b: {}}, `
		chart    = pools + `addons: metricsServer: repository: "oci://` + ecr + `/charts", `
		values   = pools + `addons: metricsServer: values: image: repository: "` + ecr + `/a", `
		network  = pools + `addons: flannel: image: "` + ecr + `/a:1", `
		cloud    = pools + `addons: cloudController: image: "` + ecr + `/a:1", `
		pod      = pools + `plugins: p: manifests: m: objects: [{apiVersion: "v1", kind: "Pod", metadata: {name: "a", namespace: "default"}, spec: {containers: [{name: "a", image: "` + ecr + `/a:1"}]`
		noLogin  = ": its images are in " + ecr + ", and there is no login for that on "
		asMirror = `machines: registryMirrors: "_default": ["https://` + ecr + `"]`
	)
	checkRules(t,
		rule{chart + `nodePools: a: pullFromECR: true`, "warning: addons.metricsServer: the chart oci://" + ecr + "/charts/metrics-server is in ECR"},
		rule{chart + `controllers: pullFromECR: true`},
		rule{chart + inECR},
		rule{values, "warning: addons.metricsServer" + noLogin + "controllers, pool-a, pool-b"},
		rule{values + `nodePools: a: pullFromECR: true`},
		rule{values + `machines: registryMirrors: "_default": ["https://registry.example.com"]`},
		rule{network + `controllers: pullFromECR: true, nodePools: a: pullFromECR: true`, "warning: addons.flannel" + noLogin + "pool-b"},
		rule{network + `machines: pullFromECR: true`},
		rule{cloud + `nodePools: a: pullFromECR: true`, "warning: addons.cloudController" + noLogin + "controllers"},
		rule{cloud + `controllers: pullFromECR: true`},
		rule{pod + `}}]`, "warning: plugins.p.manifests.m" + noLogin},
		rule{pod + `, imagePullSecrets: [{name: "a"}]}}]`},
		rule{asMirror, "warning: machines.registryMirrors._default[0]: ECR takes a login"},
		withPool(asMirror, "warning: machines.registryMirrors._default[0]: ECR takes a login"),
	)
}

func TestABundleOfCAsAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	clean := compiled(t, trusting(firstCA+secondCA))
	for name, saved := range map[string]string{
		"another order, and one twice":    secondCA + firstCA + secondCA,
		"Windows":                         "\ufeff" + strings.ReplaceAll(firstCA+secondCA, "\n", "\r\n"),
		"comments":                        "# One ${x}\n" + firstCA + "\nsubject=CN = Two\n" + secondCA,
		"indented, with no last line end": strings.TrimSpace(strings.ReplaceAll(firstCA+secondCA, "\n", "\n  ")),
		"joined without a line end":       strings.TrimSpace(firstCA) + secondCA,
	} {
		for file, contents := range compiled(t, trusting(saved)).Files {
			if string(contents) != string(clean.Files[file]) {
				t.Errorf("%s: %s differs", name, file)
			}
		}
	}
}

func TestEachSystemTrustsTheCAs(t *testing.T) {
	t.Parallel()
	const pools = `nodePools: {a: os: "flatcar", b: os: "fcos", c: os: "debian"}` + "\n"
	body, encoded := strings.Split(firstCA, "\n")[1], base64.StdEncoding.EncodeToString([]byte(firstCA))
	b := compiled(t, trusting(firstCA)+pools)
	wantIn(t, b, "userdata/workers-flatcar.ign", "/etc/ssl/certs/kac-")
	wantIn(t, b, "userdata/workers-fcos.ign", "/etc/pki/ca-trust/source/anchors/kac-")
	wantIn(t, b, "userdata/workers-debian.yaml", "/usr/local/share/ca-certificates/kac-", body)
	wantIn(t, b, "userdata/pool-c.yaml", "KAC_TRUST_COMMAND='update-ca-certificates'")
	wantIn(t, b, "cloudformation/pool-c.json", "!"+body)

	// Without the gateway endpoint, even the first request goes through the proxy.
	b = compiled(t, trusting(firstCA)+pools+corporateWeb+"network: s3Endpoint: false")
	wantIn(t, b, "cloudformation/pool-a.json", "certificateAuthorities", encoded)
	wantIn(t, b, "cloudformation/pool-c.json", "CURL_CA_BUNDLE", body)

	b = compiled(t, trusting(firstCA)+eksMode+`nodePools: {a: {}, b: os: "bottlerocket"}`)
	wantIn(t, b, "cloudformation/pool-a.json", "/etc/pki/ca-trust/source/anchors/kac-", "update-ca-trust", body)
	wantIn(t, b, "cloudformation/pool-b.json", "settings.pki.kac", "trusted = true", encoded)
}

func TestALoginGoesOnlyWhereItIsUsed(t *testing.T) {
	t.Parallel()
	const input = `logins: ["files.example.com", "images.example.com:5000"], nodePools: a: {}
		machines: registryMirrors: "_default": ["https://images.example.com:5000/v2", "https://open.example.com"]` + "\n"
	keysOf := func(b *bundle.Bundle) (keys string) {
		for _, object := range b.Manifest.Credentials {
			if strings.HasSuffix(object.Key, ".login") {
				keys += " " + strings.TrimPrefix(object.Key, "demo/credentials/")
			}
		}
		return keys
	}
	const workers = " workers/files.example.com.login workers/images.example.com.5000.login"
	b := compiled(t, input+`machines: os: "ubuntu", etcd: count: 1, downloads: mirror: "https://files.example.com/kac"`)
	if got, want := keysOf(b), strings.ReplaceAll(workers, "workers", "controllers")+" etcd-0/files.example.com.login"+workers; got != want {
		t.Errorf("the logins are%s, want%s", got, want)
	}
	wantIn(t, b, "userdata/workers-ubuntu.yaml", `[host."https://images.example.com:5000/v2".header]`, `authorization = "@images.example.com.5000.login@"`,
		`![host."https://open.example.com".header]`, "/etc/kac/registries/files.example.com")

	b = compiled(t, input+eksMode)
	if got := keysOf(b); got != workers || b.Manifest.CredentialsPath == "" || b.Manifest.Rotation != nil {
		t.Errorf("on EKS the logins are%s, in %q", got, b.Manifest.CredentialsPath)
	}
	wantIn(t, b, "cloudformation/pool-a.json", "/demo/credentials/workers/*", "kac-logins.timer")
}

func TestImagesInECRArePulledWithALogin(t *testing.T) {
	t.Parallel()
	const input, images = inECR + `machines: os: "ubuntu", nodePools: a: {}` + "\n", "KAC_ECR_IMAGES='111122223333.dkr.ecr.us-west-2.amazonaws.com/k8s/"
	b := compiled(t, input)
	wantIn(t, b, "userdata/controllers.yaml", images+"coredns:", "/k8s/kube-scheduler:v", "ecr-credential-provider")
	wantIn(t, b, "userdata/pool-a.yaml", images+"pause:", "!/k8s/kube-proxy", "ecr-credential-provider")
	wantIn(t, b, "cloudformation/pool-a.json", "ecr:GetAuthorizationToken")
	wantIn(t, b, "cloudformation/etcd.json", "!ecr:")

	// A cluster that has always booted through a mirror needs no new download and no new right.
	const mirror = `machines: registryMirrors: "_default": ["https://registry.example.com"]`
	wantIn(t, compiled(t, input+mirror), "userdata/pool-a.yaml", "!KAC_ECR_IMAGES", "!ecr-credential-provider")
	wantIn(t, compiled(t, input+mirror+`, machines: pullFromECR: true`), "userdata/pool-a.yaml", images)
}
