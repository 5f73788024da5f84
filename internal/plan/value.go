package plan

import "github.com/kac-project/kac/internal/spec"

// Value is text that may be known only once the stacks exist: its parts, joined.
type Value []Part

// Part is literal text, or a reference to something that AWS names.
type Part struct {
	Kind       Kind
	Name       string          // the text, or which one of its kind
	Expression spec.Expression // for KindExpression
}

// Kind says what a Part stands for.
type Kind int

const (
	KindText       Kind = iota
	KindExpression      // a CloudFormation function that the user or a plugin wrote
	KindExport          // an export of a stack that is not the cluster's

	KindAccountID
	KindStackName // of the stack that holds the value
	KindStackID   // its ARN

	KindBucket       // the name of the bucket that the assets stack makes
	KindIssuerBucket // the name of the bucket that publishes the token issuer's documents

	KindVPC
	KindSubnet
	KindSecurityGroup // by SecurityGroup.Name

	KindLoadBalancerDNS // by LoadBalancer.Name; may hold capitals
	KindTargetGroup     // by LoadBalancer.Name

	KindGroupResource // the logical ID that a group's machines signal, by Group.Role
	KindEtcdVolume    // a volume ID, by member name

	KindServiceAccountRole // a role's ARN, by ServiceAccountRole.Name

	KindOutput // another of the cluster's outputs, as "<stack's base name>:<Output>"
)

// Text is a value that is known now.
func Text(s string) Value { return Value{{Kind: KindText, Name: s}} }

// Ref is a value that AWS decides. The name is empty where there is one of the kind.
func Ref(kind Kind, name string) Value { return Value{{Kind: kind, Name: name}} }

// Existing is the ID of a resource that the user named.
func Existing(id spec.ID) Value {
	if id == "" {
		return nil
	}
	if export, ok := id.Export(); ok {
		return Ref(KindExport, export)
	}
	return Text(string(id))
}

// Expression is text or a function that the user wrote.
func Expression(e spec.Expression) Value {
	if text, ok := e.(string); ok {
		return Text(text)
	}
	return Value{{Kind: KindExpression, Expression: e}}
}

// Join concatenates values.
func Join(values ...Value) Value {
	var joined Value
	for _, value := range values {
		for _, part := range value {
			if last := len(joined) - 1; last >= 0 && part.Kind == KindText && joined[last].Kind == KindText {
				joined[last].Name += part.Name
			} else {
				joined = append(joined, part)
			}
		}
	}
	return joined
}

// Literal returns the value's text, if all of it is known now.
func (v Value) Literal() (string, bool) {
	if len(v) == 1 && v[0].Kind == KindText {
		return v[0].Name, true
	}
	return "", len(v) == 0
}

// String names the kind for people.
func (k Kind) String() string {
	return [...]string{
		KindText: "text", KindExpression: "function", KindExport: "export",
		KindAccountID: "account ID", KindStackName: "stack name", KindStackID: "stack ARN",
		KindBucket: "bucket", KindIssuerBucket: "issuer bucket",
		KindVPC: "VPC", KindSubnet: "subnet", KindSecurityGroup: "security group",
		KindLoadBalancerDNS: "load balancer", KindTargetGroup: "target group",
		KindGroupResource: "group", KindEtcdVolume: "volume of",
		KindServiceAccountRole: "role", KindOutput: "output",
	}[k]
}
