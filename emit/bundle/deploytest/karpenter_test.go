//go:build unix

package deploytest

const (
	withKarpenter = `{"Resources": {"KarpenterQueue": {"Type": "AWS::SQS::Queue"}}, "Outputs": {"KarpenterInstanceProfile": {}}}`
	retire        = "kubectl delete --ignore-not-found --timeout 20m NodePool.karpenter.sh/a NodeClaim.karpenter.sh/a-1 EC2NodeClass.karpenter.k8s.aws/default"
	findMachines  = "aws ec2 describe-instances --filters Name=tag:eks:eks-cluster-name,Values=dev Name=tag-key,Values=karpenter.sh/nodepool *"

	stranded    = "Karpenter's machines would be left running. * aws ec2 terminate-instances --region us-west-2 --instance-ids i-1 i-2"
	leftRunning = "warning: Karpenter's machines run on, and cost money until you end them: i-1 i-2"
	notRetired  = "warning: kubectl has not deleted Karpenter's NodePools *"
)

// The class "theirs" has another profile, and its NodePool the name of kac's class.
const karpenterObjects = `{"items": [
	{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "a"}, "spec": {"template": {"spec": {"nodeClassRef": {"name": "default"}}}}},
	{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "default"}, "spec": {"template": {"spec": {"nodeClassRef": {"name": "theirs"}}}}},
	{"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": "a-1"}, "spec": {"nodeClassRef": {"name": "default"}}},
	{"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": "b-1"}, "spec": {"nodeClassRef": {"name": "theirs"}}},
	{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"}, "spec": {"instanceProfile": "ours"}},
	{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "theirs"}, "spec": {"role": "theirs"}}]}`

var (
	noMachines  = reply(fields{"Reservations": []any{}})
	twoMachines = reply(fields{"Reservations": []any{fields{"Instances": []any{fields{"InstanceId": "i-1"}, fields{"InstanceId": "i-2"}}}}})
)

// karpenter runs it in a cluster whose bundle has it no more. EC2 gives each answer in turn, and then the last.
func karpenter(machines ...answer) step {
	return func(w *world) {
		eks(noAddons)(w)
		was("control-plane", withKarpenter)(w)
		answers("kubectl get * customresourcedefinition/nodepools.karpenter.sh", always, answer{out: "found\n"})(w)
		output("control-plane", "KarpenterInstanceProfile", "ours")(w)
		answers("kubectl get nodepools.*", always, answer{out: karpenterObjects})(w)
		for _, a := range machines {
			answers(findMachines, 1, a)(w)
		}
		answers(findMachines, always, machines[len(machines)-1])(w)
	}
}

var karpenterRows = []row{
	{name: "Karpenter's machines go before its role", given: steps{karpenter(noMachines)}, writes: lines{retire, "update dev-control-plane"}},
	{
		name: "a Karpenter that stays is left alone", given: steps{karpenter(twoMachines), becomes("control-plane", withKarpenter)},
		then: steps{called("kubectl *", 0), called(findMachines, 0)},
	},
	{
		name: "--stack elsewhere leaves Karpenter alone", given: steps{karpenter(twoMachines), stacks("pool-a")}, args: "--stack dev-pool-a",
		writes: lines{"create dev-pool-a"},
	},
	{name: "Karpenter stays while it has machines", given: steps{karpenter(twoMachines)}, status: 1, writes: lines{retire}, stderr: lines{"error: " + stranded}},
	refusal("Karpenter stays without kubectl", "", "no stack was changed, as Karpenter's NodePools *", karpenter(noMachines), without("kubectl")),
	refusal("Karpenter stays while the API is out of reach", "", "no stack was changed, *", answers("kubectl get *", always, answer{status: 1}), karpenter(noMachines)),
	refusal("Karpenter stays while its nodes do not drain", "", "no stack was changed, *", karpenter(noMachines), answers(retire, always, answer{status: 1})),
	{
		name: "a Karpenter that was never installed has nothing to delete", given: steps{answers("kubectl get *", always, answer{}), karpenter(noMachines)},
		writes: lines{"update dev-control-plane"},
	},
	{
		name: "a second run finds nothing left to delete", given: steps{answers("kubectl get nodepools.*", always, answer{out: `{"items": []}`}), karpenter(noMachines)},
		writes: lines{"update dev-control-plane"},
	},
	{
		name: "Karpenter stays if EC2 does not answer", given: steps{denied(findMachines), karpenter(noMachines)},
		status: 1, writes: lines{retire}, stderr: lines{denial, "error: cannot ask EC2 for Karpenter's machines"},
	},
	{
		name: "KAC_LEAVE_KARPENTER names what it leaves", given: steps{karpenter(twoMachines), environment("KAC_LEAVE_KARPENTER=yes")},
		writes: lines{retire, "update dev-control-plane"}, stderr: lines{leftRunning},
	},
	{
		name: "destroy ends Karpenter's machines while it has nodes to run on", given: steps{karpenter(noMachines), running("pool-a")}, args: "destroy", input: "dev\n",
		writes: lines{retire, "delete dev-pool-a", "delete dev-control-plane"}, stdout: "Karpenter's NodePools are deleted too",
	},
	{
		name: "destroy stops while Karpenter has machines", given: steps{karpenter(twoMachines), running("pool-a"), without("kubectl")}, args: "destroy --yes",
		status: 1, stderr: lines{notRetired, "error: " + stranded},
	},
	{
		name: "destroy finds the machines that Karpenter starts meanwhile", given: steps{karpenter(noMachines, twoMachines), running("pool-a"), without("kubectl")},
		args: "destroy --yes", status: 1, writes: lines{"delete dev-pool-a"}, stderr: lines{notRetired, "error: " + stranded},
	},
}

