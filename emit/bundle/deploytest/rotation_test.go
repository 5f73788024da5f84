//go:build unix

package deploytest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/shelltest"
)

type instance struct {
	id, state string
	tags      map[string]string
}

func (a *account) describeInstances(c call) answer {
	found := []fields{}
	for _, i := range a.instances {
		facts := map[string]string{"instance-state-name": i.state}
		var tags []fields
		for key, value := range i.tags {
			facts["tag:"+key], tags = value, append(tags, fields{"Key": key, "Value": value})
		}
		if !slices.ContainsFunc(c.args[slices.Index(c.args, "--filters")+1:], func(filter string) bool {
			name, values, _ := strings.Cut(strings.TrimPrefix(filter, "Name="), ",Values=")
			return !slices.ContainsFunc(strings.Split(values, ","), func(pattern string) bool { return shelltest.Match(pattern, facts[name]) })
		}) {
			found = append(found, fields{"Instances": []fields{{"InstanceId": i.id, "Tags": tags}}})
		}
	}
	return reply(fields{"Reservations": found})
}

// machine adds an instance of a stack's group. Those of etcd lack the cluster's tag.
func machine(id, state, stack, group string) step {
	return func(w *world) {
		tags := map[string]string{"aws:cloudformation:stack-name": stack, "aws:cloudformation:logical-id": group}
		if cluster, _, found := strings.Cut(strings.Replace(stack, "-control-plane", "-pool-", 1), "-pool-"); found {
			tags["kubernetes.io/cluster/"+cluster] = "owned"
		}
		w.instances = append(w.instances, instance{id, state, tags})
	}
}

const (
	record      = "ours/dev/credentials/history"
	roleHistory = "ours/dev/credentials/etcd/history"
)

// optional adds a file of the manifest's rotation.
func optional(name, here, inBucket string) step {
	return func(w *world) {
		credential("etcd", name, here, inBucket)(w)
		last := len(w.manifest.Credentials) - 1
		w.manifest.Rotation.Files, w.manifest.Credentials = append(w.manifest.Rotation.Files, w.manifest.Credentials[last]), w.manifest.Credentials[:last]
	}
}

// lined makes a history of changes that are parted by commas.
func lined(changes string) (text string) {
	for n, change := range strings.FieldsFunc(changes, func(r rune) bool { return r == ',' }) {
		text += fmt.Sprintf("time id%d %s\n", n, strings.TrimSpace(change))
	}
	return text
}

// histories sets the deployed history, and what the folder has added to it.
func histories(deployed, added string) step { return apart(deployed+","+added, deployed) }

func apart(here, deployed string) step {
	return func(w *world) {
		optional("history", lined(here), lined(deployed))(w)
		if deployed != "" {
			stored(record, lined(deployed))(w)
		}
	}
}

// takesUp gives a machine a report of the objects that are in the bucket now.
func takesUp(id string) step {
	return func(w *world) {
		text := digest("a host's own") + "  etcd-7.crt\n"
		for _, key := range w.keysUnder("ours/dev/credentials/etcd/") {
			text += digest(w.objects[key].body) + "  " + path.Base(key) + "\n"
		}
		says(id, text)(w)
	}
}

func says(id, report string) step { return stored("ours/dev/reports/AROA:"+id, report) }

const (
	trusted  = "init, ca 1 trust"
	switched = trusted + ", ca 2 switch"
	retired  = switched + ", ca 3 retire"
	tooEarly = "error: the next step of * comes too early*"
)

var (
	member     = machine("i-1", "running", "dev-etcd", "Etcd0Group")
	switchesCA = func(w *world) {
		for _, s := range (steps{credential("etcd", "ca.crt", pem("b", "a"), pem("a", "b")), credential("etcd", "ca.key", "b", "a"), histories(trusted, "ca 2 switch"), member}) {
			s(w)
		}
	}
	putHistories = lines{"put " + record, "put " + roleHistory}
	putSwitch    = lines{"put " + record, "put */ca.crt", "put */ca.key", "put " + roleHistory}
)

// free is a step that is taken while a machine is silent, and gated one that is not.
func free(deployed, added string) row {
	return row{name: added + " is free after " + deployed, given: steps{histories(deployed, added), member}, args: "credentials", writes: putHistories}
}

