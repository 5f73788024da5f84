package lab

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
	"github.com/kac-project/kac/testdata/lab/internal/supply"
)

// testWrongSignature shows that machines get answers because they sign correctly.
func (l *lab) testWrongSignature(t *testing.T) {
	const get = `source /opt/kac/lib/common.sh; %s s3 lab/credentials/workers/ca.crt`
	worker := l.worker("ignition")
	run(t, worker, fmt.Sprintf(get, ""))
	_, err := worker.Run(fmt.Sprintf(get, "KAC_REGION=us-east-1"))
	if refusals := l.cloud.TakeRefusals(); err == nil || len(refusals) != 1 || refusals[0].Code != "SignatureDoesNotMatch" {
		t.Errorf("a request that was signed for another region ended with %v, and the refusals are %+v", err, refusals)
	}
}

// testMissingRule shows that pod traffic passes because of an emitted rule, and not because the lab lets all through.
func (l *lab) testMissingRule(t *testing.T) {
	client, server := l.startPod(t, l.worker("ignition").ID), l.startPod(t, l.worker("cloudinit").ID)
	eventually(t, "a pod reaches another", l.fetches(client, server))

	var removed atomic.Int32
	check(t, l.deploy(func(template *cloud.Template) {
		maps.DeleteFunc(template.Resources, func(_ string, r *cloud.Declaration) bool {
			vxlan := r.Type == "AWS::EC2::SecurityGroupIngress" && r.Properties["FromPort"] == 8472.0
			if vxlan {
				removed.Add(1)
			}
			return vxlan
		})
	}))
	if removed.Load() == 0 {
		t.Fatal("the templates have no rule for VXLAN")
	}
	eventually(t, "exec still works", l.prints("here", "exec", client, "--", "echo", "here"))
	if l.fetches(client, server)() == nil {
		t.Error("a pod reaches one on another node with no rule for VXLAN")
	}

	check(t, l.deploy(nil))
	eventually(t, "with the rule back, it reaches it again", l.fetches(client, server))
}

// testWrongChecksum adds a pool, whose machine gets first a spoilt download and then a spoilt config.
func (l *lab) testWrongChecksum(t *testing.T) {
	l.edit(t, "spare", "nodePools: spare: {}")
	l.compile(t)
	mend := l.mirror.Spoil(supply.RuncURL)
	defer mend()
	if err := l.deploy(nil); !errors.Is(err, cloud.ErrFailureSignal) {
		t.Fatalf("with a spoilt download, the deployment ended with: %v", err)
	}
	spare := l.worker("spare")
	eventually(t, "its log names the download", logs(spare, "wrong checksum: .*/runc.amd64"))
	run(t, spare, "! command -v runc")

	m := l.manifest(t)
	for _, asset := range m.Assets {
		if strings.Contains(asset.File, "pool-spare") {
			l.cloud.PutObject(l.bucket(m)+"/"+asset.Key, append(l.read(t, "out", asset.File), '\n'))
		}
	}
	spare.PullPlug()
	spare = l.replace(t, spare)[0]
	eventually(t, "Ignition refuses a config whose hash is wrong", func() error {
		if log := l.cloud.Log(spare); spare.Running() || !strings.Contains(log, "hash verification failed") {
			return errors.New(log)
		}
		return nil
	})

	l.cloud.Terminate(spare)
	l.edit(t, "spare", "")
	l.compile(t)
}
