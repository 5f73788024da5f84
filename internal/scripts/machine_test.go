//go:build linux

package scripts

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/shelltest"
)

type (
	disk    = shelltest.Files
	answers = []shelltest.Answer
	calls   = []string
	rows    = []shelltest.Case
)

const absent = shelltest.Absent

// table tests some scripts on a pretend machine. To test a new decision, add a row.
type table struct {
	// scripts are those whose every decision the rows must reach.
	scripts string
	// duty, files and answers describe the machine that each row starts from.
	duty    string
	files   disk
	answers answers
	rows    rows
}

var tables = map[string]table{
	"aws": awsTable, "stub": stubTable, "common": commonTable, "boot": bootTable, "refresh": refreshTable,
	"credentials": credentialsTable, "downloads": downloadsTable, "disks": disksTable,
	"store": storeTable, "membership": membershipTable, "etcd": etcdTable, "snapshot": snapshotTable,
	"node": nodeTable, "controller": controllerTable, "worker": workerTable, "addons": addonsTable, "applier": applierTable,
	"upgrade": upgradeTable, "coredns": coreDNSTable, "drain": drainTable, "shrink": shrinkTable,
	"admission": admissionTable, "roster": rosterTable, "requests": requestsTable, "admit": admitTable,
	"watch": watchTable, "keys": keysTable, "turns": turnsTable, "rotation": rotationTable, "kubelet": kubeletTable, "token": tokenTable, "restart etcd": restartEtcdTable,
	"guest":     guestTable,
	"eks mount": eksMountTable, "eks signal": eksSignalTable, "eks logins": eksLoginsTable, "logins": loginsTable, "helm": helmTable,
}

func TestDecisions(t *testing.T) {
	for name, table := range tables {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table.shell().Test(t, table.rows)
		})
	}
}

func TestEveryScriptHasATable(t *testing.T) {
	var tested []string
	for _, table := range tables {
		tested = append(tested, strings.Fields(table.scripts)...)
	}
	for name := range sources() {
		if !strings.HasPrefix(name, "units/") && !slices.Contains(tested, name) {
			t.Errorf("no table tests %s", name)
		}
	}
}

// Bash prints a function from its syntax tree, so equal text means an equal program.
func TestDroppingCommentsKeepsTheProgram(t *testing.T) {
	for name, source := range sources() {
		if strings.HasPrefix(name, "units/") {
			if strings.Contains(source, "\\\n") {
				t.Errorf("%s: a dropped line could change what a continued line joins", name)
			}
			continue
		}
		parsed := func(code string) shelltest.Result {
			return shelltest.Shell{}.Run(t, shelltest.Case{Run: "script() {\n" + code + "}\ndeclare -f script"})
		}
		if written, shipped := parsed(source), parsed(Read(name)); written.Status != 0 || written.Out != shipped.Out {
			t.Errorf("%s is written as\n%s%sbut ships as\n%s", name, written.Out, written.Err, shipped.Out)
		}
	}
}

// nodeEnv also makes curl and kubectl record their standard input.
const nodeEnv = `KAC_HOME=stack KAC_PATIENCE=4 KAC_REGION=r KAC_DOMAIN=invalid KAC_BUCKET=b KAC_STACK=s KAC_RESOURCE=Group
AWS_EC2_METADATA_SERVICE_ENDPOINT=http://imds.invalid/ KAC_INSTANCE=i-1 KAC_KMS_KEY=
KAC_CREDENTIALS='ca.crt ca.key sa.key' KAC_CREDENTIALS_PREFIX=keys KAC_ROTATION_FILES='ca.bridge history' KAC_REPORTS_PREFIX=reports KAC_SNAPSHOTS_KEPT=2 KAC_ETCD_PREFIX=etcd
KAC_ETCD_NAME=e0 KAC_ETCD_ADDRESS=own KAC_ETCD_VOLUME=vol-1 KAC_ETCD_CLUSTER=everyone
KAC_ETCD_ENDPOINTS=https://own:2379,https://down:2379,https://peer:2379
KAC_NODE_NAME=n KAC_NODE_IP=10.0.0.5 KAC_API_HOST=API.invalid KAC_API_PORT=443 KAC_JOINED=ready
KAC_KUBEADM_SETTINGS=KAC_API_HOST KAC_SKIP_PHASES= KAC_RENEW_WITHIN=99 KAC_TARGET_GROUP=tg
KAC_VERSION=v1.36.10 KAC_API_SERVICE=service.invalid KAC_PROXY_METRICS=proxy.invalid
record_input() { local input; read -rd '' input || true; record "input $input"; }
curl() { if [[ $1 == --config ]]; then record_input; fi; stand_in curl "$@"; }
kubectl() { if [[ ${*: -1} == - ]]; then record_input; fi; stand_in kubectl "$@"; }
`

