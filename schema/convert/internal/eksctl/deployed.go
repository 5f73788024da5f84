package eksctl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/stackoutputs"
	"github.com/kac-project/kac/internal/text"
)

// Deployed is what the AWS CLI has said of a running cluster, or only of a VPC.
type Deployed struct {
	stacks  []stackoutputs.Stack
	subnets []describedSubnet
	vpcs    []describedVPC
}

type describedVPC struct {
	VPCID     string `json:"VpcId"`
	CidrBlock netip.Prefix
}

type describedSubnet struct {
	SubnetID         string `json:"SubnetId"`
	VPCID            string `json:"VpcId"`
	AvailabilityZone string
	CidrBlock        netip.Prefix
	MapsPublicIP     *bool `json:"MapPublicIpOnLaunch"`
}

// keepsMachinesPrivate reports whether eksctl's machines, which leave it to their subnet, are known to have no public address.
func (s describedSubnet) keepsMachinesPrivate() bool {
	return s.MapsPublicIP != nil && !*s.MapsPublicIP
}

// Read adds the answer of `aws cloudformation describe-stacks`, `aws ec2 describe-subnets` or `aws ec2 describe-vpcs`.
// It reports whether that was the first.
func (d *Deployed) Read(data []byte) (isStacks bool, err error) {
	decoded, err := text.Decode(data)
	if err != nil {
		return false, err
	}
	var kinds struct{ Subnets, Vpcs json.RawMessage }
	if json.Unmarshal([]byte(decoded), &kinds) != nil || kinds.Subnets == nil && kinds.Vpcs == nil {
		stacks, err := stackoutputs.ParseText(decoded)
		d.stacks = append(d.stacks, stacks...)
		return true, err
	}
	if limit.TooManySeparators(decoded) {
		return false, limit.ErrSeparators
	}
	var answer struct {
		Subnets []describedSubnet
		Vpcs    []describedVPC
	}
	if err := json.Unmarshal([]byte(decoded), &answer); err != nil {
		return false, fmt.Errorf("%w; save it with `aws ec2 describe-subnets --output json`, or describe-vpcs", err)
	}
	if slices.ContainsFunc(answer.Subnets, func(s describedSubnet) bool { return s.SubnetID == "" }) {
		return false, errors.New("a subnet in the file has no SubnetId")
	}
	d.subnets, d.vpcs = append(d.subnets, answer.Subnets...), append(d.vpcs, answer.Vpcs...)
	return false, nil
}

// subnet completes what a file says of a subnet. Without an ID, its range or zone must fit only one subnet of the VPC.
func (d *Deployed) subnet(known describedSubnet) describedSubnet {
	var found describedSubnet
	for _, s := range d.subnets {
		switch {
		case s.SubnetID == known.SubnetID:
			return s
		case known.SubnetID != "" || s.VPCID != known.VPCID || s == found:
		case s.CidrBlock.IsValid() && s.CidrBlock == known.CidrBlock, !known.CidrBlock.IsValid() && s.AvailabilityZone == known.AvailabilityZone:
			if found.SubnetID != "" {
				return known
			}
			found = s
		}
	}
	return cmp.Or(found, known)
}

// rangeOf is empty for a VPC that is not described.
func (d *Deployed) rangeOf(vpcID string) string {
	for _, vpc := range d.vpcs {
		if vpc.VPCID == vpcID && vpc.CidrBlock.IsValid() {
			return vpc.CidrBlock.String()
		}
	}
	return ""
}
