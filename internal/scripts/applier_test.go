//go:build linux

package scripts

import (
	"strings"

	"github.com/kac-project/kac/internal/shelltest"
)

// applier records what kubectl reads, with semicolons for the line ends of a patch.
const applier = `kubectl() {
  local input
  if [[ " $* " == *' - '* || $* == *stdin ]]; then read -rd '' input; record "input ${input//\\u000a/;}"; fi
  stand_in kubectl "$@"
}
HOSTNAME=me
source /opt/kac/addons/apply.sh`

const adopter = "KAC_ADOPT=yes\n" + applier

const (
	readLock      = "kubectl * get configmap kac-addons *{.data.holder}*"
	readInventory = "kubectl * get configmap kac-addons *{.data.inventory}"
	createLock    = "kubectl * create configmap kac-addons *holder=me-*"
	patchState    = "kubectl * patch configmap kac-addons *"
	anyDelete     = "kubectl * delete *"
	anyApply      = "kubectl * apply *"
	applyFile     = "kubectl * apply --server-side --force-conflicts --field-manager kac --filename */file"
	applyCRDs     = "kubectl * apply * kac --filename */crds"
	readObjects   = "kubectl * patch --local *"
	readRevisions = "kubectl * get secrets --namespace ns --selector owner=helm,name=r *"
	readData      = "kubectl * get CustomResourceDefinition,Namespace,PersistentVolume,PersistentVolumeClaim --all-namespaces *"
	tryUpdate     = "kubectl * apply * --dry-run=server *"
	tryCreate     = "kubectl * create --dry-run=server *"
	deleteObject  = "kubectl * delete --timeout 60s --namespace * --filename -"
	helmUpgrade   = "helm upgrade r chart --install --namespace ns *"
	helmLeave     = "helm upgrade r */chart --install --namespace ns --labels kac-digest=leaving * --no-hooks"
	helmUninstall = "helm uninstall r --namespace ns"
	keepClaim     = "kubectl * annotate PersistentVolumeClaim/c --namespace ns --overwrite helm.sh/resource-policy=keep"

	ownBinding = "own a remove ClusterRoleBinding.rbac.authorization.k8s.io default b c"
	ownClass   = "own a remove StorageClass.storage.k8s.io default s"
	ownSpace   = "own a data Namespace default n"
	ownRelease = "own r remove release ns r"
	manifestA  = "manifest a kac"
	releaseR   = "release r data ns chart 1.0"

	deleteBinding = "kubectl * delete ClusterRoleBinding.rbac.authorization.k8s.io/b c --namespace default *"
	deleteSpace   = "kubectl * delete Namespace/n *"
	// These are answers to the question what an object is: when it was made, its namespace, its release and its managers.
	byKac     = "noon,,, kac@noon;"
	byOthers  = "noon,,, kubectl@noon;"
	byNobody  = "noon,,,"
	byRelease = "noon,,r, helm@noon;"
)

func list(lines ...string) disk {
	return disk{"/opt/kac/addons/list": strings.Join(lines, "\n") + "\n"}
}

func inventory(lines ...string) shelltest.Answer {
	return says(readInventory, strings.Join(lines, "\n"))
}

func live(name, state string) shelltest.Answer {
	return says("kubectl * get */"+name+" --namespace *", state)
}

// writes matches a patch of the cluster's record.
func writes(key, value string) string {
	return `input [{"op": "test", "path": "/data/holder", "value": "me-*"/data/` + key + `", "value": "` + value + `"}*`
}

func complains(call, words string) shelltest.Answer {
	return shelltest.Answer{To: call, Err: words, Status: 1, Times: 1}
}

// keeps copies a file of the applier's, as it is at the time of the call, to "kept".
func keeps(call, file string) shelltest.Answer {
	return shelltest.Answer{To: call, Do: `cp "$work/` + file + `" kept`}
}

