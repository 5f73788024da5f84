// Package cloud stands in for as much of AWS as a cluster touches. It knows nothing of kac: it
// makes what CloudFormation templates describe, and allows what their policies allow.
package cloud

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

const (
	account      = "111122223333"
	metadataPort = 8001
	apiPort      = 8002
)

// Environment points a machine at the stand-in, through the settings that AWS's own tools honour.
func Environment() []string {
	return []string{
		fmt.Sprintf("AWS_EC2_METADATA_SERVICE_ENDPOINT=http://%s:%d", machine.Router, metadataPort),
		fmt.Sprintf("AWS_ENDPOINT_URL=http://%s:%d", machine.Router, apiPort),
	}
}

// DeployerEnvironment points the AWS CLI at the stand-in, with keys that may do anything.
func (c *Cloud) DeployerEnvironment() []string {
	keys := c.deployer.credentials
	return append(Environment(), "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey, "AWS_SESSION_TOKEN="+keys.SessionToken)
}

// Cloud is one region of one account.
type Cloud struct {
	region        string
	host          *machine.Host
	deployer      identity
	registryLogin string
	// STSCertificate, in PEM, is what a machine must trust to reach STS by its true name.
	STSCertificate []byte

	// mu guards all below, and what it points to. Nothing waits for a machine while holding it.
	mu         sync.Mutex
	stacks     map[string]*stack    // by name
	exports    map[string]string    // by name
	resources  map[string]*resource // by physical ID
	instances  []*Instance          // in launch order, terminated ones too
	interfaces map[netip.Addr][]string
	ipv6       map[netip.Addr]netip.Addr // of the interfaces that have one, by their IPv4 address
	taken      map[netip.Addr]bool
	objects    map[string]object // by bucket/key
	granted    []ingress         // by requests, not by stacks
	deleted    []string
	refusals   []Refusal
	onLaunch   func(*Instance)
}

// New starts the stand-in's services.
func New(host *machine.Host, region string) (*Cloud, error) {
	c := &Cloud{
		region: region, host: host, deployer: newIdentity(""), registryLogin: "AWS:" + randomHex(32),
		stacks: map[string]*stack{}, exports: map[string]string{}, resources: map[string]*resource{},
		interfaces: map[netip.Addr][]string{}, ipv6: map[netip.Addr]netip.Addr{}, taken: map[netip.Addr]bool{}, objects: map[string]object{},
	}
	return c, errors.Join(
		serve(metadataPort, &http.Server{Handler: http.HandlerFunc(c.serveMetadata), ConnContext: c.limitHops}),
		serve(apiPort, &http.Server{Handler: http.HandlerFunc(c.serveAPI)}),
		c.serveSTS(), c.serveDNS())
}

// Serve offers something else to all machines, as the internet would.
func Serve(port uint16, handler http.Handler) error {
	return serve(port, &http.Server{Handler: handler})
}

func serve(port uint16, server *http.Server) error {
	listener, err := net.Listen("tcp4", netip.AddrPortFrom(machine.Router, port).String())
	if err != nil {
		return err
	}
	server.ErrorLog = log.New(io.Discard, "", 0)
	go func() { log.Panic(server.Serve(listener)) }()
	return nil
}

func (c *Cloud) arn(service, name string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, c.region, account, name)
}

// ofType returns resources in the order of their logical IDs.
func (c *Cloud) ofType(resourceType string) []*resource {
	var found []*resource
	for _, r := range c.resources {
		if r.kind == resourceType {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, compareResources)
	return found
}

func randomHex(digits int) string {
	bytes := make([]byte, digits)
	_, _ = rand.Read(bytes) // never fails
	return hex.EncodeToString(bytes)[:digits]
}
