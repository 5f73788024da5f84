package main

const factsNotice = `Written by internal/tools/awsdata. Do not edit.

instancetypes.txt and capacity.txt are extracts of ec2/resources/instance_types.json.gz in moto %s
(https://github.com/getmoto/moto), by the moto authors, under the Apache License 2.0
(https://www.apache.org/licenses/LICENSE-2.0).

families.txt is an extract of moto's instance type offerings. zones.txt is one of those, and of helpers.py in cfn-lint %s
(https://github.com/aws-cloudformation/cfn-lint), copyright Amazon.com, Inc. or its affiliates, under MIT-0.
`

const schemasNotice = `Written by internal/tools/awsdata. Do not edit.

These are AWS's CloudFormation resource schemas, cut down to what kac checks, as patched and shipped in cfn-lint %s
(https://github.com/aws-cloudformation/cfn-lint), copyright Amazon.com, Inc. or its affiliates, under MIT-0.
`