var (
	succeeded   = writes("applied", "yes")
	releaseSum  = digest("ns chart 1.0\nvalues")[:32]
	releaseData = says(readData, "other:r/Namespace//x\nns:r/PersistentVolumeClaim/ns/c\nns:r/CustomResourceDefinition//d\n")
	isInstalled = says(readRevisions, "10 deployed old\n9 superseded older\n")
	withCRDs    = answers{
		{To: "helm pull *", Do: `mkdir -p "$work"/chart/chart/{crds,templates}`},
		{To: "helm template r */chart/chart *", Do: `[[ ! -e $3/templates ]] || return`, Out: "kind: CustomResourceDefinition"},
		says(readObjects, "CustomResourceDefinition//d/{}\nConfigMap//e/{}\n"),
	}
)

// immutable answers that the class s cannot change in place, after the answers that a row puts first.
func immutable(first ...shelltest.Answer) answers {
	const invalid = `The StorageClass "s" is invalid: parameters`
	return append(first,
		complains(applyFile, invalid), complains(helmUpgrade, invalid), says(readObjects, "ConfigMap/ns/other/{other}\nStorageClass//s/{class}\n"),
		shelltest.Answer{To: tryUpdate, Err: invalid, Status: 1}, shelltest.Answer{To: tryCreate, Err: `"s" already exists`, Status: 1})
}

var lockRows = rows{
	{Name: "a new cluster", Answers: answers{says(readLock, "")}, Calls: calls{createLock, applyFile, succeeded, writes("holder", "nobody")}, Never: calls{"sleep 5"}},
	{Name: "a free lock", Calls: calls{`input [*"test"*"nobody"},*"test"*"7"},*"add"*"me-*`, writes("applied", ""), applyFile}, Never: calls{"sleep 5", createLock}},
	{Name: "a holder that lives", Answers: answers{{To: readLock, Out: "x 1", Times: 3}, says(readLock, "x 2")}, Status: 75, Never: calls{patchState, anyApply}},
	{Name: "a holder that has died", Answers: answers{says(readLock, "x 1")}, Out: "taking over from x*", Calls: append(strings.Split(strings.Repeat("sleep 5,", 12)+patchState, ","), applyFile)},
	{Name: "a lost race", Answers: answers{{To: readLock, Out: "nobody 7", Times: 1}, says(readLock, "x 7"), fails(patchState)}, Status: 75, Never: calls{anyApply}},
	{Name: "a lost race to be first", Answers: answers{{To: readLock, Times: 1}, fails(createLock)}, Status: 75, Never: calls{anyApply}},
	{Name: "no right to the lock", Answers: answers{fails(patchState)}, Status: 1, Never: calls{anyApply}},
	{Name: "no API server", Answers: answers{fails(readLock)}, Status: 1, Never: calls{createLock}},
	{Name: "an API server that goes", Answers: answers{{To: readLock, Out: "x 1", Times: 1}, fails(readLock)}, Status: 1, Never: calls{patchState}},
	{Name: "a lock that is taken away", Answers: answers{{To: patchState, Times: 3}, fails(patchState)}, Status: 1, Never: calls{anyApply}},
	{Name: "the holder shows that it lives", Run: applier + "\nsleep() { ((++beats < 3)); }; beats=0; write_state() { echo beat; }; keep_lock; trap - EXIT", Out: "*a\nbeat\nbeat"},
	{Name: "an unknown inventory", Answers: answers{fails(readInventory)}, Status: 1, Never: calls{anyApply, writes("inventory", "*")}},
	{Name: "no list", Files: disk{"/opt/kac/addons/list": absent}, Status: 1, Never: calls{"kubectl *"}},
}

func remembered(fate string) calls {
	return calls{writes("inventory", "own a "+fate+" Storage*;"), applyFile}
}

