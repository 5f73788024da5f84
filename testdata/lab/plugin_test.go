package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
)

func (l *lab) copyPlugin(t *testing.T) {
	for _, folder := range []string{"cue.mod", "inventory"} {
		check(t, os.CopyFS(l.path(folder), os.DirFS("../clusters/plugin/"+folder)))
	}
}

func (l *lab) testPlugin(t *testing.T) {
	for kind, machines := range map[string][]*cloud.Instance{"etcd": l.etcd(), "controllers": l.controllers(), "workers": l.workers()} {
		for _, i := range machines {
			// The plugin's unit copies the plugin's file there.
			if got, want := run(t, i, "cat /run/inventory"), "lab "+kind+" platform"; got != want {
				t.Errorf("%s has %q, not %q", i.Name, got, want)
			}
		}
	}
	for _, controller := range l.controllers() {
		eventually(t, "the API server has the plugin's flag and volume",
			succeeds(controller, `pid=$(pgrep -x kube-apiserver); grep -z -x -e --event-ttl=3h /proc/$pid/cmdline; test -e /proc/$pid/root/etc/inventory/cluster`))
	}
	for _, worker := range l.workers() {
		eventually(t, "the node has the plugin's label", l.prints("platform", "get", "node", worker.ID, "--output", `jsonpath={.metadata.labels.example\.com/owner}`))
		eventually(t, "the kubelet has the plugin's config", l.shows(`"containerLogMaxFiles":7`, "get", "--raw", "/api/v1/nodes/"+worker.ID+"/proxy/configz"))
	}
	data := func(namespace, name, key string) []string {
		return []string{"get", "configmap", name, "--namespace", namespace, "--output", "jsonpath={.data." + key + "}"}
	}
	eventually(t, "the manifest is applied", l.prints("platform", data("inventory", "cluster", "owner")...))
	eventually(t, "the service account knows its role", l.shows("arn:aws:iam:", data("inventory", "inventory-aws", "AWS_ROLE_ARN")...))
	eventually(t, "the Helm release is installed", l.prints("hello", data("greeting", "greeting", "text")...))
}

// testAddons shows the API server the manifests of every add-on, also of those that the lab has no images for.
func (l *lab) testAddons(t *testing.T) {
	l.edit(t, "addons", `addons: {
		ebsCSI: {}, efsCSI: fileSystemID: "fs-0123abcd", clusterAutoscaler: {}, loadBalancerController: {}, metricsServer: {}, nodeDrainer: {}
	}`)
	l.kac(t, "compile", ".", "-o", "out-addons")
	l.edit(t, "addons", "")
	files, err := filepath.Glob(l.path("out-addons", "addons", "*.yaml"))
	check(t, err)
	var accepted []string
	for _, file := range files {
		name := filepath.Base(file)
		if !regexp.MustCompile(`(?m)^kind:`).Match(l.read(t, "out-addons", "addons", name)) {
			continue // a chart's values
		}
		_, err := l.kubectl("apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--filename", file)
		check(t, err)
		accepted = append(accepted, name)
	}
	for _, want := range []string{"cloud-controller", "flannel", "ebs-storage-class", "efs-storage-class", "inventory"} {
		if !strings.Contains(strings.Join(accepted, " "), want) {
			t.Errorf("%s is not among the manifests, which are %v", want, accepted)
		}
	}
}
