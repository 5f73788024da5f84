//go:build linux

package scripts

var awsTable = table{scripts: "lib/aws.sh", rows: rows{
	{Name: "a signal is signed with the role's keys", Run: try("signal SUCCESS"), Never: calls{"curl *secret*"}, Calls: calls{
		"curl *--noproxy * -X PUT * http://imds.invalid/latest/api/token", "curl *token: session http://imds.invalid/latest/meta-data/instance-id",
		`input user = "id:secret"*x-amz-security-token: token"`,
		"curl *aws:amz:r:cloudformation *StackName=s *LogicalResourceId=Group *UniqueId=i-1 *Status=SUCCESS https://cloudformation.r.invalid/",
	}},
	{Name: "no session token", Run: try("imds instance-id"), Answers: answers{fails("curl */api/token")}, Status: 1, Never: calls{"*meta-data*"}},
	{Name: "no role", Run: try("s3 key"), Answers: answers{fails("curl */security-credentials/")}, Status: 1, Never: calls{"*sigv4*"}},
	{Name: "no instance ID", Run: try("signal SUCCESS"), Answers: answers{fails("curl */instance-id")}, Status: 1, Never: calls{anySignal}},
	{Name: "a stack that is not waiting", Run: try("signal SUCCESS"), Answers: answers{{To: anySignal, Out: "<Code>ValidationError</Code>", Status: 22}}},
	{Name: "a throttled signal", Run: try("signal SUCCESS"), Answers: answers{{To: anySignal, Out: "Throttling", Status: 22}}, Status: 1},
	{Name: "another endpoint", Run: try("AWS_ENDPOINT_URL=http://other.invalid/ s3 key"), Calls: calls{"curl *sha256: " + digest("") + " http://other.invalid/b/key"}},
}}

const (
	firstConfig  = "/etc/cloud/cloud.cfg.d/00-kac-9.cfg"
	secondConfig = "/etc/cloud/cloud.cfg.d/00-kac-8.cfg"
)

// The last attempt comes early, since forty signed requests would take a second.
var runStub = "source /etc/kac/node.env; KAC_ASSETS='a/" + digest("one") + " a/" + digest("two") + "'\n" +
	"sleep() { stand_in sleep; if ((attempt == 2)); then attempt=40; fi; }; source /opt/kac/lib/aws.sh; " + script("stub.sh")

var stubTable = table{
	scripts: "stub.sh", files: disk{"/etc/cloud/cloud.cfg.d/": ""}, answers: answers{serves(digest("one"), "one"), serves(digest("two"), "two")},
	rows: rows{
		{Name: "fetches in order", Run: runStub, Left: disk{firstConfig: "one", secondConfig: "two"}, Never: calls{anySignal, "sleep"}},
		{Name: "a reboot fetches nothing", Run: runStub, Files: disk{firstConfig: "", secondConfig: ""}, Never: calls{"curl *"}},
		{Name: "tries again", Run: runStub, Answers: answers{failsOnce("curl *" + digest("one"))}, Calls: calls{"sleep"}, Left: disk{firstConfig: "one"}},
		{Name: "a wrong checksum leaves no config", Run: runStub, Answers: answers{serves(digest("two"), "other")}, Status: 1, Calls: calls{failure}, Left: disk{firstConfig: absent, secondConfig: absent}},
	},
}

