//go:build unix

package deploytest

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/internal/manifest"
)

const (
	resultKey = "ours/dev/addons/result"
	oneAddon  = "file 1 a.yaml\nown a remove ConfigMap apps a\nmanifest a kac\n"
	noAddons  = "ready\n"
	purgesD   = oneAddon + "purge d\n"
	adoptKey  = "dev/addons/adopt"
)

// addonSet gives the bundle a set. Its applier is one call of kubectl, since package scripts tests the real one.
func addonSet(list string) step {
	return func(w *world) {
		running("control-plane")(w)
		w.bundle["addons/list"], w.bundle["addons/apply.sh"] = list, `kubectl apply "${KAC_VALUE_1-}$KAC_ADOPT"`
		w.manifest.AddonSet = &manifest.AddonSet{Applier: "addons/apply.sh", List: "addons/list", ResultKey: "dev/addons/result", Values: map[string]manifest.Value{}}
		w.commands["sha256sum"] = func(c call) answer {
			if c.args[1] == "-c" {
				return checkHashes(c)
			}
			return answer{out: digest(c.read(c.args[1])) + "  " + c.args[1] + "\n"}
		}
	}
}

// eks adds a set, and a kubectl that counts a call as a write if it reaches that cluster.
func eks(list string) step {
	return func(w *world) {
		addonSet(list)(w)
		value := func(key, text string) manifest.Value {
			output("control-plane", key, text)(w)
			return manifest.Value{Stack: "dev-control-plane", Output: key}
		}
		w.manifest.EKS = &manifest.EKS{Endpoint: value("Endpoint", "https://api.invalid"), CertificateAuthority: value("CA", "Y2E=")}
		if list != noAddons {
			w.manifest.Addons = []manifest.Addon{{File: "addons/a.yaml"}}
		}
		w.commands["kubectl"] = func(c call) answer {
			w.holds("the kubeconfig", c.read(c.kubeconfig), `[.clusters[].cluster[], (.users[].user.exec | .command, .args[])] | join(" ")`,
				"Y2E= https://api.invalid aws eks get-token --output json --cluster-name dev --region us-west-2")
			return w.wrote("%s", c)
		}
	}
}

const awkwardValue = "$(x) \"q\"\n"

func stackValue(w *world) {
	running("plugin-queue")(w)
	output("plugin-queue", "Name", awkwardValue)(w)
	w.manifest.AddonSet.Values["KAC_VALUE_1"] = manifest.Value{Stack: "dev-plugin-queue", Output: "Name"}
}

func result(state, list, values string, stamp int) string {
	return fmt.Sprintf("%s %s %s %d\n", state, digest(list), digest(values), stamp)
}

// reports has the controllers give each result in turn, a new one after every pause.
func reports(results ...string) step {
	return func(w *world) {
		left := slices.Clone(results)
		next := func(w *world) {
			if len(left) > 0 {
				stored(resultKey, left[0])(w)
				left = left[1:]
			}
		}
		next(w)
		meanwhile("sleep *", next)(w)
	}
}

func failures(n int) (results []string) {
	for stamp := range n {
		results = append(results, result("failed", oneAddon, "", stamp)+"cannot apply a:\nkubectl's words\n")
	}
	return results
}

func resultIs(want string) step {
	return func(w *world) {
		if got := w.objects[resultKey].body; got != want {
			w.fault("the result is %q, want %q", got, want)
		}
	}
}

func isMarked(want bool) step {
	return func(w *world) {
		if _, got := w.objects["ours/"+adoptKey]; got != want {
			w.fault("marked for adoption: %t, want %t", got, want)
		}
	}
}

func listIsAsset(w *world) {
	w.manifest.Assets = []manifest.Object{{File: "addons/list", Key: "dev/assets/controllers/" + digest(w.bundle["addons/list"])}}
}

// appliedEarlier puts another list in the bucket, as that of the last result.
func appliedEarlier(list string) step {
	return func(w *world) {
		listIsAsset(w)
		stored("ours/dev/assets/controllers/"+digest(list), list)(w)
		reports(result("applied", list, "", 0))(w)
	}
}

const (
	putResult    = "*dev/addons/result*"
	addonsFailed = "error: the stacks are deployed, but the add-ons are not*"
)

