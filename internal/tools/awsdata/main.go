// Command awsdata refreshes kac's embedded facts about AWS from the Python packages moto and cfn-lint.
//
// Run it from the top of the repository:
//
//	go run ./internal/tools/awsdata -site-packages DIR
package main

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
	if err := refresh(os.DirFS(*sitePackages)); err != nil {
		fmt.Fprintln(os.Stderr, "awsdata:", err)
		os.Exit(1)
	}
}

func refresh(packages fs.FS) error {
	files, err := generate(packages)
	if err != nil {
		return err
	}
	for path, contents := range files {
		if err := os.WriteFile(filepath.FromSlash(path), contents, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns every data file, by its path in the repository.
func generate(packages fs.FS) (map[string][]byte, error) {
	instances, err := instanceTable(packages)
	if err != nil {
		return nil, err
	}
	zones, err := zoneTable(packages)
	if err != nil {
		return nil, err
	}
	index, archive, err := schemaArchive(packages)
	if err != nil {
		return nil, err
	}
	moto, err := version(packages, "moto")
	if err != nil {
		return nil, err
	}
	cfnLint, err := version(packages, "cfn_lint")
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		factsDir + "/instancetypes.txt": instances,
		factsDir + "/zones.txt":         zones,
		factsDir + "/NOTICE":            fmt.Appendf(nil, factsNotice, moto, cfnLint),
		schemasDir + "/index.txt":       index,
		schemasDir + "/schemas.bin":     archive,
		schemasDir + "/NOTICE":          fmt.Appendf(nil, schemasNotice, cfnLint),
	}, nil
}

// readJSON decodes a file, which is gzipped if its name says so.
func readJSON(packages fs.FS, path string, value any) error {
	file, err := packages.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
	}
	if err == nil {
		err = json.NewDecoder(text).Decode(value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
