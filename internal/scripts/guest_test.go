//go:build linux

package scripts

import (
	"slices"
	"strings"
)

// guest runs what GuestApplier has around guest.sh. It reads that file from the disk, where a mutation can change it.
var guest = strings.Replace(applier, "source /opt/kac/addons/apply.sh",
	`for part in before guest after; do source /opt/kac/addons/$part.sh; done`, 1)

func aroundGuest() disk {
	_, own, _ := strings.Cut(Read("addons/guest.sh"), "\n")
	before, after, _ := strings.Cut(GuestApplier(), own)
	return disk{"/opt/kac/addons/before.sh": before, "/opt/kac/addons/after.sh": after}
}

const notOurs = "is in the cluster already, and kac did not make it"

var (
	anyWrite    = calls{anyApply, anyDelete, createLock, patchState, "kubectl * annotate *", "kubectl * label *", "helm *"}
	rolesOfSet  = []string{"own _roles data Namespace default n", "own _roles remove ServiceAccount n sa", "own _roles remove role n sa", manifestA}
	classAndSet = list(ownClass, manifestA)
)

var guestTable = table{
	scripts: "addons/guest.sh", answers: applierTable.answers,
	files: with(applierTable.files, aroundGuest()),
	rows: runningAll(guest, rows{
		{Name: "a new object", Files: classAndSet, Calls: calls{applyFile, succeeded}},
		{Name: "an object of kac's", Files: classAndSet, Answers: answers{inventory(ownClass), live("s", byKac)}, Calls: calls{applyFile}},
		{Name: "one that is only a name", Files: classAndSet, Answers: answers{inventory(ownClass), live("s", byNobody)}, Calls: calls{applyFile}},
		{Name: "a namespace of kac's that others have labelled", Files: list(ownSpace, manifestA), Answers: answers{inventory(ownSpace), live("n", byOthers)}, Calls: calls{applyFile}},
		{Name: "the owner's object", Files: classAndSet, Answers: answers{live("s", byOthers)}, Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "the owner's bare name, whatever KAC_ADOPT says", Run: "KAC_ADOPT=yes\n" + guest, Files: classAndSet, Answers: answers{live("s", byNobody)}, Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "one that the owner has made anew", Files: classAndSet, Answers: answers{inventory(ownClass), live("s", byOthers)}, Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "an object that cannot be read", Files: classAndSet, Answers: answers{complains("kubectl * get */s *", "denied")}, Status: 1, Err: "denied", Never: anyWrite},
		{Name: "an inventory that cannot be read", Answers: answers{failsOnce(readInventory)}, Status: 1, Never: anyWrite},
		{Name: "the owner's release", Files: list(ownRelease, releaseR), Answers: answers{says(readRevisions, "1 deployed ")}, Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "a release that cannot be read", Files: list(ownRelease, releaseR), Answers: answers{failsOnce(readRevisions)}, Status: 1, Never: anyWrite},
		{Name: "a release of kac's", Files: list(ownRelease, releaseR), Answers: answers{isInstalled}, Calls: calls{helmUpgrade}},
		{Name: "a chart's new CRD", Files: list(ownRelease, releaseR), Answers: withCRDs, Calls: calls{applyCRDs, helmUpgrade}},
		{Name: "a chart with the owner's CRD", Files: list(ownRelease, releaseR), Status: 1, Err: notOurs, Never: calls{anyApply, helmUpgrade},
			Answers: slices.Concat(withCRDs, answers{says("kubectl * get CustomResourceDefinition.apiextensions.k8s.io/d --namespace default *", byOthers)})},
		{Name: "a role in the owner's namespace", Files: list(rolesOfSet...), Answers: answers{live("n", byOthers)}, Calls: calls{writes("inventory", "own *roles foreign Namespace*"), applyFile}},
		{Name: "an IAM role is no Role of Kubernetes", Files: list(rolesOfSet...), Calls: calls{applyFile}, Never: calls{"kubectl * get role/*"}},
		{Name: "a manifest that then defines it", Files: list(ownSpace, manifestA), Answers: answers{inventory("own _roles foreign Namespace default n"), live("n", byNobody)},
			Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "a role for the owner's service account", Files: list(rolesOfSet...), Answers: answers{live("sa", byRelease)}, Status: 1, Err: notOurs, Never: anyWrite},
		{Name: "only kac's are removed", Files: list(), Answers: answers{inventory("own _roles foreign Namespace default n", ownBinding), live("b c", byKac), live("n", byOthers)},
			Calls: calls{deleteBinding}, Never: calls{deleteSpace}},
	}),
}
