package cloud

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/ipv4"
)

func (c *Cloud) caller(remoteAddress string) *Instance {
	from, _ := netip.ParseAddrPort(remoteAddress) // the zero address is no instance's
	return c.instanceAt(from.Addr())
}

// limitHops lets an answer die where EC2's would: at a limit of 1, before it reaches a pod.
func (c *Cloud) limitHops(ctx context.Context, conn net.Conn) context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.caller(conn.RemoteAddr().String()); i == nil || ipv4.NewConn(conn).SetTTL(i.hopLimit) != nil {
		_ = conn.Close()
	}
	return ctx
}

// serveMetadata is IMDSv2, with tokens required.
func (c *Cloud) serveMetadata(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.caller(r.RemoteAddr)
	switch {
	case i == nil:
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPut && r.URL.Path == "/latest/api/token":
		const lifetime = "X-aws-ec2-metadata-token-ttl-seconds"
		if r.Header.Get(lifetime) == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.Header().Set(lifetime, r.Header.Get(lifetime))
		_, _ = fmt.Fprint(w, i.metadataToken)
	case r.Header.Get("X-aws-ec2-metadata-token") != i.metadataToken:
		w.WriteHeader(http.StatusUnauthorized)
	default:
		value, found := c.metadata(i)[strings.TrimPrefix(r.URL.Path, "/latest/meta-data/")]
		if r.URL.Path == "/latest/dynamic/instance-identity/document" {
			value, found = fmt.Sprintf(`{"accountId": %q, "region": %q, "availabilityZone": %q, "instanceId": %q}`, account, c.region, i.Zone, i.ID), true
		}
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, value)
	}
}

func (c *Cloud) metadata(i *Instance) map[string]string {
	values := map[string]string{
		"instance-id":                 i.ID,
		"hostname":                    i.Hostname,
		"local-hostname":              i.Hostname,
		"local-ipv4":                  i.IP.String(),
		"placement/availability-zone": i.Zone,
		"placement/region":            c.region,
	}
	if i.IPv6.IsValid() {
		values["ipv6"] = i.IPv6.String()
	}
	if i.group != nil {
		values["autoscaling/target-lifecycle-state"] = "InService"
	}
	if i.hold != "" {
		values["autoscaling/target-lifecycle-state"] = "Terminated"
	}
	if i.role != nil {
		now := time.Now().UTC()
		values["iam/security-credentials/"] = i.role.id
		// Scripts read this without a JSON parser, so it is spaced as EC2's is.
		values["iam/security-credentials/"+i.role.id] = fmt.Sprintf(`{
  "Code" : "Success",
  "LastUpdated" : %q,
  "Type" : "AWS-HMAC",
  "AccessKeyId" : %q,
  "SecretAccessKey" : %q,
  "Token" : %q,
  "Expiration" : %q
}`, now.Format(time.RFC3339), i.credentials.AccessKeyID, i.credentials.SecretAccessKey, i.credentials.SessionToken, now.Add(6*time.Hour).Format(time.RFC3339))
	}
	return values
}
