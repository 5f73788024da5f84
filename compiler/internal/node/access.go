package node

import (
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// allow records what one of the machine's scripts must be allowed to do.
func (m *machine) allow(reason string, resource plan.Value, actions ...string) *plan.Statement {
	m.boot.Needs = append(m.boot.Needs, plan.Statement{Reason: reason, Actions: actions, Resources: []plan.Value{resource}})
	return &m.boot.Needs[len(m.boot.Needs)-1]
}

func (b *Builder) bucketARN() plan.Value { return iam.BucketARN(b.plan) }

func (b *Builder) objects(pattern string) plan.Value { return iam.Objects(b.plan, pattern) }

func (b *Builder) regionalARN(service string, resource plan.Value) plan.Value {
	return plan.Join(plan.Text("arn:"+b.plan.Partition.Name+":"+service+":"+b.plan.Region+":"), plan.Ref(plan.KindAccountID, ""), plan.Text(":"), resource)
}

func (m *machine) allowBoot() {
	folders := []string{"assets/" + m.name}
	if m.has(workerDuty) {
		folders = append(folders, "assets/"+workersRole) // whether or not this version of the pool shares
	} else if m.has(etcdDuty) {
		folders = append(folders, "assets/etcd")
	}
	folders = append([]string{"credentials/" + m.boot.Credentials.Role}, sorted.Copy(folders)...)
	m.boot.Needs = append(m.boot.Needs, iam.ReadFolders(m.plan, "Read the role's own config and credentials", folders, "kms:GenerateDataKey")...)
	m.allow("Tell CloudFormation how the boot went", plan.Ref(plan.KindStackID, ""), "cloudformation:SignalResource")
}
