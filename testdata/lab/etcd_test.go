package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
)

const etcdctl = "/opt/kac/bin/kac-etcdctl"

// roster is a cluster's identity, and its members' by name.
type roster struct {
	cluster uint64
	members map[string]uint64
}

func readRoster(i *cloud.Instance) (roster, error) {
	out, err := i.Run(etcdctl + " get /lab >/dev/null && " + etcdctl + " member list --write-out json")
	if err != nil {
		return roster{}, err
	}
	var list struct {
		Header struct {
			ClusterID uint64 `json:"cluster_id"`
		}
		Members []struct {
			ID        uint64
			Name      string
			IsLearner bool
		}
	}
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		return roster{}, err
	}
	r := roster{list.Header.ClusterID, map[string]uint64{}}
	for _, member := range list.Members {
		if member.IsLearner || member.Name == "" || r.members[member.Name] != 0 {
			return r, fmt.Errorf("a member is not yet a voter, or is there twice: %s", out)
		}
		r.members[member.Name] = member.ID
	}
	return r, nil
}

func (r roster) equal(other roster) bool {
	return r.cluster == other.cluster && maps.Equal(r.members, other.members)
}

func (l *lab) awaitEtcd(t *testing.T) roster {
	t.Helper()
	return awaitQuorum(t, l.etcd())
}

// awaitQuorum waits until every machine serves as a voter of one cluster, which has no other members.
func awaitQuorum(t *testing.T, machines []*cloud.Instance) (agreed roster) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d etcd members agree", len(machines)), func() error {
		for n, i := range machines {
			r, err := readRoster(i)
			if err != nil {
				return err
			}
			if n == 0 {
				agreed = r
			}
			if !r.equal(agreed) || len(r.members) != len(machines) {
				return fmt.Errorf("%s sees %v, and the first member %v", i.Name, r, agreed)
			}
		}
		return nil
	})
	return agreed
}

// testReplaceEtcd goes on to the next member at the signal, as a rolling update does.
func (l *lab) testReplaceEtcd(t *testing.T) {
	before := l.awaitEtcd(t)
	stream := l.startWrites(t)
	for n, old := range l.etcd() {
		stream.awaitMore(t)
		if n%2 == 1 {
			old.PullPlug() // hardware fails without a shutdown
		}
		awaitSuccess(t, l.replace(t, old)...)
	}
	if after := l.awaitEtcd(t); !after.equal(before) {
		t.Errorf("members that kept their volumes changed from %v to %v", before, after)
	}
	l.checkWrites(t, stream)
}

func (l *lab) testLoseVolume(t *testing.T) {
	before := l.awaitEtcd(t)
	stream := l.startWrites(t)
	stream.awaitMore(t)
	// The first member is the one most tempted to found a cluster.
	old := l.etcd()[0]
	check(t, l.cloud.LoseVolume(old))
	awaitSuccess(t, l.replace(t, old)...)
	after := l.awaitEtcd(t)
	if after.cluster != before.cluster || after.members["etcd-0"] == before.members["etcd-0"] {
		t.Errorf("the blank member must join the old cluster under a new ID, but %v became %v", before, after)
	}
	l.checkWrites(t, stream)
}

func (l *lab) testGrowEtcd(t *testing.T) {
	before, controllers := l.awaitEtcd(t), l.controllers()
	stream := l.startWrites(t)
	stream.awaitMore(t)
	l.edit(t, "grow", "etcd: count: 5")
	l.kac(t, "credentials", "init", ".")
	l.compile(t)
	check(t, l.deploy(nil))

	after := l.awaitEtcd(t)
	kept := maps.Clone(after.members)
	maps.DeleteFunc(kept, func(name string, _ uint64) bool { return before.members[name] == 0 })
	if len(after.members) != 5 || !before.equal(roster{after.cluster, kept}) {
		t.Errorf("%v grew into %v", before, after)
	}
	l.checkWrites(t, stream)
	for _, controller := range l.controllers() {
		run(t, controller, fmt.Sprintf("grep -e '--etcd-servers=.*//%s:' /etc/kubernetes/manifests/kube-apiserver.yaml", l.etcd()[4].IP))
	}
	l.forget(t, nodeNames(controllers)...)
	l.awaitHealthy(t)
}