var inventoryRows = rows{
	{Name: "a new object", Files: list(ownClass, manifestA), Answers: answers{inventory(ownSpace)}, Calls: calls{writes("inventory", ownSpace+";"+ownClass+";"), applyFile}},
	{Name: "a new kind", Files: list(ownClass, manifestA), Answers: answers{complains("kubectl * get */s *", "the server doesn't have a resource type")}, Calls: remembered("remove")},
	{Name: "an object that cannot be read", Files: list(ownClass, ownSpace, manifestA), Answers: answers{complains("kubectl * get */s *", "denied")}, Status: 1, Err: "denied",
		Calls: calls{writes("inventory", ownSpace+";"), applyFile}},
	{Name: "an earlier kac's objects are adopted", Files: list(ownClass, manifestA), Answers: answers{live("s", "noon,,, kac@noon; x@noonstatus; y@night;")}, Calls: remembered("remove"), Never: calls{anyDelete}},
	{Name: "so are those that are only a name", Run: adopter, Files: list(ownClass, manifestA), Answers: answers{live("s", byNobody)}, Calls: remembered("remove")},
	{Name: "unless no earlier kac was here", Files: list(ownClass, manifestA), Answers: answers{live("s", byNobody)}, Calls: remembered("foreign")},
	{Name: "but not those that it only changed", Run: adopter, Files: list(ownClass, manifestA), Answers: answers{live("s", "noon,,, eks@noon; kac@night;")}, Calls: remembered("foreign")},
	{Name: "nor another's", Run: adopter, Files: list(ownClass, manifestA), Answers: answers{live("s", "noon,,, x@night;")}, Calls: remembered("foreign")},
	{Name: "later, what is there already is foreign", Run: adopter, Files: list(ownClass, manifestA), Answers: answers{inventory(ownSpace), live("s", byNobody)}, Calls: calls{writes("inventory", "*;own a foreign Storage*")}},
	{Name: "and stays so", Files: list(ownClass, manifestA), Answers: answers{inventory(strings.Replace(ownClass, "remove", "foreign", 1)), live("s", byKac)}, Calls: remembered("foreign")},
	{Name: "a new fate replaces the old", Files: list(ownClass, manifestA), Answers: answers{inventory(strings.Replace(ownClass, "remove", "keep", 1))},
		Calls: calls{writes("inventory", ownClass+";")}, Never: calls{"kubectl * get */s *"}},
	{Name: "a release that a new cluster came with", Files: list(ownRelease), Answers: answers{says(readRevisions, "1 deployed ")}, Calls: calls{writes("inventory", "own r foreign release*")}},
	{Name: "a release of an earlier kac", Run: adopter, Files: list(ownRelease), Answers: answers{says(readRevisions, "1 deployed ")}, Calls: calls{writes("inventory", ownRelease+";")}},
	{Name: "a release of someone else", Run: adopter, Files: list(ownRelease), Answers: answers{inventory(ownSpace), says(readRevisions, "1 deployed ")}, Calls: calls{writes("inventory", "*own r foreign release*")}},
	{Name: "a new release is kac's", Files: list(ownRelease), Answers: answers{inventory(ownSpace)}, Calls: calls{writes("inventory", "*"+ownRelease+";")}},
	{Name: "a release that cannot be read", Files: list(ownRelease), Answers: answers{fails(readRevisions)}, Status: 1},
}

const (
	ownRole    = "own roles remove role ns sa"
	ownAccount = "own roles remove ServiceAccount ns sa"
	sharedCRD  = " data CustomResourceDefinition.apiextensions.k8s.io default d"

	accountTaken = `ServiceAccount "sa" in namespace "ns" exists and cannot be imported into the current release`
	handOver     = "kubectl * annotate ServiceAccount/sa --namespace ns --overwrite meta.helm.sh/release-namespace=ns meta.helm.sh/release-name=r"
)

