daemonsetAffinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - key: node-role.kubernetes.io/control-plane
              operator: DoesNotExist
            - key: eks.amazonaws.com/nodegroup
              operator: DoesNotExist
enableASGLifecycleDraining: true
enableScheduledEventDraining: true
enableSpotInterruptionDraining: true
excludeFromLoadBalancers: true
nodeTerminationGracePeriod: 180
useHostNetwork: true
