//go:build unix

package deploytest

import (
	"slices"

	"github.com/kac-project/kac/internal/manifest"
)

// workloads gives an EKS cluster a kubectl that finds these objects, after failing that many times.
func workloads(failures int, present ...string) step {
	return func(w *world) {
		eks(noAddons)(w)
		left, write := failures, w.commands["kubectl"]
		w.commands["kubectl"] = func(c call) answer {
			object := c.args[len(c.args)-1]
			switch {
			case c.args[1] != "get":
				return write(c)
			case left > 0:
				left--
				return answer{status: 1}
			case slices.Contains(present, object):
				return answer{out: object + "\n"}
			}
			return answer{}
		}
	}
}

const (
	awsNode = "daemonset/aws-node"
	setEnv  = "kubectl set env --namespace kube-system "
	proxied = setEnv + awsNode + " HTTP_PROXY- HTTPS_PROXY=http://proxy.invalid NO_PROXY=a,b"

	proxyMark = "ours/dev/proxied"
	noKubectl = "warning: kubectl is not on the PATH, so this is left to you: " + proxied
	noAPI     = "warning: kubectl has failed, so this is left to you: " + proxied

	lacksProxy = "warning: dev-pool-a: aws-node lacks the proxy, as "
)

func proxy(w *world) {
	w.manifest.EKS.Proxy = &manifest.Proxy{
		Variables: map[string]string{"HTTPS_PROXY": "http://proxy.invalid", "NO_PROXY": "a,b"},
		Workloads: []manifest.Workload{{Object: awsNode, Stack: "dev-control-plane"}},
	}
}

// closed says that these pools have no way out that kac knows of.
func closed(bases ...string) step {
	return func(w *world) {
		for _, base := range bases {
			w.manifest.EKS.Proxy.NeededBy = append(w.manifest.EKS.Proxy.NeededBy, "dev-"+base)
		}
	}
}

var wasProxied = stored(proxyMark, "")

var proxyRows = []row{
	{
		name: "aws-node gets the proxy before the pools", given: steps{workloads(0, awsNode), proxy, edited("control-plane"), stacks("pool-a"), closed("pool-a")},
		writes: lines{"update dev-control-plane", proxied, "put " + proxyMark, "create dev-pool-a"},
	},
	{name: "the proxy is set though no stack changes, once the API answers", given: steps{workloads(2, awsNode), proxy, wasProxied}, writes: lines{proxied}},
	{name: "a workload that is gone needs no proxy", given: steps{workloads(0), proxy, wasProxied}},
	{
		name: "--stack sets the proxy for a first pool", given: steps{workloads(0, awsNode), proxy, wasProxied, stacks("pool-a"), closed("pool-a"), dependsOn("pool-a", "control-plane")},
		args: "--stack dev-pool-a", writes: lines{proxied, "create dev-pool-a"},
	},
	{
		name: "a first pool in closed subnets starts without kubectl", given: steps{workloads(0), proxy, stacks("pool-a"), closed("pool-a"), without("kubectl")},
		writes: lines{"create dev-pool-a"}, stderr: lines{noKubectl, lacksProxy + "kubectl is not on the PATH. *"},
	},
	{
		name: "and while the API is out of reach", given: steps{workloads(6, awsNode), proxy, stacks("pool-a"), closed("pool-a")},
		writes: lines{"create dev-pool-a"}, stderr: lines{noAPI, lacksProxy + "kubectl has failed. *"},
	},
	{
		name: "a pool with a way out starts without the proxy", given: steps{workloads(0), proxy, stacks("pool-a"), without("kubectl")},
		writes: lines{"create dev-pool-a"}, stderr: lines{noKubectl},
	},
	{
		name:   "a cluster whose nodes have done without the proxy goes on",
		given:  steps{workloads(6, awsNode), proxy, running("pool-a"), edited("pool-a"), stacks("pool-b"), closed("pool-a", "pool-b")},
		writes: lines{"update dev-pool-a", "create dev-pool-b"}, stderr: lines{noAPI},
	},
	refusal("variables that were set are not left stale", "", "cannot set the proxy's variables of "+awsNode+", as kubectl has failed. *",
		workloads(6, awsNode), proxy, wasProxied, running("pool-a"), edited("pool-a")),
	{
		name:   "KAC_PROXY_OPTIONAL lifts that stop",
		given:  steps{workloads(0), proxy, wasProxied, stacks("pool-a"), without("kubectl"), environment("KAC_PROXY_OPTIONAL=yes")},
		writes: lines{"create dev-pool-a"}, stderr: lines{noKubectl},
	},
	{
		name:   "a proxy that leaves is cleared before the stack forgets it",
		given:  steps{workloads(0, awsNode), wasProxied, output("control-plane", "ProxiedWorkloads", awsNode), edited("control-plane")},
		writes: lines{setEnv + awsNode + " HTTP_PROXY- HTTPS_PROXY- NO_PROXY-", "update dev-control-plane"},
	},
	refusal("a proxy that cannot be cleared is not forgotten", "", "cannot set the proxy's variables of *",
		workloads(0), wasProxied, output("control-plane", "ProxiedWorkloads", awsNode), edited("control-plane"), without("kubectl")),
	{
		name:   "an API that is out of reach is waited for once",
		given:  steps{workloads(6, awsNode), proxy, output("control-plane", "ProxiedWorkloads", "daemonset/kube-proxy")},
		stderr: lines{"warning: kubectl has failed, * daemonset/kube-proxy *", noAPI}, then: steps{called("kubectl *", 6)},
	},
	{
		name:   "only the workloads that leave are cleared",
		given:  steps{workloads(0, awsNode, "daemonset/kube-proxy"), proxy, wasProxied, output("control-plane", "ProxiedWorkloads", awsNode+" daemonset/kube-proxy")},
		writes: lines{setEnv + "daemonset/kube-proxy HTTP_PROXY- HTTPS_PROXY- NO_PROXY-", proxied},
	},
}