var removalRows = rows{
	{Name: "what has left goes, last first", Answers: answers{inventory(ownBinding, ownClass), live("*", byKac)},
		Calls: calls{"kubectl * delete StorageClass*/s *", writes("inventory", ownBinding), deleteBinding, writes("inventory", ""), applyFile, succeeded}},
	{Name: "what is wanted stays", Files: list(strings.Replace(ownBinding, " a ", " moved ", 1)), Answers: answers{inventory(ownBinding), live("*", "noon,ns,, kac@noon;")}, Never: calls{anyDelete}},
	{Name: "a namespace that meant nothing", Files: list(strings.Replace(ownClass, "default", "ns", 1)), Answers: answers{inventory(ownClass), live("s", byKac)}, Never: calls{anyDelete}},
	{Name: "one that did", Files: list("own a remove ConfigMap new c"), Answers: answers{inventory("own a remove ConfigMap old c"), live("c", "noon,old,, kac-roles@noon;")}, Calls: calls{"* delete ConfigMap/c --namespace old *"}},
	{Name: "kept and foreign things stay", Answers: answers{inventory("own a keep DaemonSet.apps ns flannel", "own a foreign ConfigMap ns c"), live("*", byKac)}, Files: list("purge a"), Never: calls{anyDelete}},
	{Name: "data stays", Files: list("purge aa"), Answers: answers{inventory(ownSpace), live("n", byKac)}, Never: calls{anyDelete}, Calls: calls{writes("inventory", ownSpace+";")}},
	{Name: "unless it is purged", Files: list("purge a", ownClass), Answers: answers{inventory(ownSpace, ownBinding), live("n", byOthers), live("b c", byKac)}, Calls: calls{deleteBinding, deleteSpace}},
	{Name: "a namespace that is in use", Files: list("purge a", "own b remove ConfigMap n c"), Answers: answers{inventory(ownSpace), live("n", byKac)}, Never: calls{anyDelete}},
	{Name: "a release's data is purged", Files: list("purge r"), Answers: answers{inventory("own r data Namespace default n"), live("n", byRelease)}, Calls: calls{deleteSpace}},
	{Name: "but not once it is another release's", Files: list("purge a"), Answers: answers{inventory(ownSpace), live("n", byRelease)}, Never: calls{anyDelete}},
	{Name: "an object that is only a name", Answers: answers{inventory(ownBinding), live("*", byNobody)}, Calls: calls{deleteBinding}},
	{Name: "one that someone has made anew", Answers: answers{inventory(ownBinding), live("*", byOthers)}, Never: calls{anyDelete}, Out: "*has another owner*"},
	{Name: "one that is gone already", Answers: answers{inventory(ownBinding)}, Never: calls{anyDelete}, Calls: calls{writes("inventory", "")}},
	{Name: "one that cannot be read", Answers: answers{inventory(ownBinding), fails("kubectl * get */b c *")}, Status: 1, Never: calls{writes("inventory", "")}},
	{Name: "a failure stops the removals alone", Files: list("purge a", manifestA), Answers: answers{inventory(ownSpace, ownClass, ownBinding), live("*", byKac), complains(deleteBinding, "finalizer")},
		Status: 1, Err: "cannot remove what has left the bundle:\nfinalizer", Calls: calls{writes("inventory", "*b c;"), applyFile}, Never: calls{"* delete StorageClass*", deleteSpace, succeeded}},
	{Name: "a CRD that another add-on has too", Files: list("purge a"), Answers: answers{inventory("own a"+sharedCRD, "own r"+sharedCRD), live("d", byKac)},
		Out: "*stays, as a shares it*", Never: calls{anyDelete}, Calls: calls{writes("inventory", "own r"+sharedCRD)}},
	{Name: "it goes with the last of them", Files: list("purge a", "purge r"), Answers: answers{inventory("own a"+sharedCRD, "own r"+sharedCRD), live("d", byKac)},
		Calls: calls{writes("inventory", "own a"+sharedCRD), "* delete CustomResourceDefinition*/d *"}},
	{Name: "an account that pods still use", Files: list("used ServiceAccount ns sa"), Answers: answers{inventory(ownAccount, ownRole), live("sa", "noon,ns,, kac-roles@noon;")},
		Calls: calls{"* annotate ServiceAccount/sa * eks.amazonaws.com/role-arn-", writes("inventory", ownAccount+";")}, Never: calls{anyDelete}},
	{Name: "a node class is not waited for", Answers: answers{inventory("own a remove EC2NodeClass.karpenter.k8s.aws default gpu"), live("gpu", byKac)},
		Calls: calls{"kubectl * delete EC2NodeClass.karpenter.k8s.aws/gpu --ignore-not-found --wait=false"}},
	{Name: "a role leaves its account", Answers: answers{inventory(ownRole), live("sa", byOthers)}, Calls: calls{"* annotate ServiceAccount/sa --namespace ns eks.amazonaws.com/role-arn-"}, Never: calls{anyDelete}},
	{Name: "a role whose account is gone", Answers: answers{inventory(ownRole)}, Never: calls{"* annotate *"}},

	{Name: "a release is uninstalled", Answers: answers{inventory(ownRelease), isInstalled}, Calls: calls{helmUninstall}, Never: calls{"helm upgrade *"}},
	{Name: "not one that kac never installed", Answers: answers{inventory(ownRelease), says(readRevisions, "1 deployed ")}, Never: calls{"helm *"}},
	{Name: "nor one that cannot be read", Answers: answers{inventory(ownRelease), fails(readRevisions)}, Status: 1, Never: calls{"helm *"}},
	{Name: "a release leaves its data", Answers: answers{
		inventory(ownRelease), isInstalled, releaseData, says("helm get hooks *", "---\nhook\n"), keeps(helmLeave, "chart/objects"),
		says(readObjects, "PersistentVolumeClaim/ns/c/{claim}\nService/ns/s/{service}\nCustomResourceDefinition//d/{crd}\n"),
	}, Left: disk{"kept": "---\nhook\n---\n{service}\n"}, Never: calls{"* annotate Namespace/x *", anyDelete}, Calls: calls{
		keepClaim, writes("inventory", "*own r data PersistentVolumeClaim ns c;own r data CustomResourceDefinition.apiextensions.k8s.io default d;"), helmLeave, helmUninstall,
	}},
	{Name: "a broken release does too", Answers: answers{
		inventory(ownRelease), says(readRevisions, "1 pending-install x"), releaseData, says(readObjects, "Service/ns/s/{}\n"), failsOnce(helmLeave), keeps(helmLeave, "chart/objects"),
	}, Left: disk{"kept": ""}, Calls: calls{"helm get manifest r *", "* delete secret sh.helm.release.v1.r.v1 *", helmLeave, helmLeave, helmUninstall}},
	{Name: "data that cannot be found", Answers: answers{inventory(ownRelease), isInstalled, fails(readData)}, Status: 1, Never: calls{"helm *"}},
	{Name: "data that cannot be marked", Answers: answers{inventory(ownRelease), isInstalled, releaseData, fails(keepClaim)}, Status: 1, Never: calls{"helm *"}},
	{Name: "a record that cannot be read", Answers: answers{inventory(ownRelease), isInstalled, releaseData, fails("helm get manifest *")}, Status: 1, Never: calls{helmLeave, helmUninstall}},
	{Name: "data that cannot be taken out", Answers: answers{inventory(ownRelease), isInstalled, releaseData, fails(helmLeave)}, Status: 1, Never: calls{helmUninstall}},
}

