//go:build unix

package deploytest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kac-project/kac/internal/sorted"
)

const (
	accountID = "111122223333"
	region    = "us-west-2"
	gone      = "DELETE_COMPLETE"
)

// account is what the stand-in for the AWS CLI knows. To teach it a command, add a line to awsCommands.
type account struct {
	stacks  map[string]*stack
	objects map[string]object // by bucket/key
	// ssm holds Parameter Store's values, and imageDays the age of each image that is still published.
	ssm       map[string]string
	imageDays map[string]int
	// outputs are what each stack has once it is created.
	outputs map[string]map[string]string
	// courses hold the statuses that an operation, such as "create dev-etcd", goes through if not the usual two.
	courses map[string][]string
	// lag holds, by operation, for how many sleeps the stack is still described as it was before.
	lag map[string]int
	// busiest is the most stacks that were ever in an operation at once.
	busiest int
	eksService
	instances []instance
	// writes record each change, in order.
	writes []string
}

type stack struct {
	description string
	// statuses start with the present one. Each sleep moves on to the next.
	statuses  []string
	age       int // in days
	request   request
	policy    string
	events    []event // newest first
	resources []resource
	reason    string
	updates   int
	protected bool
	// stale is the description from before the latest operation, which is given for staleFor more sleeps.
	stale    fields
	staleFor int
	review
}

// request holds the arguments of create-stack and update-stack.
type request struct {
	StackName, TemplateBody, TemplateURL, StackPolicyBody, RoleARN string
	ChangeSetName, ChangeSetType                                   string
	UsePreviousTemplate                                            bool
	Capabilities                                                   []string
	Parameters                                                     []parameter
	Tags                                                           []struct{ Key, Value string }
}

type (
	parameter struct{ ParameterKey, ParameterValue string }
	event     struct{ LogicalResourceId, ResourceStatus, ResourceStatusReason string }
	object    struct{ body, encryption, contentType string }
	resource  struct {
		LogicalResourceId, ResourceType, ResourceStatus string
		PhysicalResourceId                              string `json:",omitempty"`
	}
	fields = map[string]any
)

var awsCommands = map[string]func(*account, call) answer{
	"sts get-caller-identity":        func(*account, call) answer { return reply(fields{"Account": accountID}) },
	"cloudformation describe-stacks": (*account).describeStacks,
	"cloudformation create-stack":    (*account).createStack,
	"cloudformation update-stack":    (*account).updateStack,
	"cloudformation delete-stack": onStack(func(a *account, s *stack, c call) answer {
		if s.protected {
			return awsError("ValidationError", "Stack cannot be deleted while TerminationProtection is enabled")
		}
		return a.begin("delete", c.after("--stack-name"), asRole(c.after("--role-arn")))
	}),
	"cloudformation update-termination-protection": onStack(func(a *account, s *stack, c call) answer {
		if s.protected = slices.Contains(c.args, "--enable-termination-protection"); s.protected {
			return a.wrote("protect %s", c.after("--stack-name"))
		}
		return a.wrote("unprotect %s", c.after("--stack-name"))
	}),
	"cloudformation create-change-set":                     (*account).createChangeSet,
	"cloudformation describe-change-set":                   onStack((*account).describeChangeSet),
	"cloudformation delete-change-set":                     onStack((*account).deleteChangeSet),
	"cloudformation detect-stack-drift":                    onStack((*account).detectDrift),
	"cloudformation describe-stack-drift-detection-status": (*account).describeDetection,
	"cloudformation describe-stack-resource-drifts":        onStack((*account).describeDrifts),
	"eks describe-cluster":                                 (*account).describeCluster,
	"eks list-access-entries": func(a *account, _ call) answer {
		return reply(fields{"accessEntries": append([]string{}, a.entries...)})
	},
	"eks list-addons": func(a *account, _ call) answer { return reply(fields{"addons": append([]string{}, a.addons...)}) },
	"eks list-pod-identity-associations": func(a *account, _ call) answer {
		return reply(fields{"associations": append([]fields{}, a.associations...)})
	},
	"iam list-open-id-connect-providers": func(a *account, _ call) answer {
		return reply(fields{"OpenIDConnectProviderList": append([]fields{}, a.providers...)})
	},
	"eks describe-nodegroup":       (*account).describeNodeGroup,
	"eks update-nodegroup-version": (*account).updateNodeGroup,
	"eks describe-update":          (*account).describeNodeGroupUpdate,
	"s3api delete-object":          (*account).deleteObject,
	"cloudformation set-stack-policy": onStack(func(a *account, s *stack, c call) answer {
		s.policy = argument(c.after("--stack-policy-body"))
		return a.wrote("set the policy of %s", c.after("--stack-name"))
	}),
	"cloudformation describe-stack-events": onStack(func(_ *account, s *stack, _ call) answer {
		return reply(fields{"StackEvents": append([]event{}, s.events...)})
	}),
	"cloudformation list-stack-resources": onStack(func(_ *account, s *stack, _ call) answer {
		return reply(fields{"StackResourceSummaries": append([]resource{}, s.resources...)})
	}),
	// The CLI prints a template as an object if it can parse it.
	"cloudformation get-template": onStack(func(_ *account, s *stack, _ call) answer {
		return reply(fields{"TemplateBody": json.RawMessage(s.request.TemplateBody)})
	}),
	"s3 cp":                  (*account).copyObjects,
	"s3 rm":                  (*account).removeObjects,
	"s3api list-objects-v2":  (*account).listObjects,
	"s3api head-object":      (*account).headObject,
	"ssm get-parameter":      (*account).getParameter,
	"ec2 describe-instances": (*account).describeInstances,
	"ec2 describe-images":    (*account).describeImage,
}

