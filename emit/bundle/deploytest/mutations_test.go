//go:build unix

package deploytest

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/shelltest"
)

var negate = flag.Bool("negate", false, "negate each of the script's conditions in turn, in place of the listed mutations")

// mutations are the faults that would cost a user most.
var mutations = []shelltest.Mutation{
	{Old: `$only $override $(without all "$refresh")`, New: `$only $(without all "$override $refresh")`, CaughtBy: "misuse: --override-policy all"},
	{Old: `sha256 -c "$work/hashes"`, New: `true "$work/hashes"`, CaughtBy: "an edited file"},
	{Old: `say "$bundle/$(entry`, New: `say "out/$(entry`, CaughtBy: "a compile during the run"},
	{Old: `trap clean_up EXIT`, New: `: no trap`, CaughtBy: "deploy can be named"},
	{Old: `== *"$suffix" ]]`, New: `== * ]]`, CaughtBy: "another's stack of the same name"},
	{Old: `"$status" 'ROLLBACK_COMPLETE `, New: `"$status" 'UPDATE_ROLLBACK_COMPLETE ROLLBACK_COMPLETE `, CaughtBy: "a rolled-back update is tried again"},
	{Old: `|| failed=yes`, New: `|| failed=`, CaughtBy: "a failed update shows its own failures, oldest first, and stops the run"},
	{Old: `grep -q '(ValidationError).*No updates are to be performed'`, New: `grep -q error`, CaughtBy: "a refused update"},
	{Old: `-gt "$inline_template_bytes"`, New: `-ge "$inline_template_bytes"`, CaughtBy: "the largest template that goes inline"},
	{Old: `if .policy and $status`, New: `if false and $status`, CaughtBy: "etcd is created with its policy, and keeps what it writes"},
	{Old: `among "$stack" "$override"`, New: `[ -n "$override" ]`, CaughtBy: "--override-policy lifts one policy for one update"},
	{Old: `[ -z "$traces" ] || grep`, New: `true || grep`, CaughtBy: "etcd is not founded twice"},
	{Old: `grep -qxF "$(entry`, New: `grep -qF "$(entry`, CaughtBy: "only the exact key asks for a restore"},
	{Old: `traces=$(list_keys "$prefix")`, New: `traces=$(list_keys "$prefix" || true)`, CaughtBy: "etcd is not founded if the bucket cannot be listed"},
	{Old: `&& ! grep -q . "$work/stacks/$1.traces"; then`, New: `&& true; then`, CaughtBy: "a failed restore keeps the snapshots"},
	{Old: `--recursive "s3://$bucket/$(entry "$1" .founding.prefix)"`, New: `--recursive "s3://$bucket/$cluster/"`, CaughtBy: "a failed founding leaves no traces"},
	{Old: `$1 == "$cluster"-plugin-*`, New: `$1 == "$cluster"-*`, CaughtBy: "--prune spares stacks that may hold data"},
	{Old: `endswith($m[0].stackDescriptionSuffix)`, New: `endswith("kac")`, CaughtBy: "--prune spares what is not the cluster's"},
	{Old: `sort_by(.CreationTime) | reverse`, New: `sort_by(.CreationTime)`, CaughtBy: "--prune deletes after the updates, newest first"},
	{Old: `if [ -n "$image" ]`, New: `if false`, CaughtBy: "an update keeps the image"},
	{Old: `case " $2 " in *" $1 "*)`, New: `case " $2 " in *"$1"*)`, CaughtBy: "--refresh-images for one stack"},
	{Old: `--sse aws:kms --sse-kms-key-id "$key"`, New: `--sse aws:kms`, CaughtBy: "unchanged objects go up again, under the KMS key"},
	{Old: `.[0][0] == .[1][0] and `, New: `true and `, CaughtBy: "ca.crt gets another first entry"},
	{Old: `.[0] - .[1] == []`, New: `.[1] - .[0] == []`, CaughtBy: "etcd-ca.crt loses an entry"},
	{Old: `    encryption-key)`, New: `    other-key)`, CaughtBy: "encryption-key differs"},
	{Old: `among "$file" "$replace"`, New: `[ -n "$replace" ]`, CaughtBy: "--replace-credential frees only its file"},
	{Old: `export KUBECONFIG=$work/kubeconfig`, New: `KUBECONFIG=$work/kubeconfig`, CaughtBy: "the applier is tried again"},
	{Old: `$values" != "applied $addon_set $addon_values"`, New: `" != "applied $addon_set "`, CaughtBy: "a changed value is waited for too"},
	{Old: `[ "$line" != "${before:-$line}" ]`, New: `true`, CaughtBy: "an old failure is no verdict"},
	{Old: `find_purges >>`, New: `true >>`, CaughtBy: "a purge is destructive"},
	{Old: `[ -n "$lists" ] || upload`, New: `upload`, CaughtBy: "a purge that is done is not"},
	{Old: `for stack in $stacks; do order="$stack $order"`, New: `for stack in $stacks; do order="$order $stack"`, CaughtBy: "destroy goes in reverse, and passes over missing stacks"},
	{Old: `[ "${pinned:-$account}" = "$account" ]`, New: `true`, CaughtBy: "another account: deploy"},
	{Old: `"(ValidationError).*Stack with id $1 does not exist"`, New: `"does not exist"`, CaughtBy: "a role that does not exist is no missing stack"},
	{Old: ` && $error =~ $passing_errors`, New: ` && true`, CaughtBy: "a denial is not tried again"},
	{Old: `if [ "$(mark "$1")" = "$(cat "$work/stacks/$1.before")" ]`, New: `if false`, CaughtBy: "the earlier update's success is not taken for this one's"},
	{Old: `, .LastUpdatedTime]`, New: `]`, CaughtBy: "an update that ends between two looks"},
	{Old: `[ "$(count $running)" -lt "$parallel" ]`, New: `[ "$(count $running)" -le "$parallel" ]`, CaughtBy: "pools go four at a time"},
	{Old: `! among "$other" "$running $2"`, New: `! among "$other" "$2"`, CaughtBy: "a pool waits for one that it depends on, and holds up no other"},
	{Old: `[ -z "$refused" ] || die`, New: `true || die`, CaughtBy: "two minors ahead"},
	{Old: `IN(.code; $codes | split(" ")[])`, New: `$codes != ""`, CaughtBy: "another code acknowledges nothing"},
	{Old: `IN(.overriddenWith; $stacks | split(" ")[])`, New: `$stacks != ""`, CaughtBy: "--override-policy acknowledges only what that policy forbids"},
	{Old: `select($check.unlessRetained and is_retained | not)`, New: `select(is_retained | not)`, CaughtBy: "a retained volume is lost to the cluster all the same"},
	{Old: `"$work/nothing" "$work/guards"`, New: `"$work/nothing" /dev/null`, CaughtBy: "--prune does not lose data unasked"},
	{Old: `[([., $size[0].min] | max), $size[0].max] | min`, New: `$size[0].min`, CaughtBy: "a greater max keeps the size"},
	{Old: `deployed "$1" -e .Parameters.Endpoint`, New: `true`, CaughtBy: "destroy spares a cluster that kac made under that name"},
	{Old: `|| ! cluster_has "$kind" "$name" ||`, New: `|| true ||`, CaughtBy: "what the owner has is not taken over"},
	{Old: `at_exit=drop_change_set`, New: `at_exit=true`, CaughtBy: "an interrupted plan leaves nothing behind"},
	{Old: ` --kubernetes-version "$version"`, New: ` --no-force`, CaughtBy: "--refresh-images updates a managed group, within its version"},
	{Old: `'.cluster.deletionProtection == true'`, New: `false`, CaughtBy: "EKS's deletion protection saves the pools"},
	{Old: `[ -n "$machines" ] || return 0`, New: `return 0`, CaughtBy: "destroy stops while Karpenter has machines"},
	{Old: `[ "$answer" = "$cluster" ]`, New: `[ -n "$answer" ]`, CaughtBy: "destroy takes no other answer"},
}

