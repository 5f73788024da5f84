package kac

// The shapes of text that recur. @expect words the error for a value that does not fit.

#ClusterName: =~"^[a-zA-Z]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$" @expect("a name of at most 63 letters, digits and inner hyphens that starts with a letter")

#Name: =~"^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$" @expect("a name of at most 40 lower-case letters, digits and inner hyphens")

#Region: =~"^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}$" @expect("an AWS region such as \"us-west-2\"")

#Account: =~"^[0-9]{12}$" @expect("an AWS account's 12 digits as text, such as \"111122223333\"")

#Zone: =~"^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}[a-z0-9-]+$" @expect("an availability zone such as \"us-west-2a\"")

#IP: =~"^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$" @expect("an IPv4 address such as \"10.0.0.4\"")

#CIDR: =~"^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$" @expect("an IPv4 range such as \"10.0.0.0/16\"")

#IPv6CIDR: =~"^(([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}|([0-9a-fA-F]{1,4}:){1,7}:|([0-9a-fA-F]{1,4}:){1,6}:[0-9a-fA-F]{1,4}|([0-9a-fA-F]{1,4}:){1,5}(:[0-9a-fA-F]{1,4}){1,2}|([0-9a-fA-F]{1,4}:){1,4}(:[0-9a-fA-F]{1,4}){1,3}|([0-9a-fA-F]{1,4}:){1,3}(:[0-9a-fA-F]{1,4}){1,4}|([0-9a-fA-F]{1,4}:){1,2}(:[0-9a-fA-F]{1,4}){1,5}|[0-9a-fA-F]{1,4}:(:[0-9a-fA-F]{1,4}){1,6}|:(:[0-9a-fA-F]{1,4}){1,7}|::)/(12[0-8]|1[01][0-9]|[1-9]?[0-9])$" @expect("an IPv6 range such as \"2001:db8::/64\"")

#Host: =~"^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$" @expect("a lower-case DNS name without a final dot, or an IPv4 address")

#URL: =~"^https?://[^\\s\"'\\\\]+$" @expect("an http or https URL")

#Port: int & >=1 & <=65535

#Version: =~"^1\\.[0-9]{1,3}(\\.[0-9]{1,3})?$" @expect("a version such as \"1.36.8\", without a leading v")

#AbsolutePath: =~"^(/[^/\\x00-\\x1f]+)+$" @expect("an absolute path such as \"/etc/motd\"")

#InstanceType: =~"^[a-z][a-z0-9-]*\\.[a-z0-9-]+$" @expect("an instance type such as \"m7i.large\"")

#ARN: =~"^arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:([0-9]{12}|aws)?:[^\\s]+$" @expect("an ARN")

#KMSKeyARN: =~"^arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[a-zA-Z0-9-]+$" @expect("the ARN of a KMS key, not of an alias")

#PolicyARN: =~"^arn:aws[a-z-]*:iam::([0-9]{12}|aws):policy/[\\w+=,.@/-]+$" @expect("the ARN of an IAM policy")

#ImageID: =~"^ami-[0-9a-f]{8,17}$" @expect("an image ID such as \"ami-0a1b2c3d4e5f60718\"")

// Wherever an existing resource is named, "export:NAME" takes it from another stack's export.

#VPCID: =~"^(vpc-[0-9a-f]{5,17}|export:[a-zA-Z0-9:-]+)$" @expect("a VPC ID such as \"vpc-0a1b2c3d\", or \"export:NAME\"")

#SubnetID: =~"^(subnet-[0-9a-f]{5,17}|export:[a-zA-Z0-9:-]+)$" @expect("a subnet ID such as \"subnet-0a1b2c3d\", or \"export:NAME\"")

#RouteTableID: =~"^(rtb-[0-9a-f]{5,17}|main|export:[a-zA-Z0-9:-]+)$" @expect("a route table ID such as \"rtb-0a1b2c3d\", \"main\", or \"export:NAME\"")

#GatewayID: =~"^(igw-[0-9a-f]{5,17}|export:[a-zA-Z0-9:-]+)$" @expect("an internet gateway ID such as \"igw-0a1b2c3d\", or \"export:NAME\"")

#EgressOnlyGatewayID: =~"^(eigw-[0-9a-f]{5,17}|export:[a-zA-Z0-9:-]+)$" @expect("an egress-only internet gateway ID such as \"eigw-0a1b2c3d\", or \"export:NAME\"")

#SecurityGroupID: =~"^(sg-[0-9a-f]{5,17}|export:[a-zA-Z0-9:-]+)$" @expect("a security group ID such as \"sg-0a1b2c3d\", or \"export:NAME\"")

#RoleARN: =~"^(arn:aws[a-z-]*:iam::[0-9]{12}:role/[\\w+=,.@/-]+|export:[a-zA-Z0-9:-]+)$" @expect("the ARN of an IAM role, or \"export:NAME\"")

#InstanceProfileARN: =~"^(arn:aws[a-z-]*:iam::[0-9]{12}:instance-profile/[\\w+=,.@/-]+|export:[a-zA-Z0-9:-]+)$" @expect("the ARN of an instance profile, or \"export:NAME\"")

#TargetGroupARN: =~"^(arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:targetgroup/[a-zA-Z0-9/-]+|export:[a-zA-Z0-9:-]+)$" @expect("the ARN of a target group, or \"export:NAME\"")

#Tags: [string]: string
