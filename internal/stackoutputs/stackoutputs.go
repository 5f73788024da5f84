// Package stackoutputs reads what `aws cloudformation describe-stacks` printed.
package stackoutputs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
)

// Stack is a deployed stack's outputs, by name.
type Stack struct {
	Name    string // empty if the file holds only a list of outputs
	Region  string // empty if the file does not say
	Account string // likewise
	Outputs map[string]string
}

// entry is any object of the file. --query can leave each level at the top.
type entry struct {
	Stacks      []entry
	StackName   string
	StackID     string `json:"StackId"`
	Outputs     []entry
	OutputKey   string
	OutputValue *string
}

const advice = "save it with `aws cloudformation describe-stacks --output json`"

// Parse returns the stacks in the file, in its order. It takes the command's whole answer, a list
// of stacks, one stack or one stack's list of outputs, and several of those one after another.
func Parse(data []byte) ([]Stack, error) {
	source, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	return ParseText(source)
}

// ParseText is Parse for a file that is decoded already.
func ParseText(source string) ([]Stack, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the file is empty; " + advice)
	}
	if limit.TooManySeparators(source) {
		return nil, limit.ErrSeparators
	}
	var stacks []Stack
	for decoder := json.NewDecoder(strings.NewReader(source)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return stacks, nil
		} else if err != nil {
			offset := len(source)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = min(offset, int(syntax.Offset))
			}
			return nil, fmt.Errorf("line %d: not JSON (%w); %s", 1+strings.Count(source[:offset], "\n"), err, advice)
		}
		found, err := parseDocument(document)
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, advice)
		}
		stacks = append(stacks, found...)
	}
}

func parseDocument(document json.RawMessage) ([]Stack, error) {
	if document[0] != '[' {
		document = json.RawMessage("[" + string(document) + "]")
	}
	var entries []entry
	if err := json.Unmarshal(document, &entries); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return nil, fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return nil, errors.New("the file describes no stack")
	}
	if len(entries) > 0 && entries[0].OutputKey != "" {
		entries = []entry{{Outputs: entries}}
	} else if len(entries) == 1 && entries[0].Stacks != nil {
		entries = entries[0].Stacks
	}
	stacks := make([]Stack, len(entries))
	for i, e := range entries {
		var err error
		if stacks[i], err = e.stack(); err != nil {
			return nil, err
		}
	}
	return stacks, nil
}

func (e entry) stack() (Stack, error) {
	stack := Stack{Name: e.StackName, Outputs: map[string]string{}}
	if e.StackName == "" && e.Outputs == nil {
		return stack, errors.New("an object in the file has no Stacks, StackName or Outputs")
	}
	// arn:partition:cloudformation:region:account:stack/name/id
	if arn := strings.Split(e.StackID, ":"); len(arn) > 4 {
		stack.Region, stack.Account = arn[3], arn[4]
	}
	for _, output := range e.Outputs {
		if output.OutputKey == "" || output.OutputValue == nil {
			return stack, fmt.Errorf("an output of the stack %q lacks its OutputKey or OutputValue", e.StackName)
		}
		if other, twice := stack.Outputs[output.OutputKey]; twice && other != *output.OutputValue {
			return stack, fmt.Errorf("the stack %q has two values for the output %q", e.StackName, output.OutputKey)
		}
		stack.Outputs[output.OutputKey] = *output.OutputValue
	}
	return stack, nil
}

// Find returns an output of the named stack. If the stack is there twice, the later one counts. An empty account is any.
func Find(stacks []Stack, account, region, name, output string) (string, error) {
	var found *Stack
	for i, s := range stacks {
		_, has := s.Outputs[output]
		here := (s.Region == "" || s.Region == region) && (s.Account == "" || account == "" || s.Account == account)
		if here && (s.Name == name || s.Name == "" && has) {
			found = &stacks[i]
		}
	}
	if found == nil && account != "" {
		return "", fmt.Errorf("the outputs hold no stack %s in %s of the account %s", name, region, account)
	} else if found == nil {
		return "", fmt.Errorf("the outputs hold no stack %s in %s", name, region)
	}
	value, ok := found.Outputs[output]
	if !ok {
		return "", fmt.Errorf("the stack %s has no output %s; save the outputs again once it is deployed", name, output)
	}
	return value, nil
}