func (tb table) shell() shelltest.Shell {
	all := disk{"/etc/kac/node.env": nodeEnv + "KAC_DUTIES=" + tb.duty, "/opt/kac/lib/demo.sh": "", "/opt/kac/bin/": ""}
	for name := range sources() {
		if strings.HasPrefix(name, "lib/") || slices.Contains(strings.Fields(tb.scripts), name) {
			all["/opt/kac/"+name] = Read(name)
		}
	}
	return shelltest.Shell{
		Files: with(all, tb.files),
		Tools: strings.Fields("base64 cat cp dirname find grep head install ln mkdir mktemp mv realpath rm sed sha256sum sort tail touch tr"),
		StandIns: strings.Fields(`apt-get aws blkid ctr curl date etcd etcdctl etcdutl findmnt flock helm iptables kubeadm kubectl kubelet
			mdadm mkfs.ext4 mkfs.xfs modprobe mount mountpoint openssl resize2fs swapoff sync sysctl systemctl tar umount
			demo_start demo_refresh step`),
		Answers: slices.Concat(tb.answers, answers{
			{To: "curl */latest/api/token", Out: "session"},
			{To: "curl */meta-data/instance-id", Out: "i-1"},
			{To: "curl */security-credentials/", Out: "role"},
			{To: "curl */security-credentials/role", Out: `{"AccessKeyId" : "id", "SecretAccessKey": "secret", "Token":"token"}`},
			{To: "curl *list-type=2&prefix=keys%2F", Out: "<Key>keys/ca.crt</Key>"},
			{To: "date +%s", Out: "1000\n"},
			{To: "date *", Out: "20300101T000000Z\n"},
		}),
		Rewrite: shelltest.Reroot,
	}
}

// run calls library code as a script does, where any failing command ends it.
func run(code string) string {
	return "for f in common report disks install; do source /opt/kac/lib/$f.sh; done\n" + code
}

// try calls library code as `patiently` does, where bash ignores `set -e`.
func try(code string) string { return run(code + " || exit") }

func script(command string) string { return "source /opt/kac/" + command }

func with(layers ...disk) disk {
	all := disk{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

func settings(assignments string) disk { return disk{"/etc/kac/deploy.env": assignments} }

var onHost = settings("KAC_HOME=host")

func fails(call string) shelltest.Answer { return shelltest.Answer{To: call, Status: 1} }

func failsOnce(call string) shelltest.Answer { return shelltest.Answer{To: call, Status: 1, Times: 1} }

func says(call, out string) shelltest.Answer { return shelltest.Answer{To: call, Out: out} }

// serves answers a download of any URL with that end.
func serves(url, contents string) shelltest.Answer {
	return shelltest.Answer{To: "curl *--output *" + url, Do: Assign("body", contents) + `printf %s "$body" >"$(after --output "$@")"`}
}

// stores answers a listing of etcd's part of the bucket.
func stores(names ...string) shelltest.Answer {
	listing := "<ListBucketResult>"
	for _, name := range names {
		listing += "<Key>etcd/" + name + "</Key><LastModified>noon</LastModified>"
	}
	return says(s3List, listing)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

const (
	s3List    = "curl *list-type=2*"
	anySignal = "curl *SignalResource*"
	success   = "curl *SignalResource*Status=SUCCESS*"
	failure   = "curl *SignalResource*Status=FAILURE*"
	signalled = "/var/lib/kac/signalled"
)
