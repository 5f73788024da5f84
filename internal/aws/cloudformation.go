package aws

// DynamicReference starts what CloudFormation expands wherever a template spells it. It has no escape.
const DynamicReference = "{{resolve:"
