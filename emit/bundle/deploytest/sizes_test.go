//go:build unix

package deploytest

import (
	"fmt"

	"github.com/kac-project/kac/internal/manifest"
)

func sizedTemplate(least, most int) string {
	return fmt.Sprintf(`{"Resources": {"Nodegroup": {"Min": %d, "Max": %d}}}`, least, most)
}

// scaled adds a managed pool that was deployed with 2 to 8 nodes and that an autoscaler has taken to 6. The bundle gives it these limits.
func scaled(least, most int) step {
	return func(w *world) {
		managed(oldRelease, "")(w)
		was("pool-a", sizedTemplate(2, 8))(w)
		becomes("pool-a", sizedTemplate(least, most))(w)
		w.desiredSize = 6
		w.entry("pool-a").DesiredSize = &manifest.DesiredSize{Min: least, Max: most, Parameter: "Size", ResetBy: []string{"Resources.Nodegroup.Min", "Resources.Nodegroup.Max"}}
	}
}

func sizeSent(want string) steps {
	return steps{sent("pool-a", `[.Parameters[]? | "\(.ParameterKey)=\(.ParameterValue)"] | join(" ")`, want)}
}

func sizeWas(size string) step {
	return func(w *world) { w.stacks["dev-pool-a"].request.Parameters = []parameter{{"Size", size}} }
}

var (
	poolUpdate = lines{"update dev-pool-a"}
	otherEdit  = becomes("pool-a", `{"Resources": {"Nodegroup": {"Min": 2, "Max": 8}, "LaunchTemplate": {}}}`)
)

var sizeRows = []row{
	{name: "a greater max keeps the size", given: steps{scaled(2, 20), sizeWas("3")}, writes: poolUpdate, then: sizeSent("Size=6")},
	{name: "a min above the size raises it", given: steps{scaled(7, 8)}, writes: poolUpdate, then: sizeSent("Size=7")},
	{name: "a max below the size lowers it", given: steps{scaled(2, 4)}, writes: poolUpdate, then: sizeSent("Size=4")},
	{name: "another edit changes no size", given: steps{scaled(2, 8), sizeWas("3"), otherEdit}, writes: poolUpdate, then: sizeSent("Size=3")},
	{name: "nor does a stack's first size parameter", given: steps{scaled(2, 8), otherEdit}, writes: poolUpdate, then: sizeSent("")},
	{name: "a scaled group is no change", given: steps{scaled(2, 8), sizeWas("3")}, stdout: "dev-pool-a: no changes", then: steps{called("aws eks *", 0)}},
	{name: "a new group starts at its least", given: steps{scaled(2, 20), deployed("pool-a", gone)}, writes: lines{"create dev-pool-a"}, then: sizeSent("")},
	{name: "a plan names the size", given: steps{scaled(2, 20)}, args: "plan", status: 3, writes: planned("pool-a"), stdout: "desired size will be 6"},
	{
		name: "a deployer that may not read the size goes on", given: steps{scaled(2, 20), denied("aws eks *")}, writes: poolUpdate, then: sizeSent(""),
		stderr: lines{"warning: dev-pool-a: its node group goes to its least size, *" + denial},
	},
}
