package kubeaws

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

func files(field *draft.Value, n *source.Node) {
	for _, item := range n.Items() {
		at, content, template := item.Get("path"), item.Get("content"), item.Get("template")
		if item.Get("type").Text() == "credential" {
			item.Drop("the file is a secret, and kac puts none in a bundle; have a unit fetch it")
			continue
		}
		name := path.Clean(at.Text())
		if field.Has(name) {
			at.Warnf("the file is listed twice, and the later one wins")
		}
		file := field.At(name).From(at).Optional()
		text := template.Or(content).Verbatim()
		if !utf8.ValidString(text) {
			item.Drop("the file is not text; save it beside the cluster file, and name it in `source`")
			continue
		}
		draft.Set(file.At("contents"), text, template.Or(content))
		mode(file.At("mode"), item.Get("permissions"))
		if template.Given() && strings.Contains(text, "{{") {
			template.Warnf("kac does not expand Go templates, so the file holds {{ }} as text").WithHint("write the values in, or use CUE's \\(...)")
		}
		if strings.HasPrefix(name, "/srv/kubernetes/manifests/") {
			at.Warnf("the file is written, but nothing applies the manifests in this folder").WithHint("move it to a plugin's manifests")
		}
	}
}

// mode reads permissions as kube-aws did: 0600 is octal, and 384 is the same in decimal.
func mode(field *draft.Value, n *source.Node) {
	const all = 0o777
	bits := n.Int(0)
	if bits == 0 {
		return
	}
	meant, err := strconv.ParseUint(n.Literal(), 8, 9)
	switch {
	case bits > all && err == nil:
		n.Warnf("without a leading 0, kube-aws read this as decimal, which is the mode 0%o; it becomes %04o", bits, meant)
		bits = int(meant)
	case bits > all || bits < 0:
		n.Warnf("kac sets no setuid, setgid or sticky bit, so the mode becomes %04o", bits&all)
	case err == nil && int(meant) != bits:
		n.Warnf("without a leading 0 this is decimal, so the mode is %04o, as in kube-aws", bits)
	}
	draft.Set(field, fmt.Sprintf("%04o", bits&all), n)
}

func units(field *draft.Value, n *source.Node) {
	for _, item := range n.Items() {
		name, content := item.Get("name"), item.Get("content")
		if field.Has(name.Text()) {
			name.Warnf("the unit is listed twice, so the two are merged")
		}
		unit, text := field.At(name.Text()).Keep(name).Optional(), content.Verbatim()
		command, enable := item.Get("command"), item.Get("enable")
		started := source.Choice(command, false, map[string]bool{
			"start": true, "restart": true, "reload-or-restart": true,
			"stop": false, "reload": false, "try-restart": false, "reload-or-try-restart": false,
		})
		installable := strings.Contains(text, "[Install]")
		if started && text != "" && !installable {
			command.Warnf("a unit starts at boot by being enabled, so this one gets an [Install] section")
			text, installable = strings.TrimRight(text, "\n")+"\n\n[Install]\nWantedBy=multi-user.target\n", true
		}
		if text != "" {
			draft.Set(unit.At("contents"), text, content)
		}
		enabled := enable.Bool(false) || started
		if text != "" && installable && !enabled || text == "" && (enabled || command.Text() == "stop") {
			draft.Set(unit.At("enabled"), enabled, command.Or(enable))
		}
		for _, dropin := range item.Get("drop-ins").Items() {
			body := dropin.Get("content").Verbatim()
			draft.Set(unit.At("dropins", dropin.Get("name").Text()), body, dropin)
			text += "\n" + body
		}
		item.Get("runtime").DropIfOn("units are written to /etc/systemd/system")
		if gone := regexp.MustCompile(`\b(rkt|docker|flanneld|etcd2|etcd-member|fleet|locksmithd|cfn-signal)\b`).FindString(name.Text() + "\n" + text); gone != "" {
			name.Warnf("the unit is carried over, but it names %s, which kac's machines do not run", gone)
		}
	}
}
