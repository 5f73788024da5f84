package addonset

import (
	"reflect"
	"strings"
	"testing"
)

// FuzzRead wants the same from a list whatever its line ends.
func FuzzRead(f *testing.F) {
	f.Add("kubernetes v1.36.8\npurge a\nused ServiceAccount kube-system a\nown a remove ConfigMap default a name\nmanifest a kac\n")
	f.Fuzz(func(t *testing.T, list string) {
		if listed, fromWindows := Read(list), Read(strings.ReplaceAll(list, "\n", "\r\n")); !reflect.DeepEqual(listed, fromWindows) {
			t.Errorf("%+v is %+v with CRLF", listed, fromWindows)
		}
	})
}