func TestMutationsAreCaught(t *testing.T) {
	all := slices.Concat(mutations, historyMutations)
	if *negate {
		all = shelltest.Shell{Files: shelltest.Files{"deploy.sh": script}}.Negations("deploy.sh")
		// These change no decision: under set -e, "&& true" ignores a failure as "|| true" does, and "if you" is in a message.
		all = slices.DeleteFunc(all, func(m shelltest.Mutation) bool {
			return strings.HasSuffix(m.New, "&& true\n") || strings.Contains(m.New, "if ! you ")
		})
	}
	for _, m := range all {
		t.Run(strings.TrimSpace(m.New), func(t *testing.T) {
			t.Parallel()
			if n := strings.Count(script, m.Old); n != 1 {
				t.Fatalf("the script holds %q %d times, want once", m.Old, n)
			}
			original := newRunner(t, false)
			mutant := original
			mutant.script = strings.Replace(script, m.Old, m.New, 1)
			if output, err := exec.Command("bash", "-n", "-c", mutant.script).CombinedOutput(); err != nil {
				t.Fatalf("the mutation is no valid bash: %s", output)
			}
			if !slices.ContainsFunc(rowsAround(m), func(c row) bool {
				// A row that fails without the mutation too proves nothing.
				return (m.CaughtBy == "" || m.CaughtBy == c.name) && len(mutant.run(t, c).faults) > 0 && len(original.run(t, c).faults) == 0
			}) {
				t.Errorf("no row notices this:\n- %s\n+ %s", m.Old, m.New)
			}
		})
	}
}

// rowsAround starts with the tables of the mutation's section of the script, as they are the likeliest to catch it.
func rowsAround(m shelltest.Mutation) (rows []row) {
	before, _, _ := strings.Cut(script, m.Old)
	section := before[max(strings.LastIndex(before, "# --- "), 0):]
	for _, table := range tables {
		if strings.HasPrefix(section, table.section) {
			rows = slices.Concat(table.rows, rows)
		} else {
			rows = append(rows, table.rows...)
		}
	}
	return rows
}