func gated(deployed, added string) row {
	return early(added+" waits after "+deployed, "i-1 (dev-etcd): it has sent no report", histories(deployed, added), member)
}

func early(name, laggard string, given ...step) row {
	return row{name: name, given: given, args: "credentials", status: 1, stderr: lines{"  " + laggard, tooEarly}}
}

// stepping is a step whose time has come, with those files.
func stepping(what string, files ...step) steps {
	return append(files, histories(what+" 1 trust", what+" 2 switch"), member, takesUp("i-1"))
}

func published(keys ...string) step { return stored(jwksKey, keySet(keys...)) }

func keySet(keys ...string) string {
	return `{"keys": [{"alg": "RS256", "kid": "` + strings.Join(keys, `"}, {"alg": "RS256", "kid": "`) + `"}]}`
}

func hasKeys(keys ...string) step { return file("credentials/jwks.json", keySet(keys...)) }

const otherKeys = "*/jwks.json does not list the keys that are published in s3://public/*"

var historyRows = []row{
	{name: "a first history", given: steps{histories("", "init"), newCA}, args: "credentials", writes: lines{"put " + record, putCA, "put " + roleHistory}},
	{name: "a released folder has no history", given: steps{histories("", ""), credential("etcd", "bootstrap-token", "new", "old")}, args: "credentials", writes: lines{"put */bootstrap-token"}},
	{name: "a history with other line ends", given: steps{histories("init", ""), file("credentials/history", "time id0 init\r\n\r\n")}, args: "credentials", writes: putHistories},
	{name: "a pipeline without the folder", given: steps{apart("", retired), credential("etcd", "ca.key", none, "a")}, stdout: "dev is deployed"},
	refusal("an older folder", "", "the credentials in * are older than the deployed ones*", apart("init", "init, init"), credential("etcd", "bootstrap-token", "revoked", "new")),
	refusal("a released copy of a folder that has moved on", "", "* are older than *", apart("", "init"), credential("etcd", "bootstrap-token", "revoked", "new")),
	refusal("a diverged folder", "credentials", "* were changed apart from each other*", apart("init, renew, renew", "init, init")),
	refusal("a killed change", "credentials", "kac was killed while it changed *", newCA, file("credentials/.kac-pending", "[]")),
	refusal("only the CA's key and the history itself free the history", "credentials --replace-credential sa.key", "* are older than *", apart("init", "init, init")),
	{name: "--replace-credential history", given: steps{apart("init", "init, init")}, args: "credentials --replace-credential history", writes: putHistories},
	{
		name: "another folder altogether leaves nothing of the first", args: "credentials --replace-credential ca.key",
		given:  steps{apart("", trusted), credential("etcd", "ca.key", "new", "old"), optional("bootstrap-token.accepted", none, "old"), optional("ca.bridge", none, none)},
		writes: lines{"put " + roleHistory, "put */bootstrap-token.accepted", "put " + record, putCA}, then: steps{inS3(record, object{encryption: "AES256"})},
	},
	{name: "a file that the folder lacks stays", given: steps{histories("init", ""), optional("ca.bridge", none, "old")}, args: "credentials", writes: putHistories},
	{name: "another folder's accepted keys", given: steps{apart("renew", "init"), optional("encryption-key.accepted", "new", "old")}, args: "credentials --replace-credential history", writes: lines{"put *", "put */encryption-key.accepted", "put *"}},
	refusal("accepted keys change only in a step", "credentials", "*/encryption-key.accepted is not the one *", histories("init", ""), optional("encryption-key.accepted", "a", "a\nb")),

	free("init", "ca 1 trust"),
	free(trusted, "ca 0 back"),
	free(trusted, "renew"),
	free(trusted, "sa 1 trust key"),
	free(trusted, "ca 2 switch, ca 1 back"),
	free(switched, "ca 1 back"),
	free("encryption-key 3 retire", "encryption-key 3 recall"),
	gated(trusted, "ca 2 switch"),
	gated(switched, "ca 3 retire"),
	gated(retired, "ca 4 trust"),
	gated(switched+", ca 1 back", "ca 0 back"),
	gated(switched+", ca 1 back", "ca 0 back, ca 1 trust"),
	free(trusted, "ca 0 back, ca 1 trust"),
	gated("encryption-key 3 recall", "encryption-key 3 retire"),
	refusal("two steps at once", "credentials", "* is more than one step ahead in the rotation of ca*", histories("init", "ca 1 trust, ca 2 switch")),
	refusal("two steps back at once", "credentials", "* is more than one step back in the rotation of ca*", histories(switched, "ca 1 back, ca 0 back")),
	refusal("a deployed last step stays", "credentials", "* goes back on a rotation of ca whose last step is deployed*", histories(retired, "ca 2 back")),

	{name: "a switch in its time", given: steps{switchesCA, takesUp("i-1")}, args: "credentials", writes: putSwitch},
	{name: "a switch that is forced", given: steps{switchesCA}, args: "credentials --replace-credential history", writes: putSwitch},
	{name: "an upload that was cut short is completed", given: steps{switchesCA, stored(record, lined(switched)), stored("ours/dev/credentials/etcd/ca.crt", pem("b", "a"))}, args: "credentials", writes: putSwitch},
	early("a machine has an older file", "i-1 (dev-etcd): it has another ca.crt", switchesCA, takesUp("i-1"), stored("ours/dev/credentials/etcd/ca.crt", pem("a", "b", "c"))),
	early("a machine has no history", "i-1 (dev-etcd): it has another history", switchesCA, says("i-1", digest("a")+"  ca.key\n")),
	early("a machine says why", "i-1 (dev-etcd): it is waiting for: ?[0m", switchesCA, says("i-1", "it is waiting for: \x1b[0m\n")),
	early("one machine's report is not another's", "i-2 (dev-control-plane): it has sent no report", switchesCA, takesUp("i-1"), machine("i-2", "pending", "dev-control-plane", "ControllerGroup"),
		func(w *world) {
			own := w.objects["ours/dev/reports/AROA:i-1"].body
			says("i-1", own+"./AROA:i-2:"+strings.ReplaceAll(own, "\n", "\n./AROA:i-2:"))(w)
		}),
	early("a stopped machine of a removed pool", "i-2 (dev-pool-gone): *", switchesCA, takesUp("i-1"), machine("i-2", "stopped", "dev-pool-gone", "Group")),
	early("an existing host", "static-a (an existing host): it has sent no report", switchesCA, takesUp("i-1"), takesUp("static-b"),
		func(w *world) { w.manifest.Hosts = []manifest.Host{{Name: "static-a"}, {Name: "static-b"}} }),
	early("no machine is found", "no machine of the cluster was found", histories(trusted, "ca 2 switch")),
	{
		name: "machines that have ended, and others', hold nothing up", args: "credentials", writes: putSwitch,
		given: steps{
			switchesCA, takesUp("i-1"), machine("i-2", "terminated", "dev-pool-a", "Group"), says("i-2", "it has failed"),
			machine("i-3", "running", "dev-2-pool-a", "Group"), machine("i-4", "running", "dev-2-etcd", "Etcd0Group"), machine("i-5", "running", "dev-control-plane", "Bastion"),
		},
	},
	{name: "machines that cannot be listed", given: steps{switchesCA, takesUp("i-1"), denied("* describe-instances *")}, args: "credentials", status: 254, stderr: lines{denial}},

	refusal("a step frees only its own key", "credentials", "*/etcd-ca.key is not the one *", stepping("ca", credential("etcd", "etcd-ca.key", "b", "a"))...),
	refusal("a switch to a CA that is not trusted", "credentials", "*/ca.crt is not the one *", stepping("ca", credential("etcd", "ca.crt", pem("c", "a"), pem("a", "b")))...),
	refusal("a step that drops the CA in use", "credentials", "*/ca.crt is not the one *", stepping("ca", credential("etcd", "ca.crt", pem("b"), pem("a", "b")))...),
	refusal("a step with a part of the folder", "credentials", "a step of a rotation takes the whole folder, and * lacks sa.key", stepping("sa", credential("etcd", "sa.key", none, "a"))...),
	{
		name: "a switch of the encryption key", args: "credentials", writes: lines{"put " + record, "put */encryption-key", "put */encryption-key.accepted", "put " + roleHistory},
		given: stepping("encryption-key", credential("etcd", "encryption-key", "b\n", "a\n"), optional("encryption-key.accepted", "a\nb\nc\n", "a\nb\n")),
	},
	refusal("a switch to an encryption key that is not accepted", "credentials", "*/encryption-key is not the one *",
		stepping("encryption-key", credential("etcd", "encryption-key", "c", "a"), optional("encryption-key.accepted", "a\nc\n", "a\nb\n"))...),
	refusal("a switch that drops the encryption key in use", "credentials", "*/encryption-key is not the one *",
		stepping("encryption-key", credential("etcd", "encryption-key", "b", "a"), optional("encryption-key.accepted", "b\n", "a\nb\n"))...),
	refusal("a switch of the encryption key without a step", "credentials", "*/encryption-key is not the one *",
		credential("etcd", "encryption-key", "b", "a"), optional("encryption-key.accepted", "a\nb\n", "a\nb\n")),

	{name: "the published keys again", given: steps{issuer, published("a"), hasKeys("a")}, args: "credentials", writes: lines{"put " + jwksKey, "put " + discovery}},
	refusal("another cluster's jwks.json", "", otherKeys, issuer, published("a"), hasKeys("b"), file("credentials/sa.pub", "b")),
	refusal("a jwks.json alone adds no key", "", otherKeys, issuer, published("a"), hasKeys("a", "b")),
	{name: "a key is added with sa.pub", given: steps{issuer, published("a"), hasKeys("a", "b"), file("credentials/sa.pub", "b")}, args: "credentials", writes: lines{"put " + jwksKey, "put " + discovery}},
	{name: "--replace-credential sa.pub frees jwks.json", given: steps{issuer, published("a"), hasKeys("b")}, args: "credentials --replace-credential sa.pub", writes: lines{"put " + jwksKey, "put " + discovery}},
	{name: "a step retires a published key", given: stepping("sa", issuer, published("a", "b"), hasKeys("b")), args: "credentials", writes: lines{"put " + record, "put " + jwksKey, "put " + discovery, "put " + roleHistory}},
	refusal("a step keeps a published key", "credentials", otherKeys, stepping("sa", issuer, published("a"), hasKeys("b"))...),

	{
		name: "--wait", given: steps{histories("init", "ca 1 trust"), member, meanwhile("sleep *", takesUp("i-1"))}, args: "credentials --wait", writes: putHistories,
		stdout: "waiting for:\n  i-1 (dev-etcd): it has sent no report\nevery machine has taken up the credentials",
	},
	{name: "--wait before any rotation", given: steps{histories("init", "renew"), member}, args: "credentials --wait", writes: putHistories, stdout: "nothing to wait for", then: steps{called("* describe-instances *", 0)}},
	{
		name: "--wait gives up", given: steps{histories("init", "ca 1 trust"), member}, args: "credentials --wait", writes: putHistories,
		status: 1, stderr: lines{"error: the credentials are uploaded, but those machines have not taken them up*"}, then: steps{neverSays("report\nwaiting")},
	},
	{name: "--wait with another action", args: "deploy --wait", status: 2, stderr: lines{"deploy.sh: --wait goes with credentials", "Run *"}},
}

var historyMutations = []shelltest.Mutation{
	{Old: `if $is[:$was | length] == $was then`, New: `if ($is | length) >= ($was | length) then`, CaughtBy: "a diverged folder"},
	{Old: `if $move > 1 then`, New: `if $move > 2 then`, CaughtBy: "two steps at once"},
	{Old: `any($trail[]; . > $from)`, New: `false`, CaughtBy: "ca 0 back waits after " + switched + ", ca 1 back"},
	{Old: `$has + {history: $has.history}`, New: `$has`, CaughtBy: "a machine has no history"},
	{Old: `capture("^[^:]*:(?<id>`, New: `capture("^.*AROA:(?<id>`, CaughtBy: "one machine's report is not another's"},
	{Old: `-*" Name=instance-state-name,Values=pending,running,stopping,stopped`, New: `-*" Name=instance-state-name,Values=pending,running`, CaughtBy: "a stopped machine of a removed pool"},
	{Old: ` && accepts "$2" "$1"`, New: ``, CaughtBy: "a switch that drops the encryption key in use"},
	{Old: `among "${name%%.*}" "$moving"`, New: `[ -n "$moving" ]`, CaughtBy: "a step frees only its own key"},
}
