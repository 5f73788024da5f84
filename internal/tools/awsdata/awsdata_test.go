package main

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func plain(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func zipped(text string) *fstest.MapFile {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = writer.Write([]byte(text)) // a buffer takes every write
	_ = writer.Close()
	return &fstest.MapFile{Data: data.Bytes()}
}

func packages() fstest.MapFS {
	return fstest.MapFS{
		"moto-1.2.dist-info/RECORD":     plain(""),
		"cfn_lint-3.4.dist-info/RECORD": plain(""),
		instanceTypesFile: zipped(`{
			"mac2.metal": {"PlacementGroupInfo": {"SupportedStrategies": ["cluster"]}, "ProcessorInfo": {"SupportedArchitectures": ["arm64_mac"]}},
			"g.metal": {"BareMetal": true, "SupportedUsageClasses": ["spot", "capacity-block"], "PlacementGroupInfo": {"SupportedStrategies": ["cluster"]},
				"NetworkInfo": {"MaximumNetworkCards": 3, "EfaInfo": {"MaximumEfaInterfaces": 2}, "Ipv4AddressesPerInterface": 10, "NetworkCards": [{"MaximumNetworkInterfaces": 3}]}, "ProcessorInfo": {"SupportedArchitectures": ["arm64"]},
				"VCpuInfo": {"DefaultVCpus": 4}, "MemoryInfo": {"SizeInMiB": 8}, "GpuInfo": {"Gpus": [{"Count": 0, "Manufacturer": "NVIDIA"}]},
				"InstanceStorageInfo": {"NvmeSupport": "required", "Disks": [{"Count": 2}]}},
			"c.old": {"Hypervisor": "xen", "ProcessorInfo": {"SupportedArchitectures": ["i386", "x86_64"]},
				"InstanceStorageInfo": {"NvmeSupport": "unsupported", "Disks": [{"Count": 2}]}}}`),
		"cfnlint/helpers.py": plain(`
AVAILABILITY_ZONES = {
    "r-2": ["r-2a", "r-2c"],
    # A comment
    "r-1": [
        "r-1a", "r-1b", "r-1c",
    ],
    "r-3": ["r-3a"],
}`),
		offeringsDir + "r-1.json.gz":  zipped(`[{"Location": "r-1c", "InstanceType": "g.metal"}, {"Location": "r-1a", "InstanceType": "g.metal"}, {"Location": "r-1a", "InstanceType": "c.old"}]`),
		offeringsDir + "r-2.json.gz":  zipped(`[{"Location": "r-2a", "InstanceType": "g.metal"}, {"Location": "r-2b", "InstanceType": "g.metal"}]`),
		"cfnlint/schema/_getatts.py":  plain("_all_property_types = [\n]\n_exceptions = {\n \"A::B::C\": [\"Name\"],\n}"),
		providersDir + "us_east_1.py": plain("types: dict[str, str] = {\n \"A::B::C\": \"new\",\n}"),
		providersDir + "us_west_2.py": plain("types: dict[str, str] = {\n \"A::B::C\": \"old\",\n \"Module\": \"none\",\n}"),
		resourcesDir + "new.json": plain(`{
			"description": "dropped",
			"readOnlyProperties": ["/properties/Arn"], "createOnlyProperties": ["/properties/Tree/Size"],
			"properties": {"Tree": {"$ref": "#/definitions/Tree"}, "description": {"type": "string", "minLength": 0, "pattern": "(?!a)"}},
			"definitions": {"Unused": {}, "Tree": {"properties": {"Left": {"$ref": "#/definitions/Tree"}, "Size": {"enum": [1, 2]}}}}}`),
	}
}

func TestGenerate(t *testing.T) {
	files, err := generate(packages())
	if err != nil {
		t.Fatal(err)
	}
	entry, err := io.ReadAll(flate.NewReader(bytes.NewReader(files[schemasDir+"/schemas.bin"])))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ got, want string }{
		{string(files[factsDir+"/zones.txt"]), "# region zones\nr-1 a c\nr-2 a c\nr-3 a\n"},
		{string(files[factsDir+"/instancetypes.txt"]), "# name architecture vCPUs MiB GPUs GPU-vendor NVMe-disks platform pods market interfaces\n" +
			"c.old amd64 0 0 0 - 0 xen 0 - 0\ng.metal arm64 4 8 1 nvidia 2 nitro 29 spot 3\n"},
		{string(files[factsDir+"/capacity.txt"]), "# name network-cards EFAs placement market\nc.old 0 0 - -\ng.metal 3 2 cluster capacity-block\n"},
		{string(files[factsDir+"/families.txt"]), "# region families\nr-1 c g\nr-2 g\n"},
		{string(entry), `{"attributes":["Arn","Name"],"conditionalCreateOnly":null,"createOnly":["Tree.Size"],` +
			`"properties":{"properties":{"Tree":{"$ref":"Tree"},"description":{"type":["string"]}}}}` + "\n" +
			`Tree {"properties":{"Left":{"$ref":"Tree"},"Size":{"enum":["1","2"]}}}` + "\n"},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Error(diff)
		}
	}
	if notice := string(files[factsDir+"/NOTICE"]); !strings.Contains(notice, "moto 1.2") || !strings.Contains(notice, "cfn-lint 3.4") {
		t.Errorf("the notice lacks the versions:\n%s", notice)
	}
	if again, _ := generate(packages()); !cmp.Equal(files, again) {
		t.Error("a second run gives other bytes")
	}
}

func TestGenerateRefusesChangedSources(t *testing.T) {
	for want, change := range map[string]func(fstest.MapFS){
		"instance_types":                  func(p fstest.MapFS) { delete(p, instanceTypesFile) },
		"does not set AVAILABILITY_ZONES": func(p fstest.MapFS) { p["cfnlint/helpers.py"] = plain("") },
		"cannot follow the reference":     func(p fstest.MapFS) { p[resourcesDir+"new.json"] = plain(`{"$ref": "#/gone"}`) },
	} {
		p := packages()
		change(p)
		if _, err := generate(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGoPattern(t *testing.T) {
	for _, c := range []struct{ java, yes, no string }{
		{`^[\u0020-\u007E]+$`, "a b", "é"},
		{`^a\Z`, "a", "ab"},
		{`^\\u0041$`, `\u0041`, "A"},
		{`^[\[\]]$`, "[", "a"},
		{`^[a\uD800\uDC00-\uDBFF\uDFFF]+$`, "a😀", "b"},
	} {
		pattern, ok := goPattern(c.java)
		if !ok {
			t.Errorf("%s was dropped", c.java)
		} else if re := regexp.MustCompile(pattern); !re.MatchString(c.yes) || re.MatchString(c.no) {
			t.Errorf("%s became %s, which must match %q and not %q", c.java, pattern, c.yes, c.no)
		}
	}
	for _, java := range []string{`^(?!aws:)`, `[a-z&&[^b]]`, `[[a-z][A-Z]]`, `a{1,2048}`} {
		if pattern, ok := goPattern(java); ok {
			t.Errorf("%s was kept, as %s", java, pattern)
		}
	}
}
