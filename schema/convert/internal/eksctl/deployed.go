package eksctl

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"

	"github.com/kac-project/kac/internal/stackoutputs"
	"github.com/kac-project/kac/internal/text"
)

// Deployed is what the AWS CLI has said of a running cluster.
type Deployed struct {
	stacks  []stackoutputs.Stack
	subnets map[string]describedSubnet // by ID
}

type describedSubnet struct {
	SubnetID         string `json:"SubnetId"`
	AvailabilityZone string
	CidrBlock        netip.Prefix
}

// Read adds the answer of `aws cloudformation describe-stacks` or of `aws ec2 describe-subnets`.
func (d *Deployed) Read(data []byte) error {
	var answer struct{ Subnets json.RawMessage }
	decoded, _ := text.Decode(data) // Parse reports that too.
	if json.Unmarshal([]byte(decoded), &answer) != nil || answer.Subnets == nil {
		stacks, err := stackoutputs.Parse(data)
		d.stacks = append(d.stacks, stacks...)
		return err
	}
	var subnets []describedSubnet
	if err := json.Unmarshal(answer.Subnets, &subnets); err != nil {
		return fmt.Errorf("%w; save it with `aws ec2 describe-subnets --output json`", err)
	}
	if d.subnets == nil {
		d.subnets = map[string]describedSubnet{}
	}
	for _, subnet := range subnets {
		if subnet.SubnetID == "" {
			return errors.New("a subnet in the file has no SubnetId")
		}
		d.subnets[subnet.SubnetID] = subnet
	}
	return nil
}
