package cloud

import (
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"strings"
)

// fault is an error as AWS would answer it.
type fault struct {
	XMLName xml.Name `xml:"Error"`
	status  int
	Code    string
	Message string
}

func newFault(status int, code, format string, args ...any) *fault {
	return &fault{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string { return f.Code + ": " + f.Message }

// Refusal is a request that was turned away for its signature or by IAM.
type Refusal struct{ Caller, Code, Message string }

// TakeRefusals returns the refusals since the last call.
func (c *Cloud) TakeRefusals() []Refusal {
	c.mu.Lock()
	defer c.mu.Unlock()
	refusals := c.refusals
	c.refusals = nil
	return refusals
}

func (c *Cloud) serveAPI(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the machine went away
	}
	status, answer := c.answer(r, body)
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

func (c *Cloud) answer(r *http.Request, body []byte) (status int, answer []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	caller, service, f := c.authenticate(r, body)
	switch {
	case f != nil:
	case service == "s3":
		answer, f = c.s3(caller, r, body)
	default:
		answer, f = c.query(caller, service, r, body)
	}
	if f == nil {
		return http.StatusOK, answer
	}
	if from := c.caller(r.RemoteAddr); f.status == http.StatusForbidden && from != nil {
		c.refusals = append(c.refusals, Refusal{from.Name, f.Code, f.Message})
	}
	return f.status, marshal(f)
}

func marshal(value any) []byte {
	text, err := xml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return append([]byte(xml.Header), text...)
}

// query answers the services that take a form.
func (c *Cloud) query(caller *Instance, service string, r *http.Request, body []byte) ([]byte, *fault) {
	form, err := url.ParseQuery(string(body))
	if err != nil || r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return nil, newFault(http.StatusBadRequest, "MalformedQueryString", "the lab takes a POST of a form")
	}
	action := form.Get("Action")
	answer := fmt.Appendf(nil, "<%sResponse></%[1]sResponse>", action)
	switch service + ":" + action + " " + form.Get("Version") {
	case "ec2:AttachVolume 2016-11-15":
		return answer, c.attachVolume(caller, form)
	case "ec2:DescribeVolumes 2016-11-15":
		return c.describeVolumes(caller, form)
	case "elasticloadbalancing:DescribeTargetHealth 2015-12-01":
		return c.describeTargetHealth(caller, form)
	case "cloudformation:SignalResource 2010-05-15":
		return answer, c.signalResource(caller, form)
	}
	return nil, newFault(http.StatusBadRequest, "InvalidAction", "the lab has no %s:%s of version %s", service, action, form.Get("Version"))
}

func (c *Cloud) signalResource(caller *Instance, form url.Values) *fault {
	invalid := func(format string, args ...any) *fault {
		return newFault(http.StatusBadRequest, "ValidationError", format, args...)
	}
	var s *stack
	for _, candidate := range c.stacks {
		if name := form.Get("StackName"); name == candidate.name || name == candidate.id {
			s = candidate
		}
	}
	if s == nil {
		return invalid("Stack %s does not exist", form.Get("StackName"))
	}
	if f := c.authorize(caller, "cloudformation:SignalResource", s.id, nil); f != nil {
		return f
	}
	status := form.Get("Status")
	i := c.findInstance(func(i *Instance) bool { return i.ID == form.Get("UniqueId") })
	if i == nil || i.group == nil || i.group != s.resources[form.Get("LogicalResourceId")] || status != "SUCCESS" && status != "FAILURE" {
		return invalid("no machine of that resource can signal %v", form)
	}
	if i.signal == "" {
		i.signal = status
		close(i.signalled)
		log.Printf("%s: %s", i.Name, status)
	}
	if !s.inProgress {
		return invalid("Stack %s is in CREATE_COMPLETE state and cannot be signaled", s.id)
	}
	return nil
}
