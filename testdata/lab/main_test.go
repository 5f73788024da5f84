// Package lab boots what kac compiles, and then mistreats it. docs/testing.md says what that proves.
package lab

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kac-project/kac/testdata/lab/internal/sandbox"
	"github.com/kac-project/kac/testdata/lab/internal/shell"
	"github.com/kac-project/kac/testdata/lab/internal/supply"
)

var hold = flag.Duration("hold", 0, "keep the machines running for this long after a failure")

// setup is what the process outside the sandbox hands to the one inside.
type setup struct {
	supply.Supplies
	Kac, Standin string // programs
	Logs         string // a folder
}

const setupVariable = "KAC_LAB_SETUP"

// TestMain runs twice: first with the network, to prepare, and then in the sandbox, to test.
func TestMain(m *testing.M) {
	log.SetFlags(log.Ltime)
	if sandbox.Inside() {
		os.Exit(m.Run())
	}
	code, err := prepareAndRun()
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func prepareAndRun() (int, error) {
	release, err := sandbox.Reserve()
	if err != nil {
		return 0, err
	}
	defer release()
	home, err := os.UserCacheDir()
	if err != nil {
		return 0, err
	}
	cache := filepath.Join(home, "kac", "lab")
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return 0, err
	}

	s := setup{Kac: cache + "/kac", Standin: cache + "/standin", Logs: cache + "/logs"}
	if s.Supplies, err = supply.Gather(cache); err != nil {
		return 0, err
	}
	text, err := json.Marshal(s)
	err = errors.Join(err, os.RemoveAll(s.Logs), os.Mkdir(s.Logs, 0o700), build("../..", "./cmd/kac", s.Kac), build(".", "./internal/supply/standin", s.Standin))
	if err != nil {
		return 0, err
	}
	return sandbox.Run(fmt.Sprintf("%s=%s", setupVariable, text))
}

func build(module, source, program string) error {
	cmd := exec.Command("go", "build", "-o", program, source)
	cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0")
	return shell.Run(cmd)
}
