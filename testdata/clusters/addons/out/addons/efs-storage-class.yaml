apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: efs
parameters:
  directoryPerms: "700"
  fileSystemId: fs-0a1b2c3d4e5f60718
  provisioningMode: efs-ap
provisioner: efs.csi.aws.com
