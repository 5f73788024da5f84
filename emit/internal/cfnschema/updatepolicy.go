package cfnschema

import "sync"

// GroupUpdatePolicy describes the UpdatePolicy of an Auto Scaling group as if it were a type, since AWS's schemas leave it out.
// Source: "UpdatePolicy attribute" in CloudFormation's template reference.
var GroupUpdatePolicy = sync.OnceValue(func() *Type {
	of := func(jsonType string) *node { return &node{Type: []string{jsonType}} }
	closed := func(fields map[string]*node) *node {
		return &node{Type: []string{"object"}, Properties: fields, AdditionalProperties: new(false)}
	}
	return &Type{root: closed(map[string]*node{
		"AutoScalingInstanceRefresh": of("object"),
		"AutoScalingReplacingUpdate": of("object"),
		"AutoScalingScheduledAction": closed(map[string]*node{"IgnoreUnmodifiedGroupSizeProperties": of("boolean")}),
		"AutoScalingRollingUpdate": closed(map[string]*node{
			"MaxBatchSize": of("integer"), "MinInstancesInService": of("integer"),
			"MinActiveInstancesPercent": of("integer"), "MinSuccessfulInstancesPercent": of("integer"),
			"PauseTime": of("string"), "WaitOnResourceSignals": of("boolean"),
			"SuspendProcesses": {Type: []string{"array"}, Items: of("string")},
		}),
	})}
})