// aws insists on the region and the format, which the user's own settings must not decide.
func (a *account) aws(c call) answer {
	if c.after("--region") != region || c.after("--output") != "json" {
		return failure(252, "aws: the region or the format is not set: %s", c)
	}
	command, known := awsCommands[strings.Join(c.args[5:7], " ")]
	if !known {
		return failure(252, "aws: the stand-in lacks %s", c)
	}
	result := command(a, c)
	if query := c.after("--query"); query != "" && result.status == 0 {
		filter := map[string]string{"Stacks[0]": ".Stacks[0]", "Contents[].Key": ".Contents | if . then map(.Key) else . end"}[query]
		return jq(call{args: []string{"jq", filter}, input: result.out, hasInput: true})
	}
	return result
}

func reply(document fields) answer { return answer{out: asJSON(document) + "\n"} }

func awsError(code, message string) answer {
	return failure(254, "An error occurred (%s): %s", code, message)
}

func (a *account) wrote(format string, args ...any) answer {
	a.writes = append(a.writes, fmt.Sprintf(format, args...))
	return answer{}
}

// argument reads a value that the CLI takes either as text or as file://PATH.
func argument(text string) string {
	if path, isFile := strings.CutPrefix(text, "file://"); isFile {
		contents, _ := os.ReadFile(path) // A missing file shows as an empty value.
		return string(contents)
	}
	return text
}

// pass lets time go by.
func (a *account) pass() {
	for _, s := range a.stacks {
		s.pending = max(s.pending-1, 0)
		if s.staleFor > 0 {
			s.staleFor--
		} else if len(s.statuses) > 1 {
			s.statuses = s.statuses[1:]
		}
	}
}

func (a *account) find(name string) *stack {
	if s := a.stacks[name]; s != nil && s.statuses[0] != gone {
		return s
	}
	return nil
}

func onStack(command func(*account, *stack, call) answer) func(*account, call) answer {
	return func(a *account, c call) answer {
		name := c.after("--stack-name")
		if s := a.find(name); s != nil {
			return command(a, s, c)
		}
		return awsError("ValidationError", "Stack with id "+name+" does not exist")
	}
}

