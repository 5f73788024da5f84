package emit

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/kac-project/kac/compiler"
	"github.com/kac-project/kac/emit/cloudformation"
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema"
)

// BenchmarkResourceSchemas validates every resource of a cluster. Types load once in a process,
// so what a compile pays is the figure for one size with -benchtime 1x.
func BenchmarkResourceSchemas(b *testing.B) {
	for _, pools := range []int{3, 300} {
		b.Run(fmt.Sprintf("pools=%d", pools), func(b *testing.B) {
			stacks := stacksWithPools(b, pools)
			for b.Loop() {
				for _, stack := range stacks {
					for id, resource := range stack.Template.Resources {
						resourceType, _ := cfnschema.Lookup(resource.Type)
						if faults := resourceType.Validate(resource.Properties); faults != nil {
							b.Fatalf("%s: %v", id, faults)
						}
					}
				}
			}
		})
	}
}

func stacksWithPools(b *testing.B, pools int) []*cfn.Stack {
	input := `name: "demo", region: "us-west-2", kubernetes: version: "1.36.8", network: zones: ["us-west-2a", "us-west-2b", "us-west-2c"]`
	for i := range pools {
		input += fmt.Sprintf("\n"+`nodePools: p%d: {min: 0, max: 1, spot: %t, labels: n: "%[1]d"}`, i, i%2 == 0)
	}
	path := filepath.Join(b.TempDir(), "cluster.cue")
	if err := os.WriteFile(path, []byte(input), 0o644); err != nil {
		b.Fatal(err)
	}
	source, faults := schema.Load(schema.Input{Paths: []string{path}})
	if faults.HasErrors() {
		b.Fatal(faults)
	}
	cluster, faults := source.Cluster("")
	if faults.HasErrors() {
		b.Fatal(faults)
	}
	p, faults := compiler.Compile(cluster)
	if faults.HasErrors() {
		b.Fatal(faults)
	}
	r := &rendering{plan: p, files: map[string][]byte{}, configs: map[*plan.Config]plan.StubAsset{}}
	stacks, _ := cloudformation.Stacks(p, r.userData())
	return stacks
}
