apiVersion: v1
kind: ServiceAccount
metadata:
  name: flannel
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flannel
rules:
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flannel
subjects:
  - kind: ServiceAccount
    name: flannel
    namespace: kube-system
---
apiVersion: v1
data:
  cni-conf.json: |
    {
      "name": "flannel",
      "cniVersion": "1.0.0",
      "plugins": [
        {"type": "flannel", "delegate": {"hairpinMode": true, "isDefaultGateway": true}},
        {"type": "portmap", "capabilities": {"portMappings": true}}
      ]
    }
  net-conf.json: |
    {"Network": "10.2.0.0/16", "EnableIPv6": true, "IPv6Network": "fd00:10:2::/48", "Backend": {"Type": "vxlan"}}
kind: ConfigMap
metadata:
  name: flannel
  namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flannel
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flannel
  template:
    metadata:
      annotations:
        checksum/config: "8af13e14d29f0ef2797d519d8f95500b58c7f2151e0595f242cd7accc07c90cf"
      labels:
        app.kubernetes.io/name: flannel
    spec:
      containers:
        - command:
            - /opt/bin/flanneld
            - --ip-masq
            - --kube-subnet-mgr
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          image: ghcr.io/flannel-io/flannel:v0.28.9
          name: flannel
          resources:
            requests:
              cpu: "100m"
              memory: "50Mi"
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
                - NET_RAW
          volumeMounts:
            - mountPath: /run/flannel
              name: run
            - mountPath: /etc/kube-flannel
              name: config
            - mountPath: /run/xtables.lock
              name: xtables-lock
      hostNetwork: true
      initContainers:
        - command:
            - cp
            - -f
            - /flannel
            - /opt/cni/bin/flannel
          image: ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3
          name: install-plugin
          volumeMounts:
            - mountPath: /opt/cni/bin
              name: cni-bin
        - command:
            - cp
            - -f
            - /etc/kube-flannel/cni-conf.json
            - /etc/cni/net.d/10-flannel.conflist
          image: ghcr.io/flannel-io/flannel:v0.28.9
          name: install-config
          volumeMounts:
            - mountPath: /etc/cni/net.d
              name: cni-config
            - mountPath: /etc/kube-flannel
              name: config
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: flannel
          name: config
        - hostPath:
            path: /run/flannel
            type: DirectoryOrCreate
          name: run
        - hostPath:
            path: /opt/cni/bin
            type: DirectoryOrCreate
          name: cni-bin
        - hostPath:
            path: /etc/cni/net.d
            type: DirectoryOrCreate
          name: cni-config
        - hostPath:
            path: /run/xtables.lock
            type: FileOrCreate
          name: xtables-lock
