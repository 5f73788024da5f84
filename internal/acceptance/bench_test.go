package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

// BenchmarkCompile is for profiling: every stage but writing, in a warm process. `make bench` measures whole processes.
func BenchmarkCompile(b *testing.B) {
	for _, os := range []string{"flatcar", "ubuntu"} {
		for _, pools := range []int{3, 30, 300} {
			var input strings.Builder
			fmt.Fprintf(&input, `name: "bench", region: "us-east-1", kubernetes: version: "1.36.8", machines: os: %q
				network: {zones: ["us-east-1a", "us-east-1b", "us-east-1c"], podCIDR: "100.64.0.0/10"}`, os)
			for i := range pools {
				fmt.Fprintf(&input, "\nnodePools: p%d: {min: 1, max: 10, labels: pool: \"p%[1]d\"}", i)
			}
			file := clustertest.Save(b, "cluster.cue", []byte(input.String()))
			b.Run(fmt.Sprintf("%s/%d", os, pools), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if bundle, faults := clustertest.CompilePaths(file); bundle == nil {
						b.Fatal(faults)
					}
				}
			})
		}
	}
}
