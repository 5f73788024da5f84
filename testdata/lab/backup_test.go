package lab

import (
	"fmt"
	"path"
	"slices"
	"testing"
)

func (l *lab) etcdPrefix(t *testing.T) string { return l.bucket(l.manifest(t)) + "/lab/etcd/" }

// testSnapshots starts nothing: whatever is in the bucket, the timer put there.
func (l *lab) testSnapshots(t *testing.T) {
	const keep = 2 // as in cluster.cue
	prefix := l.etcdPrefix(t) + "snapshots/"
	eventually(t, "the timer has saved more snapshots than are kept", func() error {
		present, deleted := l.cloud.Objects(prefix)
		if len(present) != keep || len(deleted) == 0 {
			return fmt.Errorf("there are %v, and deleted are %v", present, deleted)
		}
		if slices.Max(deleted) > present[0] {
			t.Errorf("retention kept %v and deleted %v", present, deleted)
		}
		return nil
	})
}

// testRestore loses every volume, and then follows docs/operations.md.
func (l *lab) testRestore(t *testing.T) {
	before, prefix := l.awaitEtcd(t), l.etcdPrefix(t)
	stream := l.startWrites(t)
	stream.awaitMore(t)
	stream.stop()
	l.apply(t, "a Secret", "{apiVersion: v1, kind: Secret, metadata: {name: saved}, data: {value: c2F2ZWQ=}}")
	// The read makes the member catch up first.
	snapshot := run(t, l.etcd()[0], etcdctl+" get /lab && /opt/kac/bin/snapshot now 2>&1 | sed -n 's/^kac: saved //p'")
	l.apply(t, "a write that no snapshot has", "{apiVersion: v1, kind: ConfigMap, metadata: {name: too-late}}")

	old := l.etcd()
	for _, member := range old {
		member.PullPlug()
	}
	for _, member := range old {
		check(t, l.cloud.LoseVolume(member))
	}
	blank := l.replace(t, old...)
	for _, member := range blank {
		// The second time shows that it did not go on after the first.
		eventually(t, member.Name+" declines to found a cluster", succeeds(member, `test "$(journalctl --unit kac-boot | grep -c 'this member is blank')" -ge 2`))
	}
	for _, member := range blank {
		run(t, member, "! pgrep -x etcd && test ! -e /var/lib/etcd/data")
		if member.Signal() != "" {
			t.Errorf("%s has no data, and signalled %s", member.Name, member.Signal())
		}
	}

	l.cloud.PutObject(prefix+"restore", []byte(path.Base(snapshot)+"\n"))
	awaitSuccess(t, l.replace(t, blank...)...)
	awaitBoot(t, l.etcd()...)
	if after := l.awaitEtcd(t); after.cluster == before.cluster {
		t.Errorf("the restored cluster has the old one's ID, so an old member could join it")
	}
	if requests, _ := l.cloud.Objects(prefix + "restore"); len(requests) > 0 {
		t.Errorf("the request is still there, and would restore again at the next outage")
	}
	check(t, l.cloud.Reboot(l.controllers()...))
	awaitBoot(t, l.controllers()...)
	eventually(t, "the Secret is back", l.prints("c2F2ZWQ=", "get", "secret", "saved", "--output", "jsonpath={.data.value}"))
	eventually(t, "the later write is gone", l.prints("", "get", "configmaps", "--field-selector", "metadata.name=too-late", "--output", "name"))
	l.checkKept(t, stream)
	l.awaitHealthy(t)
}
