package diff

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/hazard"
)

const (
	threeZones = "network: {zones: [us-west-2a, us-west-2b, us-west-2c]}"
	appRole    = `serviceAccounts: {app: {namespace: default, statements: {read: {actions: ["s3:GetObject"], resources: ["*"]}}}}`
)

func version(v string) string { return `kubernetes: {version: "` + v + `"}` }

// Each edit gives its code. Its steps, each laid over those before it, follow the finding's hint: none of them gives the
// code, or anything destructive but what the hint leaves to be acknowledged. Unless they end elsewhere, they end as the edit does.
var advice = []struct {
	code         string
	from         []string
	edit         string
	steps        []string
	acknowledged string
	elsewhere    bool
}{
	{code: "minor-skipped", from: []string{version("1.35.12")}, edit: version("1.37.3"), steps: []string{version("1.36.8"), version("1.37.3")}},
	{code: "etcd-step-skipped", from: []string{etcdVersion("3.5.26")}, edit: etcdVersion("3.7.0"), steps: []string{etcdVersion("3.6.17"), etcdVersion("3.7.0")}},
	{code: "etcd-shrunk", from: []string{"etcd: {count: 6}"}, edit: "etcd: {count: 3}", steps: []string{"etcd: {count: 5}", "etcd: {count: 3}"}, acknowledged: "interface-lost"},
	{code: "etcd-moved", from: []string{"network: {zones: [us-west-2a, us-west-2b]}"}, edit: threeZones, steps: []string{"etcd: {subnets: [etcd-a, etcd-b]}", threeZones}, elsewhere: true},
	{code: "export-in-use", from: []string{fourZones}, edit: threeZones, steps: []string{zoneDUnused, threeZones}},
	{code: "export-in-use", from: []string{appRole}, edit: "assets: {bucket: example-assets}", acknowledged: "bucket-changed issuer-changed", elsewhere: true,
		steps: []string{"{assets: {bucket: example-assets}, kubernetes: {serviceAccountIssuer: https://issuer.s3.us-west-2.amazonaws.com}}"}},
	{code: "load-balancer-subnet-swapped", from: []string{ownSubnets}, edit: "controllers: {subnets: [a, spare]}",
		steps: []string{"controllers: {subnets: [a]}", "controllers: {subnets: [a, spare]}"}},
	{code: "subnet-replaced", from: []string{ownSubnets, "nodePools: {general: {subnets: [spare]}}"}, edit: "network: {subnets: {spare: {cidr: 10.0.4.0/24}}}", elsewhere: true,
		steps: []string{"{network: {subnets: {wide: {zone: us-west-2b, cidr: 10.0.4.0/24}}}, nodePools: {general: {subnets: [wide]}}}", "network: {subnets: {spare: null}}"}},
	{code: "still-taken", from: []string{ownSubnets}, edit: "network: {subnets: {spare: null, other: {zone: us-west-2b, cidr: 10.0.2.0/24}}}",
		steps: []string{"network: {subnets: {spare: null}}", "network: {subnets: {other: {zone: us-west-2b, cidr: 10.0.2.0/24}}}"}},
	{code: "still-taken", from: []string{namedEndpoint}, edit: "apiEndpoints: {default: null, main: {dnsName: k8s.example.com, hostedZoneID: Z123}}", acknowledged: "load-balancer-lost",
		steps: []string{"apiEndpoints: {default: {hostedZoneID: null}}", "apiEndpoints: {default: null, main: {dnsName: k8s.example.com, hostedZoneID: Z123}}"}},
	{code: "load-balancer-lost", from: []string{"apiEndpoints: {default: {}}"}, edit: "apiEndpoints: {default: {public: false}}", acknowledged: "load-balancer-lost", elsewhere: true,
		steps: []string{"apiEndpoints: {inside: {public: false}}", "apiEndpoints: {default: null}"}},
	{code: "data-lost", from: []string{plugin("{Type: AWS::SQS::Queue}")}, edit: "plugins: null", steps: []string{plugin("{DeletionPolicy: Retain, UpdateReplacePolicy: Retain}"), "plugins: null"}},
	{code: "addon-objects-deleted", from: []string{shopPlugin}, edit: "plugins: {shop: {helmReleases: null}}",
		steps: []string{"plugins: {shop: {helmReleases: {web: {keep: true}}}}", "plugins: {shop: {helmReleases: null}}"}},
	{code: "role-goes-first", from: []string{balancer, site}, edit: noBalancer, steps: []string{"plugins: null", "addons: null"}},
	{code: "private-link-removed", from: []string{"network: {privateLink: {}}", "addons: {efsCSI: {}}"}, edit: "addons: null", elsewhere: true,
		steps: []string{"{addons: null, network: {privateLink: {services: [elasticfilesystem]}}}"}},
	{code: "drain-too-late", edit: pool("instanceType: m7i.large, drainTimeoutMinutes: 5"), steps: []string{pool("drainTimeoutMinutes: 5"), pool("instanceType: m7i.large")}},
	{code: "join-step-skipped", edit: byIAM, steps: []string{toIAM, moveEnds}},
	{code: "join-step-skipped", from: []string{byIAM}, edit: "kubernetes: {nodeJoin: token}", steps: []string{toToken, moveEnds}},

	{code: "node-group-mixed-update", from: []string{onEKS}, edit: pool("max: 20, rootVolume: {sizeGiB: 80}"), steps: []string{pool("max: 20"), pool("rootVolume: {sizeGiB: 80}")}},
	{code: "node-group-mixed-update", from: []string{onEKS, ownImage}, edit: pool("labels: {a: b}, imageID: ami-0b2c3d4e5f6071829"),
		steps: []string{pool("labels: {a: b}"), pool("imageID: ami-0b2c3d4e5f6071829")}},
	{code: "still-taken", from: []string{onEKS, "eks: {addons: {aws-ebs-csi-driver: {}}}"}, edit: "{eks: {addons: null}, addons: {ebsCSI: {}}}", steps: []string{"eks: {addons: null}", "addons: {ebsCSI: {}}"}},
	{code: "still-taken", from: []string{onEKS, "addons: {metricsServer: {}}"}, edit: "{eks: {addons: {metrics-server: {}}}, addons: null}", steps: []string{"addons: null", "eks: {addons: {metrics-server: {}}}"}},
	{code: "karpenter-still-uses", from: []string{onEKS, nodeClass("gpu: {}"), onGPUClass}, edit: "addons: {karpenter: {nodeClasses: null, nodePools: {a: {template: null}}}}",
		steps: []string{"addons: {karpenter: {nodePools: {a: {template: null}}}}", "addons: {karpenter: {nodeClasses: null}}"}},
	{code: "node-group-tags", from: []string{onEKS}, edit: "tags: {team: a}", steps: []string{"machines: {tags: {team: a}}", "{tags: {team: a}, machines: null}"}},
	{code: "node-group-tags", from: []string{onEKS, "tags: {team: a}"}, edit: "tags: null", steps: []string{"{tags: null, machines: {tags: {team: a}}}", "machines: null"}},
	{code: "kubelets-behind", from: []string{onEKS, version("1.35"), `nodePools: {batch: {kubernetesVersion: "1.32"}}`},
		edit: `{kubernetes: {version: "1.36"}, nodePools: {batch: {kubernetesVersion: null}}}`, steps: []string{"nodePools: {batch: {kubernetesVersion: null}}", version("1.36")}},
	{code: "addon-uninstalled", from: []string{onEKS, "eks: {addons: {metrics-server: {}}}"}, edit: "eks: {addons: null}",
		steps: []string{"eks: {addons: {metrics-server: {preserveOnDelete: true}}}", "eks: {addons: null}"}},
	{code: "access-entry-clash", from: []string{onEKS}, edit: pool("managed: false"), elsewhere: true,
		steps: []string{"nodePools: {own: {managed: false}}", "nodePools: {general: null}"}},
	{code: "access-entry-clash", from: []string{onEKS}, edit: pool("managed: false"), elsewhere: true,
		steps: []string{pool("managed: false, iam: {path: /own/}"), pool("managed: true, iam: null")}},
	{code: "node-group-behind", from: []string{onEKS, pool(`kubernetesVersion: "1.35"`)}, edit: pool("instanceType: m7i.large"), elsewhere: true,
		steps: []string{pool("kubernetesVersion: null"), pool("instanceType: m7i.large")}},
	{code: "eks-zones-changed", from: []string{onEKS}, edit: fourZones, steps: []string{"eks: {subnets: " + firstThree + "}", fourZones}, elsewhere: true},
	{code: "eks-setting-dropped", from: []string{onEKS, "eks: {logs: [api], publicAccessCIDRs: [203.0.113.0/24]}"}, edit: "eks: {logs: null, publicAccessCIDRs: null}", elsewhere: true,
		steps: []string{"eks: {logs: [], publicAccessCIDRs: [0.0.0.0/0]}", "eks: {publicAccess: false, publicAccessCIDRs: []}"}},
}