const noDevices = "warning: the device plugins are not installed. *"

const ownNVIDIAPlugin = "own nvidia-device-plugin remove DaemonSet.apps kube-system kac-nvidia-device-plugin\nready\nmanifest nvidia-device-plugin kac\n"

// daemons gives the cluster DaemonSets, each as a name and an image.
func daemons(all ...[2]string) step {
	items := []any{}
	for _, d := range all {
		pod := fields{"spec": fields{"containers": []any{fields{"image": d[1]}}}}
		items = append(items, fields{"metadata": fields{"name": d[0], "namespace": "gpu"}, "spec": fields{"template": pod}})
	}
	return answers("kubectl get daemonsets *", always, reply(fields{"items": items}))
}

// countsDevicePlugins makes the applier tell how many lines of its list are a device plugin's, and how many another add-on's.
func countsDevicePlugins(w *world) {
	w.bundle["addons/apply.sh"] = `kubectl apply "$(grep -c device-plugin "${0%/*}/list") $(grep -c ' a' "${0%/*}/list")"`
}

var (
	theirPlugin = [2]string{"theirs", "mirror.invalid/nvidia/k8s-device-plugin:v1"}
	applies     = lines{putResult, "kubectl apply ", putResult}
)

var devicePluginRows = []row{
	{
		name: "no second device plugin is installed", given: steps{eks(ownNVIDIAPlugin + oneAddon), daemons(theirPlugin), countsDevicePlugins}, writes: lines{putResult, "kubectl apply 0 3", putResult},
		stderr: lines{"warning: the device plugin gpu/theirs runs already, * addons: nvidiaDevicePlugin: enabled: false"},
	},
	{name: "a device plugin alone needs no kubectl", given: steps{eks(ownNVIDIAPlugin), without("kubectl")}, stderr: lines{noDevices + "not on the PATH"}},
	{name: "a device plugin alone needs no way to the API", given: steps{eks(ownNVIDIAPlugin), answers("kubectl get *", always, failure(1, "timed out"))}, stderr: lines{noDevices + "timed out"}},
	{name: "a device plugin alone waits for the API", given: steps{eks(ownNVIDIAPlugin), answers("kubectl get *", 4, answer{status: 1}), daemons()}, writes: applies},
	refusal("a device plugin that kac has applied needs kubectl", "", "kubectl is not on the PATH", eks(ownNVIDIAPlugin), reports(applied), edited("control-plane"), without("kubectl")),
	refusal("an add-on beside a device plugin needs kubectl", "", "kubectl is not on the PATH", eks(ownNVIDIAPlugin+oneAddon), edited("control-plane"), without("kubectl")),
	{name: "another device's plugin is no obstacle", given: steps{eks(ownNVIDIAPlugin), daemons([2]string{"neuron-device-plugin", "a"})}, writes: applies},
	{name: "a device plugin of kac's that runs is kept up", given: steps{eks(ownNVIDIAPlugin), daemons(theirPlugin, [2]string{"kac-nvidia-device-plugin", "a"})}, writes: applies},
	{
		name:   "the look for another device plugin waits for the API",
		given:  steps{eks(ownNVIDIAPlugin + oneAddon), answers("kubectl get *", 2, answer{status: 1}), daemons()},
		writes: applies, then: steps{called("kubectl get *", 3)},
	},
}
