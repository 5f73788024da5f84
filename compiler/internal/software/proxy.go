package software

import (
	"net/url"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Proxy returns the cluster's proxy, or nil.
func Proxy(cluster *spec.Cluster, p *plan.Plan) *plan.Proxy {
	if cluster.Proxy == nil {
		return nil
	}
	return &plan.Proxy{HTTP: cluster.Proxy.HTTP, HTTPS: cluster.Proxy.HTTPS, Direct: noProxy(cluster, p)}
}

// noProxy returns what machines reach directly: the cluster's own addresses and names, then the user's.
func noProxy(cluster *spec.Cluster, p *plan.Plan) []string {
	n, domain := p.Network, p.Region+"."+p.Partition.DNSSuffix
	direct := []string{"localhost", "127.0.0.1", "169.254.169.254", ".internal", ".svc", ".cluster.local"}
	for _, cidr := range append(slices.Clip(n.CIDRs), n.PodCIDR, n.ServiceCIDR, n.PodIPv6CIDR, n.ServiceIPv6CIDR) {
		if cidr.IsValid() {
			direct = append(direct, cidr.String())
		}
	}
	if n.IPFamily.HasIPv6() {
		direct = append(direct, "::1")
	}
	if n.IPFamily == spec.IPv6 {
		// EKS takes the service range from here, and AWS the addresses of its metadata service and of the Pod Identity agent.
		direct = append(direct, "fc00::/7")
	}
	for _, host := range cluster.Controllers.Hosts {
		direct = append(direct, host.PrivateAddress.String())
	}
	if host, known := p.NodeEndpoint.Host.Literal(); !known {
		direct = append(direct, ".elb."+domain)
	} else if host != "" {
		direct = append(direct, host)
	}
	if n.S3Endpoint {
		direct = append(direct, "s3."+domain, "s3.dualstack."+domain)
	}
	if cluster.Network.PrivateLink != nil {
		direct = append(direct, linkedHosts(p.Region)...)
	}
	for _, entry := range cluster.Proxy.NoProxy {
		if !slices.Contains(direct, entry) {
			direct = append(direct, entry)
		}
	}
	return direct
}

// linkedHosts are those of all the services that get an endpoint once a machine or a built-in add-on calls them. A list
// of just this cluster's endpoints would change with its pools and add-ons, and each change would replace every machine.
func linkedHosts(region string) (hosts []string) {
	for _, service := range aws.Services() {
		// CloudWatch's add-on is not given the proxy, and only Karpenter's pods call SQS.
		if service.HasEndpoint(region) && !slices.Contains([]aws.Service{aws.S3, aws.CloudWatch, aws.CloudWatchLogs, aws.SQS}, service) {
			hosts = append(hosts, service.Host(region))
		}
	}
	return hosts
}

// CheckProxy refuses a proxy that no machine could use.
func CheckProxy(s *spec.Proxy, report *diag.List) {
	if s == nil {
		return
	}
	if s.HTTP == "" && s.HTTPS == "" {
		report.Errorf(diag.At("proxy"), "there is no proxy here: set http, https or both")
	}
	for field, address := range map[string]string{"http": s.HTTP, "https": s.HTTPS} {
		if address != "" {
			CheckURL(diag.At("proxy", field), address, report)
		}
	}
}

// CheckURL checks an address that goes into the bundle.
func CheckURL(at diag.Path, address string, report *diag.List) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || strings.ContainsAny(address, "{}") {
		report.Errorf(at, "%q is not a URL", address)
	} else if _, secret := parsed.User.Password(); secret {
		report.Warnf(at, "the password in this URL goes into the bundle, which is meant for git")
	}
}