func TestAdviceCanBeFollowed(t *testing.T) {
	for _, a := range advice {
		t.Run(a.code, func(t *testing.T) {
			t.Parallel()
			layers := slices.Clip(a.from)
			running, wanted := compile(t, layers...), compile(t, append(layers, a.edit)...)
			isIt := func(f *finding) bool { return f.Code == a.code }
			if report := mustCompare(t, running, wanted); codesOf(report, isIt) == "" {
				t.Fatalf("the edit does not give the code:\n%s", opening(report))
			}
			for _, step := range a.steps {
				layers = append(layers, step)
				next := compile(t, layers...)
				report := mustCompare(t, running, next)
				report.Acknowledge(strings.Fields(a.acknowledged)...)
				if codesOf(report, func(f *finding) bool { return !f.Acknowledged && (f.Destructive || isIt(f)) }) != "" {
					t.Fatalf("%s cannot be deployed:\n%s", step, opening(report))
				}
				running = next
			}
			if rest := mustCompare(t, running, wanted); !a.elsewhere && rest.Verdict != Unchanged {
				t.Errorf("the steps leave:\n%s", rest.Text(false))
			}
		})
	}
}

func TestEveryHintOfSeveralDeploymentsIsTried(t *testing.T) {
	tried := map[string]bool{}
	for _, a := range advice {
		tried[a.code] = true
	}
	several := regexp.MustCompile(`(?i)deployment|in turn|one after the other|deploy .* first`)
	for _, h := range hazard.All() {
		if several.MatchString(h.Hint) && !tried[h.Code] {
			t.Errorf("advice has no row for %s: %s", h.Code, h.Hint)
		}
	}
}

func TestNoStepsAreAdvisedWhereANewClusterIsNeeded(t *testing.T) {
	findings := afterEdit(t, "network: {cidr: 10.40.0.0/16}").clusters[0].findings(blocking)
	if findings[0].Hazard != hazard.VPCLost {
		t.Errorf("the first finding is %s", findings[0].Code)
	}
	for _, f := range findings[1:] {
		if f.Hint != "" {
			t.Errorf("%s advises: %s", f.Code, f.Hint)
		}
	}
}
