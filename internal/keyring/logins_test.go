package keyring

import (
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/plan"
)

func TestALoginAsPeopleSaveIt(t *testing.T) {
	const oneLine, stray = "it must hold one line", "its spaces or quotes"
	p := &plan.Plan{EKS: &plan.EKS{}, Logins: plan.Logins{"r.example.com:5000"}}
	for saved, want := range map[string]struct{ fault, warning string }{
		"u:p":          {},
		"u:p\r\n":      {},
		"u:p: q\"\n\n": {},
		"\n":           {fault: oneLine},
		"u\np\n":       {fault: oneLine},
		"u:\n":         {fault: oneLine},
		"\ufeffu:p\n":  {fault: "byte order mark"},
		"u:p \r\n":     {warning: stray},
		"\"u:p\"\r\n":  {warning: stray},
		"u: p\n":       {warning: stray},
	} {
		report := must(Status(files{"r.example.com.5000.login": saved}.save(t, t.TempDir()), p, birth))
		for _, said := range [][2]string{{strings.Join(report.Faults, ""), want.fault}, {strings.Join(report.Warnings, ""), want.warning}} {
			if !strings.Contains(said[0], said[1]) || said[1] == "" && said[0] != "" {
				t.Errorf("%q: got %q, want %q", saved, said[0], said[1])
			}
		}
	}
}
