package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/hazard"
)

const (
	// small has one of each kind of machine, which keeps these many compiles quick.
	small    = "{etcd: {count: 1}, nodePools: {batch: null}}"
	platform = `"arn:aws:iam::111122223333:role/platform"`
	opsKey   = `"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExampleExampleExampleExampleExampleExample ops"`
)

func pool(fields string) string       { return "nodePools: {general: {" + fields + "}}" }
func statements(fields string) string { return pool("iam: {statements: {" + fields + "}}") }
func entry(fields string) string {
	return "eks: {accessEntries: {team: {principalARN: " + platform + ", " + fields + "}}}"
}

func objects(list string) string {
	return "plugins: {extra: {manifests: {extra: {objects: [" + list + "]}}}}"
}

func binding(role string) string {
	return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, subjects: [{kind: Group, name: devs}],
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ` + role + `}}`
}

func boundRules(rules string) string {
	return objects(binding("r") + ", {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [" + rules + "]}")
}

func balanced(annotation, field string) string {
	if annotation != "" {
		annotation = "service.beta.kubernetes.io/" + annotation
	}
	return objects("{apiVersion: v1, kind: Service, metadata: {name: s, namespace: default, annotations: {" + annotation + "}}, spec: {type: LoadBalancer, ports: [{port: 443}], " + field + "}}")
}

func enforcing(level string) string {
	return objects("{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: " + level + "}}}")
}

func trusting(principal string) string {
	return plugin(`{Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {AWS: ` + principal + `}}]}}}`)
}

// From narrow to wide, the widening findings are exactly the codes. The way back has none, unless it names its own.
var widenings = []struct {
	name, base, narrow, wide string
	codes, back, says        string
}{
	{name: "range grows", narrow: "apiEndpoints: {default: {allowedCIDRs: [203.0.113.0/25]}}", wide: "apiEndpoints: {default: {allowedCIDRs: [203.0.113.0/24]}}",
		codes: "ingress-opened", says: "the API endpoint default: admits tcp 443 from 203.0.113.0/24"},
	{name: "rules merged and renamed", narrow: pool("ingress: {a: {port: 80, cidrs: [10.8.0.0/24, 10.8.1.0/24]}, b: {port: 81, cidrs: [10.8.0.0/23]}}"),
		wide: pool("ingress: {web: {port: 80, toPort: 81, cidrs: [10.8.0.0/23]}}")},
	{name: "port", narrow: pool("ingress: {a: {port: 80, cidrs: [10.0.0.0/8]}}"), wide: pool("ingress: {a: {protocol: all, cidrs: [10.0.0.0/8]}}"),
		codes: "ingress-opened", says: "pool-general: admits all traffic from 10.0.0.0/8"},
	{name: "endpoint made public", narrow: "apiEndpoints: {default: {public: false}}", codes: "ingress-opened made-public"},
	{name: "security group", wide: pool("securityGroupIDs: [sg-0a1b2c3d]"), codes: "ingress-opened", says: "sg-0a1b2c3d"},
	{name: "public addresses", wide: pool("subnets: [public-a]"), codes: "made-public", says: "pool-general: gets public addresses"},
	{name: "NAT", narrow: "network: {nat: none}", codes: "made-public"},
	{name: "zone added", wide: fourZones},
	{name: "pool added", wide: "nodePools: {gpu: {os: ubuntu}}"},
	{name: "pool added with more", wide: "nodePools: {gpu: {metadataHopLimit: 2}}", codes: "metadata-opened", says: "pool-gpu: has a hop limit of 2"},
	{name: "members added", wide: "etcd: {count: 3}"},
	{name: "upgrade", narrow: `kubernetes: {version: "1.35.12"}`},

	{name: "action and resource", narrow: statements(`a: {actions: ["s3:GetObject"], resources: ["arn:aws:s3:::a/b/*"]}`),
		wide: statements(`renamed: {actions: ["s3:Get*"], resources: ["arn:aws:s3:::a/*"]}`), codes: "iam-widened", says: "pool-general: may s3:Get* on arn:aws:s3:::a/*"},
	{name: "statement split", narrow: statements(`a: {actions: ["s3:GetObject", "s3:PutObject"], resources: ["*"]}`),
		wide: statements(`b: {actions: ["s3:PutObject"], resources: ["*"]}, c: {actions: ["s3:GetObject"], resources: ["*"]}`)},
	{name: "condition dropped", narrow: statements(`a: {actions: ["s3:GetObject"], resources: ["*"], conditions: {StringEquals: {"aws:SourceVpc": [vpc-1]}}}`),
		wide: statements(`a: {actions: ["s3:GetObject"], resources: ["*"]}`), codes: "iam-widened", says: "which had stricter conditions"},
	{name: "Deny dropped", narrow: statements(`a: {effect: Deny, actions: ["iam:*"], resources: ["*"]}`), codes: "iam-widened", says: "loses a Deny: may not iam:* on *"},
	{name: "managed policy", wide: pool(`iam: {managedPolicyARNs: ["arn:aws:iam::aws:policy/AdministratorAccess"]}`), codes: "iam-widened", says: "AdministratorAccess"},
	{name: "boundary dropped", narrow: pool(`iam: {permissionsBoundaryARN: "arn:aws:iam::111122223333:policy/b"}`), codes: "iam-widened"},
	{name: "own role", wide: pool("iam: {roleARN: " + platform + "}"), codes: "iam-widened", back: "iam-widened", says: "uses the role platform"},
	{name: "service account", wide: `serviceAccounts: {app: {namespace: shop, statements: {a: {actions: ["s3:GetObject"], resources: ["*"]}}}}`,
		codes: "iam-widened made-public trust-widened", says: "goes to the pods of shop/app"},
	{name: "principal", narrow: trusting(platform), wide: trusting(`"*"`), codes: "trust-widened", says: "everyone may sts:AssumeRole"},
	{name: "endpoint's policy dropped", codes: "trust-widened", says: "the policy of network S3Endpoint: everyone may * on *",
		narrow: `overrides: {network: {S3Endpoint: {Properties: {PolicyDocument: {Statement: [{Effect: Allow, Principal: {AWS: ` + platform + `}, Action: "s3:*", Resource: "*"}]}}}}}`},

	{name: "hop limit", narrow: pool("metadataHopLimit: 2"), wide: pool("metadataHopLimit: 3"), codes: "metadata-opened"},
	{name: "SSH key", wide: "machines: {ssh: {authorizedKeys: [" + opsKey + "]}}", codes: "login-added", says: "ssh-ed25519 ...eExample ops"},
	{name: "SSH key in a file", wide: pool("files: {/root/.ssh/authorized_keys: {contents: " + opsKey + "}}"), codes: "login-added"},
	{name: "a CA", wide: "trustedCAs: " + strconv.Quote(exampleCA), codes: "ca-trusted", says: `trusts "CN=Example CA 1"`},
	{name: "key pair", wide: pool("ssh: {keyName: ops}"), codes: "login-added"},
	{name: "Session Manager", wide: pool("sessionManager: true"), codes: "iam-widened login-added"},
	{name: "customer key dropped", narrow: "kmsKeyARN: " + kmsKey, codes: "*", back: "*", says: "no longer encrypted with a key of yours"},
	{name: "audit log off", narrow: "kubernetes: {audit: {policy: {rules: [{level: None, verbs: [get]}, {level: Request}]}}}", codes: "logging-off"},
	{name: "audit log thinner", narrow: "kubernetes: {audit: {policy: {rules: [{level: Request}]}}}", wide: "kubernetes: {audit: {maxAgeDays: 7}}",
		codes: "logging-off", says: "falls to the level Metadata"},
	{name: "OIDC", wide: "kubernetes: {oidc: {issuerURL: https://id.example.com, clientID: k}}", codes: "cluster-access-widened"},
	{name: "admission plugin displaced", narrow: `kubernetes: {apiServer: {flags: {enable-admission-plugins: "NodeRestriction,AlwaysPullImages"}}}`,
		wide: "kubernetes: {apiServer: {flags: {enable-admission-plugins: AlwaysPullImages}}}", codes: "cluster-access-widened", says: "plugin NodeRestriction"},
	{name: "from IAM roles to the token", narrow: byIAM, codes: "cluster-access-widened token-admitted", back: "cluster-access-widened iam-widened rbac-widened",
		says: "no longer verifies kubelets' serving certificates"},
	{name: "the token beside IAM roles", narrow: byIAM, wide: toToken, codes: "cluster-access-widened token-admitted", says: hazard.TokenAdmitted.Message},
	{name: "kubelet's open port", wide: pool("kubelet: {config: {readOnlyPort: 10255}}"), codes: "cluster-access-widened"},
	{name: "pods on controllers", wide: "controllers: {untaint: true}", codes: "pod-privileged"},
	{name: "RBAC rule", narrow: boundRules(`{apiGroups: [""], resources: [pods], verbs: [list, get]}`), wide: boundRules(`{apiGroups: [""], resources: [secrets, pods], verbs: [get, list]}`),
		codes: "rbac-widened", says: "Group devs: may get, list secrets in the whole cluster"},
	{name: "RBAC binding", narrow: boundRules(`{apiGroups: [apps], resources: ["*"], verbs: [get]}`), wide: objects(binding("cluster-admin")), codes: "rbac-widened"},
	{name: "privileged pod", wide: objects("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default}, spec: {containers: [{name: c, image: i, securityContext: {privileged: true}}]}}"),
		codes: "pod-privileged"},
	{name: "Service's ranges", narrow: balanced("", "loadBalancerSourceRanges: [10.0.0.0/8]"), wide: balanced("", ""), codes: "ingress-opened", says: "admits tcp 443 from 0.0.0.0/0"},
	{name: "Service's ranges by annotation", narrow: balanced("load-balancer-source-ranges: '10.0.0.0/9, 10.128.0.0/9'", ""), wide: balanced("", "loadBalancerSourceRanges: [10.0.0.0/8]")},
	{name: "Service's scheme", narrow: balanced("aws-load-balancer-scheme: internal", ""), wide: balanced("aws-load-balancer-scheme: internet-facing", ""), codes: "made-public"},
	{name: "Service no longer internal", narrow: balanced("aws-load-balancer-internal: 'true'", ""), wide: balanced("", ""), codes: "made-public"},
	{name: "Ingress", codes: "ingress-opened made-public", says: "for a.example.com", wide: objects(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
		metadata: {name: i, namespace: default, annotations: {alb.ingress.kubernetes.io/scheme: internet-facing}}, spec: {rules: [{host: a.example.com}]}}`)},
	{name: "Pod Security lowered", narrow: enforcing("restricted"), wide: enforcing("baseline"), codes: "pod-privileged", says: "only the level baseline"},
	{name: "Pod Security off", narrow: enforcing("baseline"), wide: enforcing("privileged"), codes: "pod-privileged", says: "admits privileged pods"},
	{name: "plugin's database", narrow: plugin("{Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t4g.small, Engine: mysql, StorageEncrypted: true, DeletionProtection: true}}"),
		wide: plugin("{Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t4g.small, Engine: mysql, PubliclyAccessible: true}}"), codes: "encryption-off made-public protection-off"},
	{name: "account", narrow: `account: "111122223333"`, codes: "account-unpinned"},

	{name: "EKS: public endpoint", base: onEKS, narrow: "eks: {publicAccess: false}", codes: "ingress-opened made-public"},
	{name: "EKS: private ranges", base: onEKS, wide: "eks: {privateAccessCIDRs: [10.0.0.0/8]}", codes: "ingress-opened"},
	{name: "EKS: admin", base: onEKS, narrow: entry("policies: {AmazonEKSEditPolicy: {}}"), wide: "eks: {admins: [" + platform + "]}",
		codes: "cluster-access-widened", says: "gets AmazonEKSClusterAdminPolicy in the whole cluster"},
	{name: "EKS: namespaces", base: onEKS, narrow: entry("policies: {AmazonEKSViewPolicy: {namespaces: [dev-a]}}"), wide: entry(`policies: {AmazonEKSEditPolicy: {namespaces: ["dev-*"]}}`),
		codes: "cluster-access-widened", says: "gets AmazonEKSEditPolicy in dev-*"},
	{name: "EKS: log off", base: onEKS, narrow: "eks: {logs: [api, audit]}", wide: "eks: {logs: [api]}", codes: "logging-off", says: "no longer sends its audit log"},
	{name: "EKS: deletion protection", base: onEKS, narrow: "eks: {deletionProtection: true}", codes: "protection-off"},
	{name: "EKS: IRSA", base: onEKS, narrow: "serviceAccounts: {app: {namespace: a, via: irsa, managedPolicyARNs: [\"arn:aws:iam::aws:policy/ReadOnlyAccess\"]}}",
		wide: "serviceAccounts: {app: {namespace: b, via: irsa, managedPolicyARNs: [\"arn:aws:iam::aws:policy/ReadOnlyAccess\"]}}", codes: "trust-widened", back: "trust-widened", says: "pods of b/app"},
	{name: "EKS: Bottlerocket's key", base: onEKS, narrow: pool("os: bottlerocket"), wide: pool("os: bottlerocket, ssh: {authorizedKeys: [" + opsKey + "]}"),
		codes: "login-added", says: "...eExample ops"},

	{name: "Karpenter: what its machines inherit", base: onEKS, narrow: withKarpenter,
		wide:  "{" + withKarpenter + ", machines: {metadataHopLimit: 2, securityGroupIDs: [sg-0a1b2c3d], ssh: {authorizedKeys: [" + opsKey + "]}, kubelet: {config: {readOnlyPort: 10255}}}}",
		codes: "cluster-access-widened ingress-opened login-added metadata-opened", says: "karpenter-nodes/default"},
	{name: "Karpenter: a class's own", base: onEKS, narrow: withKarpenter, codes: "encryption-off ingress-opened made-public metadata-opened", says: "does not encrypt /dev/xvda",
		wide: nodeClass(`default: {associatePublicIPAddress: true, metadataOptions: {httpTokens: optional}, securityGroupSelectorTerms: [{name: a}],
			blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}]}`)},
	{name: "Karpenter: a bare NodeConfig", base: onEKS, narrow: withKarpenter, codes: "cluster-access-widened",
		wide: nodeClass(`default: {userData: "kind: NodeConfig\nspec: {kubelet: {config: {readOnlyPort: 10255}}}"}`)},
	{name: "Auto Mode: a class", base: onEKS, codes: "iam-widened ingress-opened made-public", says: "uses the role Admin",
		wide: objects("{apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: c}, spec: {role: Admin, securityGroupSelectorTerms: [{id: sg-0a1b2c3d}], advancedNetworking: {associatePublicIPAddress: true}}}")},
	{name: "Karpenter: a further class", base: onEKS, narrow: "{" + withKarpenter + ", machines: {metadataHopLimit: 2}}",
		wide: "{" + nodeClass("other: {metadataOptions: {httpTokens: null}}") + ", machines: {metadataHopLimit: 2}}"},
	{name: "Karpenter: a port", base: onEKS, narrow: withKarpenter, wide: "{" + withKarpenter + ", machines: {ingress: {web: {port: 80, cidrs: [10.0.0.0/8]}}}}",
		codes: "ingress-opened", says: "karpenter-nodes"},
}

