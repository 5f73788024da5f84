package text

import "testing"

func TestDecode(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":    "a: é\n",
		"BOM":      "\xef\xbb\xbfa: é\n",
		"CRLF":     "a: é\r\n",
		"UTF-16LE": "\xff\xfea\x00:\x00 \x00\xe9\x00\r\x00\n\x00",
		"UTF-16BE": "\xfe\xff\x00a\x00:\x00 \x00\xe9\x00\n",
	} {
		if got, err := Decode([]byte(saved)); got != "a: é\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for name, saved := range map[string]string{"Latin-1": "a: \xe9\n", "UTF-16 without a mark": "a\x00:\x00"} {
		if got, err := Decode([]byte(saved)); err == nil {
			t.Errorf("%s: guessed %q", name, got)
		}
	}
}

func TestDecodeTakesCRForALineEndOnlyIfTheFirstLineHasIt(t *testing.T) {
	for saved, want := range map[string]string{
		"a\r\rb\r":                 "a\n\nb\n",
		"a\rb\nc\r\n":              "a\nb\nc\n",
		"\xff\xfea\x00\r\x00b\x00": "a\nb",
		"a\nb: \"\r\"\n":           "a\nb: \"\r\"\n",
		"a\r\r\nb\r\r\n":           "a\r\nb\r\n",
	} {
		if got, err := Decode([]byte(saved)); got != want || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestNearest(t *testing.T) {
	known := []string{"controllers", "count", "instanceType", "instanceTypes", "vpcID"}
	for name, want := range map[string]string{"contollers": "controllers", "instanceTyp": "instanceType", "vpcId": "vpcID", "zones": ""} {
		if got, _ := Nearest(name, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
