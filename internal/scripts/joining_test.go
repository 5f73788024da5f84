//go:build linux

package scripts

import (
	"encoding/base64"
	"testing"

	"github.com/kac-project/kac/internal/shelltest"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const (
	roster        = "/run/kac/roster"
	roles         = "/var/lib/kac/authenticator/roles.json"
	authenticator = "curl *https://127.0.0.1:21362/healthz"
	listTokens    = "kubectl * get secrets *"
	deleteToken   = "kubectl * delete secret *"
	startAdmit    = "systemctl start kac-admit.service"
)

// admitting runs code as a controller that admits in those ways, and only records admit_token.
func admitting(ways, code string) string {
	return run("KAC_ADMITS='" + ways + "'; source /opt/kac/lib/admission.sh; admit_token() { step token; }\n" + code)
}

var sharedTokens = says(listTokens, "bootstrap-token-old "+encoded("Workers join with this token.")+"\nbootstrap-token-new "+encoded("Workers join with this token.")+
	"\nbootstrap-token-hosts \nbootstrap-token-users "+encoded("mine")+"\n")

var admissionTable = table{scripts: "lib/admission.sh", duty: "controller", answers: answers{sharedTokens}, rows: rows{
	{Name: "the token alone", Run: admitting("", "start_authenticator; start_admitting"), Calls: calls{"step token"}, Never: calls{"systemctl *", "sleep *", "curl *"}},
	{Name: "IAM alone", Run: admitting("iam", "start_authenticator; start_admitting"), Files: disk{roster: ""}, Answers: answers{failsOnce(authenticator)},
		Calls: calls{"systemctl start kac-authenticator.service", authenticator, "sleep 2", authenticator, startAdmit}, Never: calls{"step token"}},
	{Name: "the token alone ships without the roster's script", Run: admitting("", "admit_workers"), Files: disk{"/opt/kac/lib/roster.sh": absent}, Calls: calls{"step token"}},
	{Name: "the kubeconfig has a folder", Run: admitting("iam", `start_authenticator; test -d "$PKI"`)},
	{Name: "both, during a move", Run: admitting("iam token", "start_admitting"), Files: disk{roster: ""}, Calls: calls{"step token", startAdmit}},
	{Name: "a revoked token stays out", Run: admitting("iam token", "admit_workers"), Files: disk{roster: ""}, Answers: answers{lists("s", "token:revoked")}, Never: calls{"step token"}},
	{Name: "a move does not wait for CloudFormation", Run: admitting("iam token", "admit_workers"), Answers: answers{fails(describes("s"))}, Calls: calls{"step token"}},
	{Name: "no roster, no signal", Run: admitting("iam", "start_admitting"), Status: 1, Err: "gave up waiting for the roster"},
	{Name: "a reboot needs no roster", Run: admitting("iam", "start_admitting"), Files: disk{signalled: ""}, Calls: calls{startAdmit}},
	{Name: "revokes only kac's other tokens", Run: try("revoke_tokens_but new olden"), Calls: calls{"kubectl * delete secret bootstrap-token-old *"},
		Never: calls{"* bootstrap-token-new *", "* bootstrap-token-hosts *", "* bootstrap-token-users *"}},
	{Name: "revokes all", Run: try("revoke_tokens_but"), Calls: calls{"* delete secret bootstrap-token-old *", "* delete secret bootstrap-token-new *"}},
	{Name: "cannot list the tokens", Run: try("revoke_tokens_but"), Answers: answers{fails(listTokens)}, Status: 1},
	{Name: "cannot delete a token", Run: try("revoke_tokens_but"), Answers: answers{failsOnce(deleteToken)}, Status: 1},
}}

func describes(stack string) string { return "curl *DescribeStackResource*StackName=" + stack + " *" }

// lists answers as CloudFormation does: with JSON inside XML.
func lists(stack string, entries ...string) shelltest.Answer {
	metadata := ""
	for _, entry := range entries {
		metadata += "&quot;kac:" + entry + "&quot;,"
	}
	return says(describes(stack), signalledRole+"<Metadata>{&quot;Roster&quot;:["+metadata+"]}</Metadata>"+signalledRole)
}

// signalledRole is how a worker could get words of its own into the answer.
const signalledRole = "<ResourceStatusReason>Received SUCCESS signal with UniqueId &lt;Metadata&gt;kac:role:arn:aws:iam::2:role/x&quot;</ResourceStatusReason>"

var ofCluster = settings("KAC_CLUSTER=c")

const listPools = "curl */b?delimiter=%2F&list-type=2&prefix=c%2Fassets%2Fpool-"

func hasPools(names ...string) shelltest.Answer {
	listing := "<ListBucketResult><Prefix>c/assets/pool-</Prefix>"
	for _, name := range names {
		listing += "<CommonPrefixes><Prefix>c/assets/pool-" + name + "/</Prefix></CommonPrefixes>"
	}
	return says(listPools, listing)
}

func withRoster(code string) string {
	return run("source /opt/kac/lib/roster.sh; source /opt/kac/lib/requests.sh\n" + code)
}

const (
	metrics  = "curl *:21362/metrics"
	stranger = `aws_iam_authenticator_authenticate_latency_seconds_count{result="uknown_user"} 1`
	asNodes  = `"username": "system:node:{{SessionName}}", "groups": ["system:nodes"]}`
	// followedTwice marks the time between the two.
	followedTwice = "follow_roster; step between; sleep $pause; follow_roster"
)

var (
	noStack   = shelltest.Answer{To: describes("c-pool-new"), Out: "<Code>ValidationError</Code>", Status: 22}
	throttled = shelltest.Answer{To: describes("c-pool-b"), Out: "<Code>Throttling</Code>", Status: 22}
	readAgain = calls{describes("s"), "step between", describes("s")}
	// forbidsSecondReading turns one into a call that no row allows.
	forbidsSecondReading = answers{{To: describes("s"), Times: 1}, {To: describes("s"), Do: `record "shelltest: read again"`}}
)

var rosterTable = table{
	scripts: "lib/roster.sh", duty: "controller", files: ofCluster,
	answers: answers{
		lists("s", "host:10.0.0.9:rack.example"), hasPools("a", "new", "unmoved", "b"), noStack, sharedTokens,
		lists("c-pool-a", "role:arn:aws:iam::1:role/A"), lists("c-pool-b", "role:arn:aws-cn:iam::1:role/path/to/B"),
	},
	rows: rows{
		{Name: "maps each pool's role, without its path", Run: withRoster("read_roster; hosts"), Out: "10.0.0.9 rack.example", Never: calls{listTokens, describes("c-pool-")},
			Left: disk{roles: `{"LastUpdatedDateTime": "*", "mapRoles": [{"rolearn": "arn:aws:iam::1:role/A", ` + asNodes + `,{"rolearn": "arn:aws-cn:iam::1:role/B", ` + asNodes + "]}\n"}},
		{Name: "a removed pool's role goes", Run: withRoster("read_roster"), Files: disk{roles: "A"}, Answers: answers{hasPools("new")}, Left: disk{roles: `*"mapRoles": []}` + "\n"}},
		{Name: "a signal admits no role", Run: withRoster("read_roster"), Answers: answers{hasPools("a"), says(describes("c-pool-a"), signalledRole)}, Left: disk{roles: `*"mapRoles": []}` + "\n"}},
		{Name: "a stack without a config is no pool", Run: withRoster("read_roster"), Answers: answers{hasPools()}, Left: disk{roles: `*"mapRoles": []}` + "\n"}},
		{Name: "a proxy's page is no empty bucket", Run: withRoster("read_roster || exit"), Files: disk{roles: "old"}, Answers: answers{says(listPools, "<html>")}, Status: 1, Left: disk{roles: "old"}},
		{Name: "a throttled pool keeps the roles", Run: withRoster("read_roster || exit"), Files: disk{roles: "old"}, Answers: answers{throttled}, Status: 1, Err: "cannot read Group of c-pool-b", Left: disk{roles: "old", roster: absent}},
		{Name: "no answer keeps the roles", Run: withRoster("read_roster || exit"), Files: disk{roles: "old"}, Answers: answers{fails(describes("s"))}, Status: 1, Left: disk{roles: "old"}},
		{Name: "a full disk", Run: withRoster("read_roster || exit"), Answers: answers{fails("sync *roles.json.new")}, Status: 1, Left: disk{roster: absent}},
		{Name: "the stack has revoked the token", Run: withRoster("token_is_revoked"), Answers: answers{lists("s", "token:revoked")}},
		{Name: "revokes the token", Run: withRoster("read_roster"), Answers: answers{lists("s", "token:revoked")}, Calls: calls{deleteToken}, Left: disk{roster: "token:revoked\n"}},
		{Name: "a token that stays holds the signal", Run: withRoster("read_roster || exit"), Answers: answers{lists("s", "token:revoked"), fails(deleteToken)}, Status: 1, Left: disk{roster: absent}},
		{Name: "reads again after five minutes", Run: withRoster("pause=300; " + followedTwice), Calls: readAgain},
		{Name: "and not before", Run: withRoster("pause=299; " + followedTwice), Answers: forbidsSecondReading},
		{Name: "a stranger hurries it", Run: withRoster("pause=10; " + followedTwice), Answers: answers{failsOnce(metrics), says(metrics, stranger)}, Calls: readAgain},
		{Name: "but not without a pause", Run: withRoster("pause=9; " + followedTwice), Answers: append(answers{failsOnce(metrics), says(metrics, stranger)}, forbidsSecondReading...)},
		{Name: "and only once", Run: withRoster("sleep 10; pause=10; " + followedTwice), Answers: append(answers{says(metrics, stranger)}, forbidsSecondReading...)},
		{Name: "a failure hurries it", Run: withRoster("pause=10; " + followedTwice), Answers: answers{throttled}, Calls: readAgain},
	},
}

const (
	listRequests = "kubectl * get certificatesigningrequests *"
	approval     = "kubectl * certificate approve csr-1"
	denial       = "kubectl * certificate deny csr-1"
	anyVerdict   = "kubectl * certificate *"
	askEC2       = "curl *DescribeInstances*"
	subject      = "openssl req * -subject *"
	extensions   = "openssl req * -text *"
	servingKind  = "kubernetes.io/kubelet-serving"
	clientKind   = "kubernetes.io/kube-apiserver-client-kubelet"
	hostToken    = "system%3Abootstrappers%3Akac%3A10-0-0-9"
)

func pending(signer, user, group string) shelltest.Answer {
	return says(listRequests, "csr-1 "+signer+" "+encoded("pem")+" "+user+" ,"+group+",system%3Aauthenticated,\n")
}

func servingRequest(node string) shelltest.Answer {
	return pending(servingKind, "system%3Anode%3A"+node, "system%3Anodes")
}

func subjectIs(node string) shelltest.Answer {
	return says(subject, "subject=CN=system:node:"+node+",O=system:nodes\n")
}

func asksFor(names string) shelltest.Answer {
	return says(extensions, "        Requested Extensions:\n            X509v3 Subject Alternative Name: \n                "+names+"\n")
}

// judged is a row in which a request gets a verdict. reason is that of a denial, or empty.
func judged(name, reason string, circumstances ...shelltest.Answer) shelltest.Case {
	c := shelltest.Case{Name: name, Run: withRoster("judge_requests || exit"), Answers: circumstances, Calls: calls{approval}, Never: calls{denial}, Err: reason}
	if reason != "" {
		c.Calls, c.Never = c.Never, c.Calls
	}
	return c
}

func leftWaiting(name string, circumstances ...shelltest.Answer) shelltest.Case {
	return shelltest.Case{Name: name, Run: withRoster("judge_requests || exit"), Answers: circumstances, Never: calls{anyVerdict}}
}

const (
	notAKubelets = "it is not what the kubelet of i-1 would ask for"
	notTheHosts  = "the token is not for a host of that name"
)

var requestsTable = table{
	scripts: "lib/requests.sh", duty: "controller",
	files: with(settings("KAC_VPC=vpc-1"), disk{roster: "token:revoked\nhost:10.0.0.90:other\nhost:10.0.0.9:rack\n"}),
	answers: answers{
		servingRequest("i-1"), subjectIs("i-1"), asksFor("DNS:i-1, IP Address:10.0.0.5"),
		says("openssl req -in *.pem", "pem"), says("openssl asn1parse *", "OBJECT :Extension Request\n"),
		says("curl *=instance-id *Value.1=i-1 *=vpc-id *=vpc-1 *", "<instanceId>i-1</instanceId><privateDnsName>ip-5.internal</privateDnsName><dnsName/>"+
			"<privateIpAddress>10.0.0.5</privateIpAddress><ipAddress>203.0.113.5</ipAddress><value>&lt;ipAddress&gt;10.0.0.6</value><ipv6Address>2001:db8:0:ab::5</ipv6Address>"),
		says("curl *=private-ip-address *Value.1=10.0.0.9 *=vpc-id *", "<privateDnsName>ip-9.internal</privateDnsName>"),
	},
	rows: rows{
		judged("a node's own address", ""),
		judged("all that the cloud controller tells it", "", asksFor("DNS:ip-5.internal, IP Address:10.0.0.5, IP Address:203.0.113.5")),
		judged("another address beside its own", "i-1 does not have IP Address:10.0.0.6", asksFor("IP Address:10.0.0.5, IP Address:10.0.0.6")),
		judged("its IPv6 address", "", asksFor("IP Address:10.0.0.5, IP Address:2001:DB8:0:AB:0:0:0:5")),
		judged("another IPv6 address", "does not have IP Address:2001:DB8:0:AB:0:0:5:0", asksFor("IP Address:2001:DB8:0:AB:0:0:5:0")),
		judged("a colon in a name", notAKubelets, asksFor("DNS:i-1:a")),
		{Name: "IPv6 addresses in full", Run: withRoster("for a in a:b::c a:b:: a::1:0:0:2 1:2:3:4:5:6:7:8 1:2:3:4:5:6::8; do printf '%s ' $(in_full $a); done"),
			Out: "A:B:0:0:0:0:0:C A:B:0:0:0:0:0:0 A:0:0:0:1:0:0:2 1:2:3:4:5:6:7:8 1:2:3:4:5:6:0:8 "},
		judged("a longer address", "does not have IP Address:10.0.0.55", asksFor("IP Address:10.0.0.55")),
		judged("a host's address", "does not have IP Address:10.0.0.9", asksFor("IP Address:10.0.0.9")),
		judged("a node that is no machine", "kubernetes does not have DNS:kubernetes", servingRequest("kubernetes"), subjectIs("kubernetes"), asksFor("DNS:kubernetes")),
		judged("another node's name", notAKubelets, subjectIs("i-2")),
		judged("a line end in a name", notAKubelets, asksFor("DNS:i-1\n, IP Address:10.0.0.6")),
		judged("no extensions", notAKubelets, fails(extensions)),
		judged("text around the request", notAKubelets, says("openssl req -in *.pem", "pe")),
		judged("two sets of extensions", notAKubelets, says("openssl asn1parse *", ":Extension Request\n:Extension Request\n")),
		judged("an unreadable request", notAKubelets, fails("openssl asn1parse *")),
		judged("a host's own names", "", servingRequest("rack"), subjectIs("rack"), asksFor("DNS:rack, DNS:ip-9.internal, IP Address:10.0.0.9")),
		leftWaiting("EC2 does not answer", fails(askEC2)),
		leftWaiting("no node asks", pending(servingKind, "system%3Anode%3Ai-1", "users")),
		leftWaiting("a node's renewal is Kubernetes' to approve", pending(clientKind, "system%3Anode%3Ai-1", "system%3Anodes")),
		leftWaiting("a host's token gets no other kind", pending("kubernetes.io/kube-apiserver-client", "token", hostToken), subjectIs("rack")),
		leftWaiting("a name that is an option", says(listRequests, "--all "+servingKind+" "+encoded("pem")+" system%3Anode%3Ai-1 ,system%3Anodes,\n")),
		leftWaiting("no requests", says(listRequests, "")),
		judged("a host joins", "", pending(clientKind, "token", hostToken), subjectIs("rack")),
		judged("a host asks for another's name", notTheHosts, pending(clientKind, "token", hostToken), subjectIs("other")),
		judged("a token for a longer address", notTheHosts, pending(clientKind, "token", hostToken+"0"), subjectIs("rack")),
		{Name: "a denial hurries the roster", Run: withRoster(`roster_due=300; judge_requests; echo $roster_due`), Answers: answers{subjectIs("i-2")}, Out: "10"},
		{Name: "no room for a request", Run: withRoster("judge_requests || exit"), Files: disk{"/run/kac/request.pem/": ""}, Status: 1, Never: calls{anyVerdict}},
		{Name: "no list of requests", Run: withRoster("judge_requests || exit"), Answers: answers{fails(listRequests)}, Status: 1},
		{Name: "a comparison that fails approves nothing", Run: withRoster(`grep() { return 2; }; judge_requests`), Never: calls{anyVerdict}},
	},
}

var admitTable = table{scripts: "bin/admit", duty: "controller", files: settings("KAC_CLUSTER=c KAC_ADMITS=iam"), answers: answers{hasPools(), {To: "sleep 3", Times: 1}, {To: "sleep 3", Do: "exit 0"}}, rows: rows{
	{Name: "goes on after a failure", Run: script("bin/admit"), Answers: answers{fails(listRequests)}, Err: "cannot judge", Calls: calls{describes("s"), listRequests, "sleep 3", listRequests}},
	{Name: "judges nothing without the roster", Run: script("bin/admit"), Answers: answers{fails(describes("s"))}, Never: calls{listRequests}},
}}

// These are the faults that would let in a stranger, or sign a name for the wrong node.
func TestTablesCatchFaultsOfJoining(t *testing.T) {
	for _, m := range []struct{ table, old, new, caughtBy string }{
		{"admission", `*" ${name#bootstrap-token-} "*`, `*"${name#bootstrap-token-}"*`, "revokes only kac's other tokens"},
		{"admission", `$description == "$(printf %s "$SHARED_TOKEN_DESCRIPTION" | base64)" && `, "", "revokes only kac's other tokens"},
		{"admission", "|| token_is_revoked;", "|| false;", "a revoked token stays out"},
		{"admission", "! admits token ||", "false ||", "IAM alone"},
		{"roster", "*'<ListBucketResult'*", "*", "a proxy's page is no empty bucket"},
		{"roster", "revoke_tokens_but || return", "revoke_tokens_but", "a token that stays holds the signal"},
		{"roster", `"${1##*/}"`, `"${1#*/}"`, "maps each pool's role, without its path"},
		{"roster", "roster_read_at + ROSTER_PAUSE", "roster_read_at", "but not without a pause"},
		{"roster", "{{SessionName}}", "any", "maps each pool's role, without its path"},
		{"roster", `"${BASH_REMATCH[0]}"`, `"$answer"`, "maps each pool's role, without its path"},
		{"roster", "'<Code>ValidationError</Code>'", "'<Code>'", "a throttled pool keeps the roles"},
		{"requests", "{ is_plain && ", "{ ", "text around the request"},
		{"requests", "*'Extension Request'*'Extension Request'*", "none", "two sets of extensions"},
		{"requests", ` Filter.2.Name=vpc-id "Filter.2.Value.1=$KAC_VPC"`, "", "a node's own address"},
		{"requests", "(($? == 1))", "true", "a comparison that fails approves nothing"},
		{"requests", "^[A-Za-z0-9][A-Za-z0-9_.-]*$", "^[A-Za-z0-9_.-]+$", "a name that is an option"},
		{"requests", "'kubernetes.io/kube-apiserver-client-kubelet '*", "*", "a host's token gets no other kind"},
		{"requests", ` && is_for_node "$name"`, "", "a host asks for another's name"},
		{"requests", "grep -vxF", "grep -vF", "a longer address"},
		{"requests", `$name)*)$ ]]`, `$name)*) ]]`, "a line end in a name"},
		{"requests", "system:node:$1,O=system:nodes\"", `"*`, "another node's name"},
		{"requests", `${address//./-},"*`, `${address//./-}"*`, "a token for a longer address"},
		{"requests", `[[ $name == "$1" ]] || continue`, ":", "a host's address"},
		{"requests", "*,system:nodes,*", "*", "no node asks"},
	} {
		table := tables[m.table]
		table.shell().TestMutations(t, table.rows, []shelltest.Mutation{{File: "/opt/kac/" + table.scripts, Old: m.old, New: m.new, CaughtBy: m.caughtBy}})
	}
}
