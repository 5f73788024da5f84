apiVersion: v1
kind: ServiceAccount
metadata:
  name: aws-cloud-controller-manager
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aws-cloud-controller-manager
rules:
  - apiGroups:
      - ""
      - events.k8s.io
    resources:
      - events
    verbs:
      - create
      - patch
      - update
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
      - patch
      - update
      - delete
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
      - patch
      - update
  - apiGroups:
      - ""
    resources:
      - nodes/status
      - services/status
    verbs:
      - patch
      - update
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resourceNames:
      - cloud-controller-manager
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aws-cloud-controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: aws-cloud-controller-manager
subjects:
  - kind: ServiceAccount
    name: aws-cloud-controller-manager
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: aws-cloud-controller-manager
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
  - kind: ServiceAccount
    name: aws-cloud-controller-manager
    namespace: kube-system
---
apiVersion: v1
data:
  cloud.conf: |
    [Global]
    NodeIPFamilies=ipv4
    NodeIPFamilies=ipv6
kind: ConfigMap
metadata:
  name: aws-cloud-controller-manager
  namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aws-cloud-controller-manager
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: aws-cloud-controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: aws-cloud-controller-manager
    spec:
      containers:
        - args:
            - --cloud-provider=aws
            - --cluster-name=dual
            - --configure-cloud-routes=false
            - --bind-address=127.0.0.1
            - --v=2
            - --cloud-config=/etc/cloud-controller/cloud.conf
          env:
            - name: AWS_REGION
              value: us-west-2
          image: registry.k8s.io/provider-aws/cloud-controller-manager:v1.36.1
          name: cloud-controller-manager
          resources:
            requests:
              cpu: "100m"
              memory: "100Mi"
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - mountPath: /etc/cloud-controller
              name: config
              readOnly: true
      hostNetwork: true
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      priorityClassName: system-node-critical
      serviceAccountName: aws-cloud-controller-manager
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: aws-cloud-controller-manager
          name: config
