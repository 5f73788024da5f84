//go:build unix

// Package deploytest tests each decision of deploy.sh, unedited, as a row of a table.
//
// A row starts from the cluster dev, with the bucket ours and no stacks, in an empty account. Its steps
// change that world, and then the script runs with only a few file tools on its PATH. The AWS CLI, jq and
// every other command are Go functions. Unlike the scripted answers of package shelltest, they share a state.
package deploytest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/shelltest"
)

const suffix = " of the Kubernetes cluster dev, written by kac"

var script = string(bundle.New(manifest.Manifest{}, map[string][]byte{}).Files["deploy.sh"])

// row is one run of the script. In its patterns, * stands for any text.
type row struct {
	name  string
	given steps
	args  string // split at spaces
	input string

	status int
	// writes match all changes to the account and the cluster, in order.
	writes lines
	// stdout is found in standard output. stderr matches all lines of standard error, so no warning goes unseen.
	stdout string
	stderr lines
	then   steps
}

type (
	lines []string
	// step prepares the world before the run, or checks it afterwards.
	step  func(*world)
	steps []step
)

type world struct {
	account
	dir      string
	manifest manifest.Manifest
	bundle   map[string]string // the files that the manifest lists
	// files are written to the user's folder after the bundle, so they can damage it.
	files    shelltest.Files
	commands map[string]func(call) answer
	// rules answer in place of the commands.
	rules  []*rule
	env    []string
	calls  []string // of all stand-ins but jq
	result answer
	faults []string
}

type rule struct {
	pattern string
	// answer returns false to leave the call to the command.
	answer func() (answer, bool)
}

func newWorld(dir string) *world {
	w := &world{
		account: account{
			stacks: map[string]*stack{}, objects: map[string]object{}, ssm: map[string]string{}, imageDays: map[string]int{},
			outputs: map[string]map[string]string{}, courses: map[string][]string{}, lag: map[string]int{},
		},
		manifest: manifest.Manifest{
			Cluster: "dev", Region: region, DNSSuffix: "amazonaws.com", FormatVersion: manifest.FormatVersion,
			Bucket: manifest.Value{Value: "ours"}, StackDescriptionSuffix: suffix,
			Stacks: []manifest.Stack{}, Assets: []manifest.Object{}, Credentials: []manifest.Object{},
		},
		dir: dir, bundle: map[string]string{}, files: shelltest.Files{},
	}
	w.commands = map[string]func(call) answer{
		"aws": w.aws, "jq": jq, "sha256sum": checkHashes, "openssl": checkExpiry,
		"sleep": func(call) answer { w.pass(); return answer{} },
	}
	return w
}

func (w *world) fault(format string, args ...any) {
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

func (w *world) serve(c call) answer {
	if c.args[0] != "jq" {
		text := strings.Replace(c.String(), " --region "+region+" --output json", "", 1)
		w.calls = append(w.calls, text)
		for _, r := range w.rules {
			if shelltest.Match(r.pattern, text) {
				if a, answered := r.answer(); answered {
					return a
				}
			}
		}
	}
	return w.commands[c.args[0]](c)
}

// runner runs rows against one text of the script.
type runner struct {
	script string
	path   string // the folder of real programs
	realJQ bool
}

func newRunner(t *testing.T, realJQ bool) runner {
	r := runner{script: script, path: t.TempDir(), realJQ: realJQ}
	tools := []string{"cat", "cp", "dirname", "grep", "mkdir", "mktemp", "rm", "tr", "wc"}
	if realJQ {
		// It has a folder of its own, so that a row can take it off the PATH.
		must(t, os.Mkdir(filepath.Join(r.path, "judge"), 0o700))
		tools = append(tools, "judge/jq")
	}
	for _, tool := range tools {
		path, err := exec.LookPath(filepath.Base(tool))
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(r.path, tool)))
	}
	return r
}

func (r runner) run(t *testing.T, c row) *world {
	// The space tests the script's quoting.
	w := newWorld(filepath.Join(t.TempDir(), "my cluster"))
	for _, prepare := range c.given {
		prepare(w)
	}
	out := filepath.Join("out", w.manifest.FleetKey)
	w.bundle["deploy.sh"], w.manifest.Files = r.script, map[string]string{}
	files := shelltest.Files{"prelude": prelude, "tmp/": ""}
	for name, contents := range w.bundle {
		files[out+"/"+name], w.manifest.Files[name] = contents, digest(contents)
	}
	files[out+"/manifest.json"] = asJSON(w.manifest)
	for name := range w.commands {
		if name != "jq" || !r.realJQ {
			files["prelude"] += fmt.Sprintf("%s() { stand_in %[1]s \"$@\"; }\n", name)
		}
	}
	path := r.path
	if w.commands["jq"] != nil {
		path += ":" + filepath.Join(r.path, "judge")
	}
	maps.Copy(files, w.files)
	for name, contents := range files {
		if contents != shelltest.Absent {
			must(t, writeFile(w.dir+"/"+name, contents))
		}
	}

	// BASH_ENV is relative, because bash would expand a dollar sign that the folder takes from the test's name.
	env := []string{"PATH=" + path, "TMPDIR=" + w.dir + "/tmp", "BASH_ENV=./prelude"}
	w.result = runServed(t, w.dir, append(env, w.env...), append([]string{out + "/deploy.sh"}, strings.Fields(c.args)...), c.input, w.serve)
	w.judge(c)
	return w
}

