package eksctl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const bootstrapScript = "/etc/eks/bootstrap.sh"

// bootCommands keeps what eksctl does: each is a script of its own under plain bash, and the node joins whatever comes of it.
func (g group) bootCommands() {
	commands := g.Get("preBootstrapCommands")
	for _, command := range commands.Items() {
		script := command.Verbatim()
		draft.Set(g.pool.At("bootCommands").From(commands).Optional().Append(), "bash -c "+text.ShellQuote(script)+" || true", command)
		if strings.Contains(script, "docker") || strings.Contains(script, bootstrapScript) {
			command.Warnf("the command is carried over, but Amazon Linux 2023 has neither Docker nor bootstrap.sh")
		}
	}
}

// ownBootstrap takes from overrideBootstrapCommand what it tells the kubelet. kac joins the node itself.
func (g group) ownBootstrap() {
	switch n := g.Get("overrideBootstrapCommand"); {
	case strings.Contains(n.Verbatim(), bootstrapScript):
		g.bootstrapCall(n)
	case regexp.MustCompile(`(?m)^\s*kind: *"?NodeConfig`).MatchString(n.Verbatim()) && !strings.Contains(n.Verbatim(), "#!"):
		g.nodeConfig(n.Embedded())
	default:
		n.Drop("kac joins nodes itself; use the pool's kubelet and bootCommands")
	}
}

// nodeConfig reads what eksctl hands to nodeadm on Amazon Linux 2023.
func (g group) nodeConfig(n *source.Node) {
	n.Get("apiVersion").MarkHandled()
	n.Get("kind").MarkHandled()
	settings := n.Get("spec")
	g.kubeletConfig(settings.Get("kubelet", "config"))
	for _, flag := range settings.Get("kubelet", "flags").Items() {
		g.kubeletFlags(flag.Verbatim(), flag)
	}
	settings.DropKeys("cluster", "kac tells the nodes their cluster")
	settings.DropKeys("containerd", "write these settings in the pool's containerd.config")
	settings.DropKeys("instance featureGates", "see the pool's instanceStorage, and the cluster's proxy")
}

// bootstrapCall reads a script that calls Amazon Linux 2's bootstrap.sh.
func (g group) bootstrapCall(n *source.Node) {
	option := regexp.MustCompile(`--([a-z0-9-]+)[ =]+(?:"([^"]*)"|'([^']*)'|(\S+))`)
	// What these say, kac tells every node.
	implied := strings.Fields("apiserver-endpoint b64-cluster-ca container-runtime ip-family service-ipv6-cidr use-max-pods")
	var lost []string
	for line := range strings.Lines(strings.ReplaceAll(n.Verbatim(), "\\\n", " ")) {
		line = strings.TrimSpace(line)
		before, arguments, isCall := strings.Cut(line, bootstrapScript)
		switch {
		case line == "" || line[0] == '#' || strings.HasPrefix(line, "set ") || strings.HasSuffix(line, "/bootstrap.helper.sh"):
			continue
		case !isCall:
			lost = append(lost, line)
			continue
		case before != "" && before != "sudo " || strings.ContainsAny(option.ReplaceAllString(arguments, ""), ";&|"):
			lost = append(lost, "the rest of the line that calls it")
		}
		for _, found := range option.FindAllStringSubmatch(arguments, -1) {
			switch name, value := found[1], found[2]+found[3]+found[4]; {
			case name == "kubelet-extra-args":
				g.kubeletFlags(value, n)
			case !slices.Contains(implied, name):
				lost = append(lost, "--"+name)
			}
		}
	}
	d := n.Warnf("Amazon Linux 2023 has no bootstrap.sh, so kac joins the node itself, with the kubelet's arguments from here")
	if lost != nil {
		d.WithHint("this is left out, and may belong in bootCommands: %s", strings.Join(lost, "; "))
	}
}

func (g group) kubeletConfig(n *source.Node) {
	for _, entry := range n.Entries() {
		g.pool.At("kubelet", "config", entry.Key()).Data(entry).Optional()
	}
}

// kubeletFlags sends labels and taints to their own fields.
func (g group) kubeletFlags(words string, from *source.Node) {
	// These stand for the group's own labels and taints.
	words = regexp.MustCompile(`\$\{?(NODE_LABELS|NODE_TAINTS|KUBELET_EXTRA_ARGS)\}?`).ReplaceAllString(words, "")
	for _, flag := range strings.Split(" "+words, " --") {
		flag = strings.TrimSpace(flag)
		name, value, hasValue := strings.Cut(regexp.MustCompile(`^([\w-]+) +`).ReplaceAllString(flag, "$1="), "=")
		items := strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' })
		switch {
		case flag == "":
		case strings.ContainsAny(flag, "$`"):
			from.Warnf("no shell fills in the kubelet's arguments, so %s is left out", flag)
		case name == "node-labels":
			for label := range items {
				key, value, _ := strings.Cut(label, "=")
				draft.Set(g.pool.At("labels", key), value, from).Optional()
			}
		case name == "register-with-taints":
			for taint := range items {
				pair, effect, _ := strings.Cut(taint, ":")
				key, value, _ := strings.Cut(pair, "=")
				g.taint(key, value, effect, from)
			}
		case hasValue:
			draft.Set(g.pool.At("kubelet", "flags", name), value, from).Optional()
		default:
			draft.Set(g.pool.At("kubelet", "flags", name), "true", from).Optional()
		}
	}
}

func (g group) taint(key, value, effect string, from *source.Node) {
	taint := g.pool.At("taints").Append().From(from).Optional()
	if draft.Set(taint.At("key"), key, from); value != "" {
		draft.Set(taint.At("value"), value, from)
	}
	carry.TaintEffect(taint, effect, from)
}