var (
	applied     = result("applied", oneAddon, "", 0)
	onlyPlans   = lines{"plan dev-control-plane", "unplan dev-control-plane"}
	purgeOfD    = lines{"destructive (addon-data-deleted)*", "  add-on d", "error: nothing was changed*"}
	failedWords = lines{"cannot apply a:", "kubectl's words", addonsFailed}
)

var addonRows = []row{
	{name: "controllers that have applied the set", given: steps{addonSet(oneAddon), reports(applied)}, stdout: "dev is deployed", then: steps{called("sleep *", 0)}},
	{
		name: "pruning waits for the controllers", args: "--prune", writes: lines{"delete dev-pool-b"},
		given: steps{addonSet(oneAddon), deployed("pool-b"), reports("", result("applied", "earlier", "", 0), applied)}, then: steps{called("aws s3 cp *result*", 3)},
	},
	{
		name: "a changed value is waited for too", then: steps{called("sleep *", 1)},
		given: steps{addonSet(oneAddon), stackValue, reports(result("applied", oneAddon, "KAC_VALUE_1=old\n", 0), result("applied", oneAddon, "KAC_VALUE_1="+awkwardValue+"\n", 0))},
	},
	{name: "a failure that passes", given: steps{addonSet(oneAddon), reports(append(failures(12), applied)...)}},
	{name: "a failure that lasts", given: steps{addonSet(oneAddon), deployed("pool-b"), reports(failures(14)...)}, args: "--prune", status: 1, stderr: failedWords},
	{name: "an old failure is no verdict", given: steps{addonSet(oneAddon), reports(append(slices.Repeat(failures(1), 20), applied)...)}},
	{
		name:  "nor is the failure of another set",
		given: steps{addonSet(oneAddon + "ready\n"), reports(append(failures(20), result("applied", oneAddon+"ready\n", "", 0))...)},
	},
	{name: "nor is an applier at work", given: steps{addonSet(oneAddon), reports(append(slices.Repeat([]string{result("applying", oneAddon, "", 0)}, 20), result("applying", oneAddon, "", 1), applied)...)}},
	{
		name: "controllers that cannot read the parameter", status: 1, stderr: lines{"denied", addonsFailed},
		given: steps{addonSet(oneAddon), reports(append(slices.Repeat([]string{"failed - - 1\ndenied\n"}, 13), "failed - - 2\ndenied\n")...)},
	},
	{
		name: "controllers that wait for an older one", given: steps{addonSet(oneAddon), reports(result("waiting", oneAddon, "", 0) + "older\n")},
		status: 1, stderr: lines{"older", addonsFailed}, then: steps{called("sleep *", 12)},
	},
	{name: "controllers that say nothing", given: steps{addonSet(oneAddon)}, status: 1, stderr: lines{"error: no controller has reported*"}, then: steps{called("sleep *", 180)}},
	{name: "existing hosts are not waited for", given: steps{addonSet(oneAddon), func(w *world) { w.manifest.AddonSet.ResultKey = "" }}, then: steps{called("sleep *", 0)}},

	{name: "a plan of what is applied", args: "plan", writes: onlyPlans, given: steps{addonSet(oneAddon), reports(applied)}, stdout: "\nno changes"},
	{name: "a plan without add-ons", args: "plan", writes: onlyPlans, given: steps{eks(noAddons)}, stdout: "\nno changes"},
	{name: "a plan of the first add-ons", args: "plan", writes: onlyPlans, given: steps{eks(oneAddon)}, status: 3, stdout: "add-on a: would be applied"},
	{
		name: "a plan of a change", args: "plan", writes: onlyPlans, status: 3, stdout: "add-on b: Secret b c would be uninstalled\nadd-on d: Namespace d would be uninstalled\nadd-on e: would be applied\ndev differs",
		given: steps{
			addonSet(oneAddon + "purge d\nfile 2 e.yaml\nmanifest e kac\n"),
			appliedEarlier(oneAddon + "own b remove Secret apps b c\nown c data Namespace default c\nown d data Namespace default d\nfile 1 e.yaml\nmanifest e kac\n"),
		},
		stderr: lines{purgeOfD[0], purgeOfD[1], "warning: a deployment would be refused*"}, then: steps{neverSays("add-on a"), neverSays("add-on c")},
	},
	{
		name: "a plan spares what pods still use", args: "plan", writes: onlyPlans, status: 3, then: steps{neverSays("uninstalled")},
		given: steps{addonSet(oneAddon + "used ServiceAccount apps b\n"), appliedEarlier(oneAddon + "own roles remove ServiceAccount apps b\n")},
	},

	{name: "a purge is destructive", given: steps{addonSet(purgesD), appliedEarlier(oneAddon)}, status: 1, stderr: purgeOfD},
	{name: "so is one of unknown add-ons", given: steps{addonSet(purgesD)}, status: 1, stderr: purgeOfD},
	{name: "and an old one that now meets data", given: steps{addonSet(purgesD), appliedEarlier(purgesD + "own d data Namespace default d\n")}, status: 1, stderr: purgeOfD},
	{
		name: "a purge that is done is not", writes: lines{"put ours/dev/assets/*", putResult, "kubectl apply ", putResult},
		given: steps{eks(purgesD), appliedEarlier(purgesD + "ready\n")},
	},
	{
		name: "an acknowledged purge", args: "--acknowledge addon-data-deleted", writes: lines{"put ours/dev/assets/*", putResult, "kubectl apply ", putResult},
		given:  steps{eks(purgesD), appliedEarlier(oneAddon), func(w *world) { w.manifest.DestructiveCodes = []string{"addon-data-deleted"} }},
		stderr: lines{"acknowledged (addon-data-deleted)*", "  add-on d"},
	},

	{
		name: "an EKS cluster that has had no list is adopted", given: steps{eks(oneAddon), listIsAsset}, then: steps{isMarked(false)},
		writes: lines{"put ours/" + adoptKey, "put ours/dev/assets/*", putResult, "kubectl apply " + adoptKey, "*" + adoptKey, putResult},
	},
	{
		name: "the mark outlasts a failure", given: steps{eks(oneAddon), listIsAsset, answers("kubectl *", always, answer{status: 1})}, then: steps{isMarked(true)},
		status: 1, stderr: lines{addonsFailed}, writes: lines{"put ours/" + adoptKey, "put ours/dev/assets/*", putResult, putResult},
	},

	{name: "EKS without add-ons needs no kubectl", given: steps{eks(noAddons), without("kubectl")}},
	refusal("add-ons need kubectl", "", "kubectl is not on the PATH", eks(oneAddon), edited("control-plane"), without("kubectl")),
	refusal("service accounts need kubectl", "", "kubectl is not on the PATH", eks("ready\nmanifest _roles kac-roles\n"), edited("control-plane"), without("kubectl")),
	refusal("charts need helm", "", "helm is not on the PATH", eks(oneAddon), edited("control-plane"), func(w *world) { w.manifest.Addons[0].Release = &manifest.Release{} }),
	refusal("removing the last add-on needs kubectl", "", "kubectl is not on the PATH", eks(noAddons), reports(applied), edited("control-plane"), without("kubectl")),
	refusal("a control plane without its outputs", "", "dev-control-plane has no output Endpoint*", eks(oneAddon), func(w *world) { clear(w.outputs) }),
	{
		name: "the applier runs after the stacks and before pruning", args: "--prune", given: steps{eks(oneAddon), stacks("pool-a"), deployed("pool-b")},
		writes: lines{"create dev-pool-a", putResult, "kubectl apply ", putResult, "delete dev-pool-b"}, then: steps{resultIs(applied)},
	},
	{
		name: "a value reaches the applier as it is", given: steps{eks(oneAddon), stackValue}, writes: lines{putResult, "kubectl apply " + awkwardValue, putResult},
		then: steps{resultIs(result("applied", oneAddon, "KAC_VALUE_1="+awkwardValue+"\n", 0))},
	},
	{name: "the last add-on is removed", given: steps{eks(noAddons), reports(applied)}, writes: lines{putResult, "kubectl apply ", putResult}, then: steps{resultIs("")}},
	{
		name: "the applier is tried again", given: steps{eks(oneAddon), answers("kubectl *", 5, answer{status: 1})},
		writes: lines{putResult, "kubectl apply ", putResult}, then: steps{called("sleep 10", 1), called("sleep 50", 1), resultIs(applied)},
	},
	{
		name: "an applier that keeps failing", given: steps{eks(oneAddon), answers("kubectl *", always, failure(1, "cannot apply a:\nkubectl's words"))},
		status: 1, stderr: failedWords, writes: lines{putResult, putResult},
		then: steps{called("kubectl *", 6), resultIs(failures(1)[0]), saved("dev-outputs.json", ".Stacks[].StackName", "dev-control-plane")},
	},
}
