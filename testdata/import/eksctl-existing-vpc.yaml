apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: tenant, region: us-west-2, version: 1.30}
vpc:
  id: vpc-0a1b2c3d4e5f60718
  subnets:
    private:
      us-west-2a: {id: subnet-0a1b2c3d4e5f60001}
      apps: {id: subnet-0a1b2c3d4e5f60002}
managedNodeGroups:
  - name: apps
    privateNetworking: true
    subnets: [apps]