var commonTable = table{scripts: "lib/common.sh", rows: rows{
	{Name: "later settings win, and only the proxy's are exported", Run: run(`"$BASH" -c 'echo -n "${A-}$https_proxy "'; echo $A $B`), Out: "p 1 2",
		Files: disk{"/etc/kac/deploy.env": "A=1 B=1", "/var/lib/kac/identity.env": "B=2", "/etc/kac/proxy.env": "https_proxy=p"}},
	{Name: "patiently tries again", Run: run("patiently it step"), Answers: answers{failsOnce("step")}, Calls: calls{"step", "sleep 2", "step"}},
	{Name: "patiently gives up", Run: run("patiently it step"), Answers: answers{fails("step")}, Status: 1, Err: "gave up waiting for it"},
	{Name: "a success is remembered", Run: try("report SUCCESS"), Calls: calls{success}, Left: disk{signalled: ""}},
	{Name: "a failure is not remembered", Run: try("report FAILURE"), Calls: calls{failure}, Left: disk{signalled: absent}},
	{Name: "a lost signal is not remembered", Run: try("report SUCCESS"), Answers: answers{fails(anySignal)}, Status: 1, Left: disk{signalled: absent}},
	{Name: "a reboot signals nothing", Run: try("report FAILURE"), Files: disk{signalled: ""}, Never: calls{anySignal}},
	{Name: "a host signals nothing", Run: try("report SUCCESS"), Files: onHost, Never: calls{"curl *"}},
	{Name: "differs", Run: run("for f in same other missing; do differs same $f && echo -n y || echo -n n; done"), Files: disk{"same": "1", "other": "2"}, Out: "nyy"},
	{Name: "replace is private", Run: run("replace a/b <<<new; find a/b -perm 600"), Out: "a/b", Calls: calls{"sync a/b.new"}, Left: disk{"a/b": "new\n", "a/b.new": absent}},
	{Name: "replace keeps the old file on a bad disk", Run: try("replace a/b <<<new"), Files: disk{"a/b": "old"}, Answers: answers{fails("sync *")}, Status: 1, Left: disk{"a/b": "old"}},
	{Name: "a program that is there", Run: run("need mdadm raid"), Never: calls{"apt-get *"}},
	{Name: "a missing program", Run: run("need other raid"), Calls: calls{"apt-get -q update", "apt-get -qy install raid"}},
	{Name: "a missing program without apt", Run: run("unset -f apt-get; need other raid"), Status: 1, Err: "the image has no other"},
}}

const (
	identity = "/var/lib/kac/identity.env"
	booted   = "/run/kac/booted"
)

var haveCredentials = disk{"/etc/kac/credentials/ca.crt": "old", "/etc/kac/credentials/ca.key": "old", "/etc/kac/credentials/sa.key": "old"}

var bootTable = table{
	scripts: "bin/boot", duty: "demo", files: with(haveCredentials, disk{"/etc/kac/downloads": "", "/var/lib/kac/installed": ""}),
	answers: answers{says("curl */availability-zone", "r-a"), says("curl */local-ipv4", "10.9.9.9"), serves("", "new")},
	rows: rows{
		{Name: "first boot", Run: script("bin/boot"), Files: settings("KAC_NODE_NAME= KAC_NODE_IP="), Calls: calls{"systemctl start kac-refresh.timer kac-watch.service", "demo_start", success}, Never: calls{failure},
			Left: disk{booted: "", identity: "KAC_INSTANCE=i-1\nKAC_PROVIDER_ID=aws:///r-a/i-1\nKAC_NODE_NAME=i-1\nKAC_NODE_IP=10.9.9.9\n"}},
		{Name: "the user's CAs come first", Run: script("bin/boot"), Files: settings("KAC_TRUST_COMMAND=step"), Calls: calls{"step", "curl *"}, Left: disk{"/run/kac/just-installed": ""}},
		{Name: "a download may need a login", Run: script("bin/boot"), Files: with(downloads(digest("new")+" /opt/bin/tool"), disk{"/etc/kac/credentials/sa.key": absent}),
			Calls: calls{"*/b/keys/sa.key", "systemctl start kac-refresh.timer *", "curl * https://x.invalid/tool"}},
		{Name: "a reboot takes the credentials that it has missed", Run: script("bin/boot"), Files: disk{identity: "", signalled: ""}, Calls: calls{"flock 9", "*/b/keys/sa.key", "demo_start"},
			Never: calls{anySignal, "curl */local-ipv4"}, Left: disk{"/etc/kac/credentials/sa.key": "new*"}},
		{Name: "a reboot needs no AWS", Run: script("bin/boot"), Files: disk{identity: "", signalled: ""}, Answers: answers{fails("curl *")}, Calls: calls{"demo_start"}, Never: calls{"sleep *"},
			Err: "starting with the credentials that the machine has", Left: with(haveCredentials, disk{booted: ""})},
		{Name: "waits for the metadata", Run: script("bin/boot"), Answers: answers{failsOnce("curl */local-ipv4")}, Calls: calls{"sleep 2"}, Left: disk{identity: "*NAME=n\nKAC_NODE_IP=10.0.0.5\n"}},
		{Name: "a host outside EC2", Run: script("bin/boot"), Files: onHost, Answers: answers{fails("curl *")}, Err: "no EC2 instance", Left: disk{identity: absent, booted: ""}},
		{Name: "fetches missing credentials", Run: script("bin/boot"), Files: disk{"/etc/kac/credentials/sa.key": absent}, Calls: calls{"*/b/keys/sa.key", "demo_start"}},
		{Name: "a node can drain even if its boot fails", Run: script("bin/boot"), Answers: answers{fails("demo_start")}, Status: 1, Calls: calls{"systemctl start kac-drain.service"}},
		{Name: "a host is never drained", Run: script("bin/boot"), Files: onHost, Never: calls{"*kac-drain*"}},
		{Name: "etcd is no node", Run: script("bin/boot"), Files: with(settings("KAC_DUTIES=etcd"), disk{"/opt/kac/lib/etcd.sh": "etcd_start() { :; }"}), Never: calls{"*kac-drain*"}},
		{Name: "a failed duty", Run: script("bin/boot"), Answers: answers{fails("demo_start")}, Status: 1, Calls: calls{failure}, Never: calls{success}, Left: disk{booted: absent}},
		{Name: "a shutdown is no failure", Run: script("bin/boot"), Answers: answers{{To: "demo_start", Do: "kill $$"}}, Status: 143, Never: calls{anySignal}},
	},
}

