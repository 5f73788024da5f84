package eksctl

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const sshPort = 22

func (c *converter) ssh(g group, public bool) {
	n, ssh := g.Get("ssh"), g.pool.At("ssh")
	n.Get("enableSsm").Bool(true) // eksctl ignores it: the role's policies decide
	name, key, file, sources := n.Get("publicKeyName"), n.Get("publicKey"), n.Get("publicKeyPath"), n.Get("sourceSecurityGroupIds")
	allow := n.Get("allow")
	allowed := allow.Bool(name.Or(key, file).Given())
	if g.pool.Has("os") && !g.adminContainer().Bool(allowed) { // In kac a key turns Bottlerocket's on.
		n.Omit("Bottlerocket's admin container, which has the SSH server, is off")
		return
	}
	ssh.At("keyName").Text(name) // The machines get it even if the port stays closed.
	if !allowed {
		return
	}
	if key.Given() {
		draft.Set(ssh.At("authorizedKeys").Optional().Append(), strings.TrimSpace(key.Text()), key)
	} else if !name.Given() {
		keyFromFile(ssh.At("authorizedKeys").Optional(), cmp.Or(file.Text(), "~/.ssh/id_rsa.pub"), file.Or(allow))
	}
	switch from := allow.Or(n); {
	case sources.Given():
		rule := g.pool.At("ingress", "ssh").From(sources).Optional()
		draft.Set(rule.At("port"), sshPort, sources)
		c.References(rule.At("securityGroupIDs"), sources, "sg")
	case public && !g.Get("privateNetworking").Bool(false):
		draft.SetAll(ssh.At("allowedCIDRs"), []string{"0.0.0.0/0"}, from)
		from.Warnf("as under eksctl, port 22 is open to everyone").WithHint("narrow the pool's ssh.allowedCIDRs")
	case c.vpc.IsValid():
		draft.SetAll(ssh.At("allowedCIDRs"), []string{c.vpc.String()}, from)
	default:
		ssh.At("allowedCIDRs").Append().Missing(from, "the VPC's range, from which SSH is allowed", c.standInVPC.String())
	}
}

// adminContainer returns the switch that decides it. Bottlerocket's own setting wins over eksctl's.
func (g group) adminContainer() *source.Node {
	return g.Get("bottlerocket", "settings", "host-containers", "admin", "enabled").Or(g.Get("bottlerocket", "enableAdminContainer"))
}

// keyFromFile reads the key as eksctl would on this computer.
func keyFromFile(keys *draft.Value, name string, from *source.Node) {
	key, err := readPublicKey(name)
	if err != nil {
		from.Warnf("the machines have no SSH key: %s %v", name, err).WithHint("put the key's text in the pool's ssh.authorizedKeys")
		return
	}
	draft.Set(keys.Append(), key, from)
	from.Warnf("the machines get the key that %s holds on this computer", name)
}

// readPublicKey shows nothing of a file that holds anything else, as its name may be that of a private key.
func readPublicKey(name string) (string, error) {
	const largest = 16 << 10
	if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
		home, _ := os.UserHomeDir() // Without one, the file is not found.
		name = filepath.Join(home, rest)
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return "", errors.New("is not a key file on this computer")
	}
	data, _ := os.ReadFile(name) // What cannot be read or decoded matches no key.
	decoded, _ := text.Decode(data)
	key := strings.TrimSpace(decoded)
	if !regexp.MustCompile(`^(ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/=]+( .*)?$`).MatchString(key) {
		return "", errors.New("cannot be read as one public key")
	}
	return key, nil
}