func codesOf(r *Report, wanted func(*finding) bool) string {
	var codes []string
	for _, f := range r.clusters[0].Findings {
		if wanted(f) {
			codes = append(codes, f.Code)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(codes))), " ")
}

func TestWhatWidensAccess(t *testing.T) {
	for _, w := range widenings {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			narrow, wide := compile(t, cmp.Or(w.base, small), w.narrow), compile(t, cmp.Or(w.base, small), w.wide)
			there, back := mustCompare(t, narrow, wide), mustCompare(t, wide, narrow)
			for report, want := range map[*Report]string{there: w.codes, back: w.back} {
				if got := codesOf(report, func(f *finding) bool { return f.Widens }); got != want && want != "*" {
					t.Errorf("%q, want %q:\n%s", got, want, opening(report))
				}
			}
			if text := there.Text(false); there.Verdict == Unchanged || !strings.Contains(text, w.says) {
				t.Errorf("the report does not say %q:\n%s", w.says, opening(there))
			}
		})
	}
}

// opening is a report up to its stacks.
func opening(r *Report) string {
	text, _, _ := strings.Cut(r.Text(false), "\nStacks\n")
	return text
}

func TestEveryWideningHasACase(t *testing.T) {
	covered := map[string]bool{}
	for _, w := range widenings {
		for code := range strings.FieldsSeq(w.codes) {
			covered[code] = true
		}
	}
	for _, h := range hazard.All() {
		if h.Widens && !covered[h.Code] {
			t.Errorf("no case gives %s", h.Code)
		}
	}
}

const exampleCA = `-----BEGIN CERTIFICATE-----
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
