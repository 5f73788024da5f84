package eksctl

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// mostSelected is what a managed node group takes.
const mostSelected = 20

// selectInstanceTypes answers an instanceSelector from kac's table, as eksctl did from EC2's.
func selectInstanceTypes(pool *draft.Value, n *source.Node) {
	cpus, gpus, memory := n.Get("vCPUs").Int(0), n.Get("gpus").Int(0), memoryMiB(n.Get("memory"))
	architecture := source.Choice(n.Get("cpuArchitecture"), "amd64", map[string]string{"x86_64": "amd64", "amd64": "amd64", "arm64": "arm64"})
	// Unless the file says otherwise: the general families that most regions have.
	usual := `^(t[34]|[cmr][5-7])[aig]?\.`
	if gpus > 0 {
		usual = `^(g4dn|g5g?|g6|p\d\w*)\.`
	}
	allow, deny := pattern(n.Get("allow"), usual), pattern(n.Get("deny"), "^$")
	n.Get("neuron_devices").DropIfOn("kac's table does not count Neuron devices; name the instance types")

	var names []string
	for _, name := range aws.InstanceTypeNames() {
		t, _ := aws.InstanceTypeOf(name)
		if len(names) < mostSelected && t.Architecture == architecture && t.GPUs == gpus && (cpus == 0 || t.VCPUs == cpus) &&
			(memory == 0 || t.MemoryMiB == memory) && allow.MatchString(name) && !deny.MatchString(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		pool.At("instanceType").Missing(n, "an instance type: none in kac's table fits the selector", defaultInstanceType)
		return
	}
	draft.SetAll(pool.At("instanceTypes"), names, n)
	n.Warnf("the selector becomes %s; remove any that the region lacks", strings.Join(names, ", "))
}

func pattern(n *source.Node, otherwise string) *regexp.Regexp {
	compiled, err := regexp.Compile(n.Verbatim())
	if err != nil {
		n.Errorf("%v", err)
	}
	if err != nil || !n.Given() {
		return regexp.MustCompile(otherwise)
	}
	return compiled
}

// memoryMiB reads a size such as "4", "4GiB" or "512 MiB".
func memoryMiB(n *source.Node) int {
	text := strings.ToLower(n.Literal())
	number := strings.TrimRight(text, " gmib")
	amount, err := strconv.ParseFloat(number, 64)
	if err != nil && text != "" {
		n.Errorf("%q is not a size such as 4GiB", n.Literal())
	}
	if strings.Contains(text[len(number):], "m") {
		return int(amount)
	}
	return int(amount * 1024)
}
