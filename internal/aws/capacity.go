package aws

import (
	_ "embed"
	"strconv"

	"github.com/kac-project/kac/internal/aws/table"
)

//go:embed data/capacity.txt
var capacityTable table.Table

// Capacity says how an instance type can be wired, placed and reserved.
type Capacity struct {
	// EFAs is the number of network cards that take an Elastic Fabric Adapter, from the card FirstEFACard on.
	EFAs, FirstEFACard int
	Clusters           bool // it goes in a cluster placement group
	Blocks             bool // it is sold in Capacity Blocks
}

// CapacityOf looks up a type such as "p5.48xlarge".
func CapacityOf(name string) (Capacity, bool) {
	row := capacityTable.Row(name)
	if row == nil {
		return Capacity{Clusters: true}, instanceTable.Row(name) != nil
	}
	cards, _ := strconv.Atoi(row[0]) // the table is generated
	efas, _ := strconv.Atoi(row[1])
	c := Capacity{EFAs: efas, Clusters: row[2] == "cluster", Blocks: row[3] == "capacity-block"}
	if efas > 0 && efas < cards {
		c.FirstEFACard = 1 // It is the primary card that takes none: aws/aws-parallelcluster, issue 7143.
	}
	return c, true
}
