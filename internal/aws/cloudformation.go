package aws

// DynamicReference starts what CloudFormation expands wherever a template spells it. It has no escape.
const DynamicReference = "{{resolve:"

// MostUserDataBytes is what a launch template takes, before base64.
const MostUserDataBytes = 16 << 10
