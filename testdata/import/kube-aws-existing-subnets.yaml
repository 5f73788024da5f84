clusterName: tenant
externalDNSName: tenant.example.com
keyName: ops
region: us-west-2
kmsKeyArn: arn:aws:kms:us-west-2:111122223333:key/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f
vpc:
  idFromStackOutput: shared-Vpc
vpcCIDR: 10.20.0.0/16
subnets:
  - name: apps
    availabilityZone: us-west-2a
    id: subnet-0a1b2c3d
worker:
  nodePools:
    - name: apps
