package iam

import "github.com/kac-project/kac/internal/plan"

// BucketARN is that of the cluster's bucket.
func BucketARN(p *plan.Plan) plan.Value {
	return plan.Join(plan.Text("arn:"+p.Partition.Name+":s3:::"), p.Bucket)
}

// Objects is the ARN of the cluster's objects that match a pattern.
func Objects(p *plan.Plan, pattern string) plan.Value {
	return plan.Join(BucketARN(p), plan.Text("/"+p.Name+"/"+pattern))
}

// ReadFolders lets a role read some of the cluster's folders, and use the bucket's key for that and for moreKeyActions.
// It grants by prefix, never by hash, so that an old launch template still boots.
func ReadFolders(p *plan.Plan, reason string, folders []string, moreKeyActions ...string) []plan.Statement {
	read := plan.Statement{Reason: reason, Actions: []string{"s3:GetObject"}}
	for _, folder := range folders {
		read.Resources = append(read.Resources, Objects(p, folder+"/*"))
	}
	if p.KMSKeyARN == "" {
		return []plan.Statement{read}
	}
	return []plan.Statement{read, {
		Reason: "Decrypt what the role reads from S3", Actions: append([]string{"kms:Decrypt"}, moreKeyActions...),
		Resources: []plan.Value{plan.Text(p.KMSKeyARN)}, Conditions: []plan.Condition{ThroughService("s3", p.Region)},
	}}
}