func (a *account) describeStacks(c call) answer {
	if name := c.after("--stack-name"); name != "" {
		if s := a.stacks[name]; s != nil && s.staleFor > 0 {
			if s.stale == nil {
				return awsError("ValidationError", "Stack with id "+name+" does not exist")
			}
			return reply(fields{"Stacks": []fields{s.stale}})
		}
		return onStack(func(*account, *stack, call) answer { return reply(fields{"Stacks": []fields{a.describe(name)}}) })(a, c)
	}
	all := []fields{}
	for _, name := range sorted.Keys(a.stacks) {
		all = append(all, a.describe(name))
	}
	return reply(fields{"Stacks": all})
}

func (a *account) describe(name string) fields {
	s := a.stacks[name]
	d := fields{"StackName": name, "StackId": "id-of-" + name, "StackStatus": s.statuses[0], "CreationTime": daysAgo(s.age)}
	d["EnableTerminationProtection"] = s.protected
	if s.updates > 0 {
		d["LastUpdatedTime"] = fmt.Sprintf("2026-01-01T00:00:%02d.000Z", s.updates)
	}
	if s.reason != "" {
		d["StackStatusReason"] = s.reason
	}
	if s.description != "" {
		d["Description"] = s.description
	}
	if len(s.request.Parameters) > 0 {
		d["Parameters"] = s.request.Parameters
	}
	var outputs []fields
	for _, key := range sorted.Keys(a.outputs[name]) {
		outputs = append(outputs, fields{"OutputKey": key, "OutputValue": a.outputs[name][key]})
	}
	if outputs != nil {
		d["Outputs"] = outputs
	}
	return d
}

// daysAgo is an hour early, so that a slow run cannot change the count of days.
func daysAgo(days int) string {
	return time.Now().UTC().AddDate(0, 0, -days).Add(-time.Hour).Format("2006-01-02T15:04:05.000Z")
}

func (a *account) begin(verb, name, note string) answer {
	course, scripted := a.courses[verb+" "+name]
	if !scripted {
		course = []string{strings.ToUpper(verb) + "_IN_PROGRESS", strings.ToUpper(verb) + "_COMPLETE"}
	}
	s := a.stacks[name]
	if s.staleFor = a.lag[verb+" "+name]; verb != "create" {
		s.stale = a.describe(name)
	}
	if s.statuses = course; verb == "update" {
		s.updates++
	}
	busy := 0
	for _, other := range a.stacks {
		if strings.HasSuffix(other.statuses[0], "_IN_PROGRESS") {
			busy++
		}
	}
	a.busiest = max(a.busiest, busy)
	return a.wrote("%s %s%s", verb, name, note)
}

func asRole(arn string) string {
	if arn == "" {
		return ""
	}
	return " as " + arn
}

