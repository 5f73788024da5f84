package acceptance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
)

// Text that means something to a shell, systemd, CloudFormation, a URL, YAML, TOML or Go's formats.
var (
	awkwardWords = []string{"$(id)", "$$", "`id`", "%41", "%s", "%", "&", "#", ";", "*", "<a>", "?", "+", "=", ",", ":", "é", "日本語", "שלום", "😀"}
	awkwardMarks = []string{`"`, "'", `\`, `\n`, `"""`, "'''", "${X}", "${!X}", "{{.A}}", " ", ": ", " #", "- ", "\t", "\u00a0", "\u2028", "\u0085", "\ufeff", "\x7f", "\x1b"}
	awkwardLines = []string{"\n", "\r\n", "\r", "\n\n", "\n  ", "\n\t", " \n", "\n---\n", "\nEND\n", "\n--kac-part\n", "\x00"}
	lookAlikes   = []string{"yes", "0644", "~", "no", "on", "y", "null", "true", "1e3", "0x1f", "1_000", "12:30", "2030-01-01", ".inf", "=", "<<", "-", "[]", "{}", "!a", "&a", "|"}
)

// notProse matches the fields that hold a document in another language, a file's name, or only numbers and flags.
var notProse = regexp.MustCompile(`\.(butane|yaml\.contents|source|CreationPolicy|UpdatePolicy)$`)

// textSite is one of the two words in an input that sets a field.
type textSite struct {
	leaf
	mode  string
	input string // JSON
	word  string
}

// textSites covers each format with one mode, and fails if a field that takes any text has no word in its sample.
func textSites(t *testing.T) (sites []textSite) {
	for _, l := range allLeaves(t) {
		if l.sample().Inert != "" {
			continue
		}
		value := asJSON(l.values(false)[0])
		if isFreeText(l.shape) && !strings.Contains(value, textWord) && !notProse.MatchString(l.name) {
			t.Errorf("%s takes any text, so its sample needs the word %s", l.name, textWord)
		}
		for _, m := range allModes() {
			if !m.first && (!l.ofMachines() || !slices.Contains([]string{"self-managed-flatcar", "eks-self-managed-bottlerocket"}, m.name)) {
				continue
			}
			input := asJSON(l.input(m.clusterFor(l.at), l.values(m.onEKS())[0], true))
			if strings.Contains(value, textWord) {
				sites = append(sites, textSite{l, m.name, input, textWord})
			}
			// A key on the way to several fields is tried with one of them.
			if strings.Contains(value, keyWord) && !strings.Contains(l.at.String(), keyWord) || slices.Contains([]string{"mode", "port"}, l.at[len(l.at)-1]) && strings.Contains(input, keyWord) {
				sites = append(sites, textSite{l, m.name, input, keyWord})
			}
		}
	}
	return sites
}

// places returns the strings of the bundle that hold the site's word. There are none if the mode refuses the field.
func (s textSite) places(t *testing.T, folder inputFolder) map[string][]string {
	b, _ := clustertest.CompilePaths(folder.save("*.json", s.input))
	if b == nil {
		return nil
	}
	places := map[string][]string{}
	for at, texts := range readBack(t, b) {
		for _, text := range texts {
			if strings.Contains(text, s.word) {
				places[at] = append(places[at], text)
			}
		}
	}
	if len(places) == 0 {
		t.Errorf("%s in %s: %s is nowhere in the bundle", s.name, s.mode, s.word)
	}
	return places
}

// send puts text in the word's place, and wants it back wherever the word was, unless the field refuses it.
func (s textSite) send(t *testing.T, folder inputFolder, places map[string][]string, text string) (accepted bool, err error) {
	quoted := asJSON(text)
	b, faults := clustertest.CompilePaths(folder.save("*.json", strings.ReplaceAll(s.input, s.word, quoted[1:len(quoted)-1])))
	if b == nil {
		var field diag.Path
		for _, step := range s.at {
			field = append(field, strings.ReplaceAll(step, s.word, text))
		}
		if s.word == keyWord && !slices.Equal(field, s.at) {
			field = field[:len(field)-1]
		}
		if !blames(faults, field) {
			return false, fmt.Errorf("%s in %s: %q is refused elsewhere:\n%s", s.name, s.mode, text, faults)
		}
		return false, nil
	}
	read := readBack(t, b)
	for _, at := range slices.Sorted(maps.Keys(places)) {
		found := read[strings.ReplaceAll(at, s.word, text)]
		for _, plain := range places[at] {
			want := strings.ReplaceAll(plain, s.word, text)
			if !slices.ContainsFunc(found, func(got string) bool { return withoutDigests(got) == withoutDigests(want) }) {
				return true, fmt.Errorf("%s in %s: %q does not arrive at %s, which holds %.300q", s.name, s.mode, text, at, found)
			}
		}
	}
	return true, nil
}

func withoutDigests(text string) string { return digest.ReplaceAllString(text, "") }

var digest = regexp.MustCompile(`[0-9a-f]{64}`)

func TestAwkwardTextArrivesIntactOrIsRefused(t *testing.T) {
	t.Parallel()
	folder := newInputFolder(t)
	var sites []textSite
	var places []map[string][]string
	arrived := 0
	reached := map[string]bool{}
	for i, s := range textSites(t) {
		// A pool's fields go through every format. The others take the first mode that has them, and EKS if it does.
		site := fmt.Sprint(s.name, s.word, strings.HasPrefix(s.mode, "eks"))
		if reached[site] && s.at[0] != "proxy" && (s.at[0] != "nodePools" || strings.HasPrefix(s.mode, "hosts")) {
			continue
		}
		found := s.places(t, folder)
		if len(found) == 0 {
			continue
		}
		reached[site] = true
		sites, places = append(sites, s), append(places, found)
		// From the most awkward down, until one is accepted; then a look-alike.
		for _, pieces := range [][]string{slices.Concat([]string{"  "}, awkwardLines[:10], awkwardMarks, awkwardWords), slices.Concat(awkwardMarks[:13], awkwardWords), awkwardWords[:4], {"a b"}} {
			accepted, err := s.send(t, folder, found, strings.Join(pieces, ""))
			if err != nil {
				t.Error(err)
			}
			if accepted {
				arrived++
				break
			}
		}
		if _, err := s.send(t, folder, found, lookAlikes[i%3]); err != nil {
			t.Error(err)
		}
	}
	if arrived < len(sites)/2 {
		t.Errorf("awkward text reached only %d of %d places", arrived, len(sites))
	}
	if t.Failed() {
		return
	}

	pieces := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(awkwardWords, awkwardMarks, awkwardLines, lookAlikes)), 1, 4)
	rapid.Check(t, func(r *rapid.T) {
		for range 10 {
			i := rapid.IntRange(0, 1<<20).Draw(r, "site") % len(sites)
			if _, err := sites[i].send(t, folder, places[i], strings.Join(pieces.Draw(r, "text"), "")); err != nil {
				r.Fatal(err)
			}
		}
	})
}

func TestFilesArriveByteForByte(t *testing.T) {
	t.Parallel()
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(slices.Concat(awkwardWords, awkwardMarks, awkwardLines, lookAlikes))), func(pieces []string) []byte {
		return []byte(strings.Join(pieces, ""))
	})
	rapid.Check(t, func(r *rapid.T) {
		contents := rapid.SliceOfN(rapid.OneOf(text, rapid.SliceOf(rapid.Byte())), 8, 8).Draw(r, "contents")
		system := rapid.SampledFrom([]string{"flatcar", "fcos", "ubuntu", "al2023"}).Draw(r, "os")
		input := `name: "demo", region: "us-west-2", network: zones: ["us-west-2a", "us-west-2b"], kubernetes: version: `
		input += map[bool]string{true: `"1.36", eks: {}`, false: `"1.36.8", etcd: count: 1, machines: os: "debian"`}[system == "al2023"]
		for i, file := range contents {
			input += fmt.Sprintf("\nnodePools: a: {os: %q, files: \"/etc/file%d\": contents: '", system, i)
			for _, b := range file {
				input += fmt.Sprintf(`\x%02x`, b)
			}
			input += "'}"
		}
		read := readBack(t, clustertest.MustCompile(t, input))
		for i, file := range contents {
			found := slices.Concat(
				read[fmt.Sprint("userdata/pool-a.ign/etc/file", i)], read[fmt.Sprint("userdata/pool-a.yaml/etc/file", i)],
				read["cloudformation/pool-a.json/Resources/LaunchTemplate/Properties/LaunchTemplateData/UserData/write_files/content"])
			if !slices.Contains(found, string(file)) {
				r.Fatalf("%q arrives as %q", file, found)
			}
		}
	})
}