func (w *world) judge(c row) {
	if w.result.status != c.status {
		w.fault("the status is %d, want %d", w.result.status, c.status)
	}
	if !slices.EqualFunc(c.writes, w.writes, shelltest.Match) {
		w.fault("the writes are %q, want %q", w.writes, c.writes)
	}
	if !shelltest.Match("*"+c.stdout+"*", w.result.out) {
		w.fault("standard output lacks %q", c.stdout)
	}
	if !slices.EqualFunc(c.stderr, strings.FieldsFunc(w.result.err, func(r rune) bool { return r == '\n' }), shelltest.Match) {
		w.fault("standard error is not %q", c.stderr)
	}
	if left, _ := os.ReadDir(w.dir + "/tmp"); len(left) > 0 {
		w.fault("the temporary folder, which can hold keys, is left behind")
	}
	for _, check := range c.then {
		check(w)
	}
}

func (r runner) test(t *testing.T) {
	var rows []row
	for _, table := range tables {
		rows = append(rows, table.rows...)
	}
	for _, c := range rows {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if w := r.run(t, c); len(w.faults) > 0 {
				t.Errorf("%s\n--- calls\n%s\n--- stdout\n%s--- stderr\n%s", strings.Join(w.faults, "\n"), strings.Join(w.calls, "\n"), w.result.out, w.result.err)
			}
		})
	}
}

// tables go by the first line of the section of the script that they mainly test.
var tables = []struct {
	section string
	rows    []row
}{
	{"# --- Arguments", startRows},
	{"# --- Calls", callRows},
	{"# --- Reading stacks", slices.Concat(stackRows, oneStackRows)},
	{"# --- Operations", slices.Concat(operationRows, protectionRows)},
	{"# --- Rollout", rolloutRows},
	{"# --- Guards", slices.Concat(guardRows, etcdRows)},
	{"# --- An existing EKS cluster", existingRows},
	{"# --- Stacks without facts", recoveryRows},
	{"# --- Removed stacks", pruneRows},
	{"# --- Managed node groups", slices.Concat(nodeGroupRows, sizeRows)},
	{"# --- Plan", planRows},
	{"# --- Drift", driftRows},
	{"# --- Destroy", destroyRows},
	{"# --- Images", slices.Concat(imageRows, pinRows)},
	{"# --- S3", uploadRows},
	{"# --- Credentials", slices.Concat(credentialRows, issuerRows)},
	{"# --- Rotations", historyRows},
	{"# --- Add-ons", addonRows},
	{"# --- The proxy of EKS's own pods", proxyRows},
	{"# --- Karpenter's machines", karpenterRows},
	{"# --- Device plugins", devicePluginRows},
	{"# --- Deploy", outputRows},
}

func TestDeployScript(t *testing.T) { newRunner(t, false).test(t) }

// The parts share one set of names, and bash would silently take the later of two functions.
func TestNoFunctionIsDefinedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range regexp.MustCompile(`(?m)^\w+\(\)`).FindAllString(script, -1) {
		if seen[name] {
			t.Errorf("%s is defined twice", name)
		}
		seen[name] = true
	}
}

// writeFile makes only a folder if the path ends in a slash.
func writeFile(path, contents string) error {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o700); err != nil || name == "" {
		return err
	}
	return os.WriteFile(path, []byte(contents), 0o600)
}

func (c call) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.dir, name)
}

func (c call) read(name string) string { return argument("file://" + c.path(name)) }

func digest(contents string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(contents))) }

// checkHashes is `sha256sum` or `shasum -a 256`, with or without -c. A machine may have either.
func checkHashes(c call) (result answer) {
	if c.args[0] == "shasum" && c.after("-a") != "256" {
		return failure(1, "shasum: the hashes are not SHA-1")
	}
	if c.after("-c") == "" {
		for _, name := range c.args[1:] {
			result.out += digest(c.read(name)) + "  " + name + "\n"
		}
		return result
	}
	for line := range strings.Lines(c.read(c.after("-c"))) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		verdict := "OK"
		if digest(c.read(name)) != hash {
			verdict, result.status = "FAILED", 1
		}
		result.out += name + ": " + verdict + "\n"
	}
	return result
}

// checkExpiry is `openssl x509 -checkend`. A test's certificate lasts a year, unless it says "N days left".
func checkExpiry(c call) answer {
	contents, days := c.read(c.after("-in")), 365
	_, _ = fmt.Sscanf(contents, "%d days left", &days)
	seconds, err := strconv.Atoi(c.after("-checkend"))
	if err != nil || days*86400 < seconds || !strings.HasSuffix(c.after("-in"), ".crt") {
		return answer{status: 1}
	}
	return answer{}
}