func downloads(line string) disk {
	return disk{"/etc/kac/downloads": "https://x.invalid/tool " + line + "\n"}
}

var (
	pinned       = downloads(digest("program") + " /opt/bin/tool")
	published    = downloads("https://x.invalid/sums /opt/bin/tool")
	installed    = disk{"/opt/bin/tool": "program", "/var/lib/kac/installed": "https*", "/run/kac/just-installed": "", "/var/lib/kac/download": absent}
	notInstalled = disk{"/opt/bin/tool": absent, "/var/lib/kac/installed": absent}
)

var downloadsTable = table{scripts: "lib/install.sh", answers: answers{serves("/tool", "program")}, rows: rows{
	{Name: "a program", Run: run("install_downloads"), Files: pinned, Left: installed},
	{Name: "a bare digest without a line end", Run: run("install_downloads"), Files: published, Answers: answers{serves("/sums", digest("program"))}, Left: installed},
	{Name: "a list of digests", Run: run("install_downloads"), Files: published, Left: installed,
		Answers: answers{serves("/sums", "junk tool\n\n"+digest("other")+"  tool2\n"+digest("program")+" *dist/tool\n")}},
	{Name: "a list without the file", Run: run("install_downloads"), Files: published, Answers: answers{serves("/sums", digest("program")+"  other\n")}, Status: 1, Err: "holds no checksum", Left: notInstalled},
	{Name: "a wrong checksum", Run: run("install_downloads"), Files: pinned, Answers: answers{serves("/tool", "other")}, Status: 1, Err: "wrong checksum", Left: notInstalled},
	{Name: "an archive", Run: run("install_downloads"), Files: downloads(digest("program") + " /opt/cni 1 a b"), Calls: calls{"tar *--directory /opt/cni --strip-components 1 a b"}},
	{Name: "tries again", Run: run("install_downloads"), Files: pinned, Answers: answers{failsOnce("curl *")}, Left: installed},
	{Name: "a reboot installs nothing", Run: run("install_downloads"), Files: with(pinned, disk{"/var/lib/kac/installed": pinned["/etc/kac/downloads"]}), Never: calls{"curl *"}, Left: disk{"/run/kac/just-installed": absent}},
}}