var (
	withValue  = with(list("value KAC_VALUE_1 stack Output", "value KAC_VALUE_2 stack Other", manifestA), disk{"/opt/kac/addons/a.yaml": `a: "KAC_VALUE_1-KAC_VALUE_1"`})
	oneRelease = list(ownRelease, releaseR)
	oneClass   = list(ownClass, manifestA)
)

var applyRows = rows{
	{Name: "one failure holds up no other", Files: list("kubernetes v1", manifestA, releaseR, "ready r"), Answers: answers{complains(applyFile, "words")}, Status: 1, Err: "cannot apply a:\nwords",
		Calls: calls{writes("kubernetes", "v1"), helmUpgrade, writes("ready", "yes")}, Never: calls{succeeded}},
	{Name: "no pod network, no readiness", Files: list(manifestA, "ready a"), Answers: answers{fails(applyFile)}, Status: 1, Never: calls{writes("ready", "yes")}},
	{Name: "a value stays text", Run: "KAC_VALUE_1=$'é \"&|\\\\\\nKAC_VALUE_2'\n" + applier, Files: withValue, Answers: answers{keeps(applyFile, "file")},
		Left: disk{"kept": `a: "` + strings.Repeat(`-é \u0022\u0026\u007c\u005c\u000aKAC\u005fVALUE\u005f2`, 2)[1:] + `"`}},
	{Name: "a value that is not there yet", Files: withValue, Status: 1, Err: "not there yet: value KAC_VALUE_1 stack Output", Never: calls{anyApply}},
	{Name: "nor in a release", Files: with(list("value values s O", releaseR)), Status: 1, Never: calls{"helm *"}},

	{Name: "an object that is being deleted is not applied", Answers: answers{{To: applyFile, Err: "Warning: Detected changes to resource n which is currently being deleted."}},
		Status: 1, Err: "currently being deleted", Never: calls{succeeded}},
	{Name: "an immutable field", Files: oneClass, Answers: immutable(), Calls: calls{tryUpdate, tryCreate, "input {class}", deleteObject, applyFile, succeeded}, Never: calls{"input {other}"}},
	{Name: "an object that is wrong in itself", Files: oneClass, Answers: immutable(complains(tryCreate, "is invalid")), Status: 1, Err: "is invalid: parameters", Never: calls{anyDelete}},
	{Name: "its namesake in another namespace", Files: oneClass, Answers: immutable(says(tryUpdate, "applied")), Status: 1, Never: calls{anyDelete}},
	{Name: "a claim is never made anew", Files: oneClass, Answers: immutable(says(readObjects, "PersistentVolumeClaim/ns/s/{}\n")), Status: 1, Never: calls{anyDelete}},
	{Name: "nor is what must stay", Files: oneClass, Answers: immutable(live("s", byOthers)), Status: 1, Never: calls{anyDelete}},
	{Name: "a deletion that fails", Files: oneClass, Answers: immutable(fails(deleteObject)), Status: 1, Err: "is invalid: parameters"},
	{Name: "an immutable field in a chart", Files: oneRelease, Answers: immutable(), Calls: calls{helmUpgrade, "* --field-manager helm --dry-run=server --namespace ns *", deleteObject, helmUpgrade}},
	{Name: "in a chart that must stay", Files: list("own r keep release ns r", releaseR), Answers: immutable(), Status: 1, Never: calls{anyDelete}},

	{Name: "a new release", Files: oneRelease, Never: calls{readData, "helm template *", anyDelete}, Calls: calls{
		"helm upgrade r chart --install --namespace ns --labels kac-digest=" + releaseSum + " --reset-values --server-side=true --force-conflicts --version 1.0 --create-namespace *"}},
	{Name: "Helm 3", Files: oneRelease, Answers: answers{says("helm version *", "v3.19.0")}, Calls: calls{"helm upgrade * --reset-values --version *"}},
	{Name: "no Helm", Files: oneRelease, Answers: answers{fails("helm version *")}, Status: 1, Never: calls{helmUpgrade}},
	{Name: "a repository", Files: list(releaseR + " url"), Calls: calls{"helm pull chart --version 1.0 --repo url *", "helm upgrade * --repo url *"}},
	{Name: "an unchanged release", Files: oneRelease, Answers: answers{says(readRevisions, "2 deployed "+releaseSum)}, Never: calls{"helm *"}},
	{Name: "a failed release is tried again", Files: oneRelease, Answers: answers{says(readRevisions, "2 failed "+releaseSum), complains(helmUpgrade, "words")}, Status: 1, Err: "cannot apply r:\nwords",
		Never: calls{anyDelete, "helm get *"}},
	{Name: "a pending release", Files: oneRelease, Answers: answers{says(readRevisions, "9 deployed old\n10 pending-upgrade "+releaseSum)},
		Calls: calls{"* label secrets * --overwrite kac-digest=interrupted", "* delete secret sh.helm.release.v1.r.v10 --namespace ns", helmUpgrade}},
	{Name: "a release that was half uninstalled", Files: oneRelease, Answers: answers{says(readRevisions, "3 uninstalling old")}, Calls: calls{"* delete secret *.v3 *", helmUpgrade}},
	{Name: "an upgrade keeps data", Files: oneRelease, Answers: answers{isInstalled, releaseData}, Calls: calls{keepClaim, helmUpgrade}},
	{Name: "or does not begin", Files: oneRelease, Answers: answers{isInstalled, fails(readData)}, Status: 1, Never: calls{helmUpgrade}},
	{Name: "a kept release's data is never purged", Files: list("own r keep release ns r", releaseR), Answers: answers{isInstalled, releaseData}, Calls: calls{writes("inventory", "*own r keep PersistentVolumeClaim*")}},
	{Name: "a chart takes over a role's account", Files: list(ownRole, releaseR), Answers: answers{complains(helmUpgrade, accountTaken)},
		Calls: calls{helmUpgrade, "* label ServiceAccount/sa * app.kubernetes.io/managed-by=Helm", handOver, helmUpgrade}, Never: calls{"* get role/*"}},
	{Name: "but no other account", Files: oneRelease, Answers: answers{complains(helmUpgrade, accountTaken)}, Status: 1, Err: "cannot be imported", Never: calls{handOver}},
	{Name: "nor one that kac did not make", Files: list(ownRole, ownAccount, releaseR), Answers: answers{complains(helmUpgrade, accountTaken), live("sa", byOthers)}, Status: 1, Never: calls{handOver}},
	{Name: "nor another release's", Files: list(ownRole, releaseR), Answers: answers{complains(helmUpgrade, accountTaken), live("sa", "noon,ns,other, helm@noon;")}, Status: 1, Never: calls{handOver}},
	{Name: "a chart joins another in a CRD", Files: oneRelease, Answers: append(answers{inventory("own a" + sharedCRD)}, withCRDs...), Calls: calls{writes("inventory", "own a"+sharedCRD+";*own r"+sharedCRD+";")}},
	{Name: "a chart that cannot be fetched", Files: oneRelease, Answers: answers{fails("helm pull *")}, Status: 1, Never: calls{helmUpgrade}},
	{Name: "a chart's CRDs go first", Files: oneRelease, Answers: withCRDs, Calls: calls{
		"helm template * --include-crds --kube-version v1.36.1-eks *", writes("inventory", "*own r data CustomResourceDefinition.apiextensions.k8s.io default d;"),
		applyCRDs, "kubectl * wait --for condition=Established * d", helmUpgrade}},
	{Name: "CRDs of a subchart that is off", Files: oneRelease, Answers: append(answers{says("helm template *", "\n")}, withCRDs...), Calls: calls{helmUpgrade}, Never: calls{anyApply}},
	{Name: "CRDs that are refused", Files: oneRelease, Answers: append(answers{fails(applyCRDs)}, withCRDs...), Status: 1, Never: calls{helmUpgrade}},
	{Name: "CRDs that cannot be read", Files: oneRelease, Answers: append(answers{fails(readObjects)}, withCRDs...), Status: 1, Never: calls{anyApply}},
	{Name: "a chart of CRDs alone", Files: list("crds r keep ns chart 1.0 url"), Answers: append(answers{says("helm template r */chart/chart * --namespace ns *", "kind: x")}, withCRDs...),
		Calls: calls{"helm pull chart --version 1.0 --repo url *", writes("inventory", "own r keep Custom*"), applyCRDs}, Never: calls{"helm upgrade *"}},
}

var applierTable = table{
	scripts: "addons/apply.sh",
	files:   with(list(manifestA), disk{"/opt/kac/addons/a.yaml": "objects", "/opt/kac/addons/r.yaml": "values"}),
	answers: answers{
		says(readLock, "nobody 7"), fails("sleep 10"), says("helm version *", "v4.3.2"), says("kubectl * get --raw /version", `{"gitVersion": "v1.36.1-eks"}`),
		{To: "helm pull *", Do: `mkdir -p "$work/chart"`},
	},
	rows: runningAll(applier, lockRows, inventoryRows, removalRows, applyRows),
}

// runningAll gives the code to each row that has none of its own.
func runningAll(code string, groups ...rows) (all rows) {
	for _, group := range groups {
		for _, row := range group {
			if row.Run == "" {
				row.Run = code
			}
			all = append(all, row)
		}
	}
	return all
}
