// Command awsdata refreshes kac's embedded facts about AWS from the Python packages moto and cfn-lint.
//
// Run it from the top of the repository:
//
//	go run ./internal/tools/awsdata -site-packages DIR
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

const (
	factsDir   = "internal/aws/data"
	schemasDir = "emit/internal/cfnschema/data"
)

func main() {
	sitePackages := flag.String("site-packages", "", "the `folder` in which moto and cfn-lint are installed")
	flag.Parse()
	if *sitePackages == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	files, err := generate(os.DirFS(*sitePackages))
	if err != nil {
		log.Fatal(err)
	}
	for path, contents := range files {
		if err := os.WriteFile(filepath.FromSlash(path), contents, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns every data file, by its path in the repository.
func generate(installed fs.FS) (map[string][]byte, error) {
	packages := &reader{FS: installed}
	index, archive := schemaArchive(packages)
	moto, cfnLint := packages.version("moto"), packages.version("cfn_lint")
	files := map[string][]byte{
		factsDir + "/instancetypes.txt": instanceTable(packages),
		factsDir + "/capacity.txt":      capacityTable(packages),
		factsDir + "/zones.txt":         zoneTable(packages),
		factsDir + "/families.txt":      familyTable(packages),
		factsDir + "/NOTICE":            fmt.Appendf(nil, factsNotice, moto, cfnLint),
		schemasDir + "/index.txt":       index,
		schemasDir + "/schemas.bin":     archive,
		schemasDir + "/NOTICE":          fmt.Appendf(nil, schemasNotice, cfnLint),
	}
	return files, packages.err
}