// readRequest refuses what CloudFormation would, and fills in the body of a template that is in S3.
func (a *account) readRequest(c call) (r request, err error) {
	decoder := json.NewDecoder(strings.NewReader(argument(c.after("--cli-input-json"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	if len(r.TemplateBody) > 51200 {
		return r, fmt.Errorf("the template's body has %d bytes", len(r.TemplateBody))
	}
	if r.TemplateURL != "" {
		r.TemplateBody = a.objects[strings.TrimPrefix(r.TemplateURL, "https://s3."+region+".amazonaws.com/")].body
	}
	if s := a.find(r.StackName); s != nil && r.UsePreviousTemplate {
		r.TemplateBody = s.request.TemplateBody
	}
	if !json.Valid([]byte(r.TemplateBody)) {
		return r, fmt.Errorf("%s has no template", r.StackName)
	}
	return r, nil
}

func (a *account) createStack(c call) answer {
	r, err := a.readRequest(c)
	if err != nil {
		return awsError("ValidationError", err.Error())
	}
	if a.find(r.StackName) != nil {
		return awsError("AlreadyExistsException", r.StackName)
	}
	a.stacks[r.StackName] = &stack{description: "A stack" + suffix, request: r, policy: r.StackPolicyBody}
	return a.begin("create", r.StackName, asRole(r.RoleARN))
}

func (a *account) updateStack(c call) answer {
	r, err := a.readRequest(c)
	s := a.find(r.StackName)
	switch {
	case err != nil:
		return awsError("ValidationError", err.Error())
	case s == nil || !slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, s.statuses[0]):
		return awsError("ValidationError", r.StackName+" can not be updated")
	case r.equals(s.request):
		return awsError("ValidationError", "No updates are to be performed.")
	}
	s.request = r
	note := asRole(r.RoleARN)
	if policy := c.after("--stack-policy-during-update-body"); policy != "" {
		note += " under " + policy
	}
	return a.begin("update", r.StackName, note)
}

func (r request) equals(other request) bool {
	return r.TemplateBody == other.TemplateBody && slices.Equal(r.Parameters, other.Parameters) && slices.Equal(r.Tags, other.Tags)
}

func (a *account) keysUnder(prefix string) []string {
	return slices.DeleteFunc(sorted.Keys(a.objects), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func (a *account) copyObjects(c call) answer {
	var places []string
	for args := c.args[7:]; len(args) > 0; args = args[1:] {
		if slices.Contains([]string{"--sse", "--sse-kms-key-id", "--content-type"}, args[0]) {
			args = args[1:]
		} else if !strings.HasPrefix(args[0], "--") {
			places = append(places, args[0])
		}
	}
	from, to := places[0], places[1]
	if prefix, download := strings.CutPrefix(from, "s3://"); download {
		if _, found := a.objects[prefix]; !found && !slices.Contains(c.args, "--recursive") {
			return failure(1, "fatal error: An error occurred (404) when calling the HeadObject operation: Not Found")
		}
		for _, key := range a.keysUnder(prefix) {
			if err := writeFile(to+key[len(prefix):], a.objects[key].body); err != nil {
				return failure(1, "aws: %v", err)
			}
		}
		return answer{}
	}
	put := func(file, key string) error {
		body, err := os.ReadFile(c.path(file))
		a.objects[key] = object{string(body), strings.TrimSpace(c.after("--sse") + " " + c.after("--sse-kms-key-id")), c.after("--content-type")}
		a.wrote("put %s", key)
		return err
	}
	var err error
	if key := strings.TrimPrefix(to, "s3://"); slices.Contains(c.args, "--recursive") {
		err = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return put(from+"/"+name, key+name)
		})
	} else {
		err = put(from, key)
	}
	if err != nil {
		return failure(255, "aws: %v", err)
	}
	return answer{}
}

func (a *account) removeObjects(c call) answer {
	target := strings.TrimPrefix(c.args[len(c.args)-1], "s3://")
	for _, key := range a.keysUnder(target) {
		if key != target && !slices.Contains(c.args, "--recursive") {
			continue
		}
		delete(a.objects, key)
		a.wrote("remove %s", key)
	}
	return answer{}
}

func (a *account) listObjects(c call) answer {
	bucket := c.after("--bucket")
	if bucket == "" {
		return failure(252, "aws: invalid bucket name")
	}
	var contents []fields
	for _, key := range a.keysUnder(bucket + "/" + c.after("--prefix")) {
		contents = append(contents, fields{"Key": key[len(bucket)+1:]})
	}
	return reply(fields{"Contents": contents})
}

func (a *account) headObject(c call) answer {
	if _, found := a.objects[c.after("--bucket")+"/"+c.after("--key")]; !found {
		return awsError("404", "Not Found")
	}
	return reply(fields{"VersionId": "v1"})
}

func (a *account) deleteObject(c call) answer {
	key := c.after("--bucket") + "/" + c.after("--key")
	delete(a.objects, key)
	return a.wrote("remove %s, version %s", key, c.after("--version-id"))
}

func (a *account) getParameter(c call) answer {
	value, found := a.ssm[c.after("--name")]
	if !found {
		return awsError("ParameterNotFound", c.after("--name"))
	}
	return reply(fields{"Parameter": fields{"Value": value}})
}

func (a *account) describeImage(c call) answer {
	days, found := a.imageDays[c.after("--image-ids")]
	if !found {
		return awsError("InvalidAMIID.NotFound", "The image id does not exist")
	}
	return reply(fields{"Images": []fields{{"CreationDate": daysAgo(days)}}})
}
