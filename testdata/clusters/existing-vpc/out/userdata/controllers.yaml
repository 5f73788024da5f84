#cloud-config
merge_how: "dict(no_replace,recurse_list)+list(append)"
runcmd:
  - [set, "-e"]
  - [systemctl, daemon-reload]
  - [set, "+e"]
  - [systemctl, enable, "--", kac-boot.service]
  - [systemctl, restart, "--no-block", "--", kac-boot.service]
write_files:
  - path: /etc/apt/apt.conf.d/90kac
    permissions: "0644"
    content: |
      Unattended-Upgrade::Automatic-Reboot "false";
      Unattended-Upgrade::Package-Blacklist { "containerd"; "docker"; "moby-"; "runc$"; };
  - path: /etc/containerd/config.toml
    permissions: "0644"
    content: |
      version = 3

      [plugins]
      [plugins.'io.containerd.cri.v1.images']
      [plugins.'io.containerd.cri.v1.images'.pinned_images]
      sandbox = 'registry.k8s.io/pause:3.10.1'

      [plugins.'io.containerd.cri.v1.images'.registry]
      config_path = '/etc/containerd/certs.d'

      [plugins.'io.containerd.cri.v1.runtime']
      [plugins.'io.containerd.cri.v1.runtime'.containerd]
      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes]
      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
      runtime_type = 'io.containerd.runc.v2'

      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
      SystemdCgroup = true
  - path: /etc/kac/bootstrap-token.json
    permissions: "0644"
    content: |
      {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
          "name": "bootstrap-token-kac-token-id",
          "namespace": "kube-system"
        },
        "stringData": {
          "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
          "description": "Workers join with this token.",
          "token-id": "kac-token-id",
          "token-secret": "kac-token-secret",
          "usage-bootstrap-authentication": "true"
        },
        "type": "bootstrap.kubernetes.io/token"
      }
  - path: /etc/kac/coredns-budget.json
    permissions: "0644"
    content: |
      {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {
          "name": "kac-coredns",
          "namespace": "kube-system"
        },
        "spec": {
          "maxUnavailable": 1,
          "selector": {
            "matchLabels": {
              "k8s-app": "kube-dns"
            }
          },
          "unhealthyPodEvictionPolicy": "AlwaysAllow"
        }
      }
  - path: /etc/kac/coredns.json
    permissions: "0644"
    content: |
      {}
  - path: /etc/kac/downloads
    permissions: "0644"
    content: |
      https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubelet https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubelet.sha256 /opt/bin/kubelet
      https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-static-2.3.7-linux-amd64.tar.gz https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-static-2.3.7-linux-amd64.tar.gz.sha256sum /opt/bin 1
      https://github.com/opencontainers/runc/releases/download/v1.5.3/runc.amd64 50dcc0b257d724fe07f3852c2dda52340223f038227c7572644eec870741223e /opt/bin/runc
      https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303 /opt/cni/bin 0
      https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubeadm https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubeadm.sha256 /opt/bin/kubeadm
      https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubectl https://dl.k8s.io/release/v1.35.12/bin/linux/amd64/kubectl.sha256 /opt/bin/kubectl
  - path: /etc/kac/encryption.json
    permissions: "0644"
    content: |
      {
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [
          {
            "providers": [
              {
                "secretbox": {
                  "keys": [
                    {
                      "name": "kac",
                      "secret": "kac-encryption-key"
                    }
                  ]
                }
              },
              {
                "identity": {}
              }
            ],
            "resources": [
              "secrets"
            ]
          }
        ]
      }
  - path: /etc/kac/helm/downloads
    permissions: "0644"
    content: |
      https://get.helm.sh/helm-v4.3.2-linux-amd64.tar.gz d1c0278d46beab79582d7e50f5b3dc206944ba8e577cde618513fd07daa53983 /opt/bin 1 linux-amd64/helm
  - path: /etc/kac/kubeadm.yaml
    permissions: "0644"
    content: |
      {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "bootstrapTokens": [
          {
            "ttl": "1m0s"
          }
        ],
        "kind": "InitConfiguration",
        "nodeRegistration": {
          "criSocket": "unix:///run/containerd/containerd.sock",
          "ignorePreflightErrors": [
            "ExternalEtcdVersion"
          ],
          "name": "kac-node-name.invalid",
          "taints": [
            {
              "key": "node-role.kubernetes.io/control-plane",
              "effect": "NoSchedule"
            }
          ]
        },
        "timeouts": {
          "kubernetesAPICall": "3m0s"
        }
      }
      ---
      {
        "apiServer": {
          "certSANs": [
            "kac-load-balancer-1.invalid"
          ],
          "extraArgs": [
            {
              "name": "api-audiences",
              "value": "https://kubernetes.default.svc.cluster.local"
            },
            {
              "name": "encryption-provider-config",
              "value": "/etc/kubernetes/pki/encryption.json"
            },
            {
              "name": "profiling",
              "value": "false"
            },
            {
              "name": "service-account-issuer",
              "value": "https://kubernetes.default.svc.cluster.local"
            },
            {
              "name": "service-account-issuer",
              "value": "https://kac-issuer.invalid"
            },
            {
              "name": "shutdown-delay-duration",
              "value": "30s"
            },
            {
              "name": "shutdown-watch-termination-grace-period",
              "value": "5s"
            }
          ],
          "extraVolumes": []
        },
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "certificateValidityPeriod": "8760h0m0s",
        "clusterName": "shared",
        "controlPlaneEndpoint": "kac-api-host.invalid:6443",
        "controllerManager": {
          "extraArgs": [
            {
              "name": "cluster-signing-cert-file",
              "value": "/etc/kubernetes/pki/ca-signer.crt"
            },
            {
              "name": "flex-volume-plugin-dir",
              "value": "/opt/libexec/kubernetes/kubelet-plugins/volume/exec/"
            },
            {
              "name": "node-cidr-mask-size",
              "value": "24"
            },
            {
              "name": "profiling",
              "value": "false"
            }
          ],
          "extraVolumes": []
        },
        "etcd": {
          "external": {
            "caFile": "/etc/kubernetes/pki/etcd-ca.crt",
            "certFile": "/etc/kubernetes/pki/etcd-client.crt",
            "endpoints": [
              "https://172.31.16.200:2379",
              "https://172.31.32.200:2379",
              "https://172.31.48.200:2379"
            ],
            "keyFile": "/etc/kubernetes/pki/etcd-client.key"
          }
        },
        "kind": "ClusterConfiguration",
        "kubernetesVersion": "v1.35.12",
        "networking": {
          "podSubnet": "10.2.0.0/16",
          "serviceSubnet": "10.3.0.0/16"
        },
        "scheduler": {
          "extraArgs": [
            {
              "name": "profiling",
              "value": "false"
            }
          ],
          "extraVolumes": []
        }
      }
      ---
      {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration"
      }
  - path: /etc/kac/kubelet.flags
    permissions: "0644"
    content: |
      --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf
      --cloud-provider=external
      --config=/etc/kac/kubelet.yaml
      --kubeconfig=/etc/kubernetes/kubelet.conf
  - path: /etc/kac/kubelet.yaml
    permissions: "0644"
    content: |
      {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "authentication": {
          "anonymous": {
            "enabled": false
          },
          "webhook": {
            "enabled": true
          },
          "x509": {
            "clientCAFile": "/etc/kubernetes/pki/ca.crt"
          }
        },
        "authorization": {
          "mode": "Webhook"
        },
        "cgroupDriver": "systemd",
        "clusterDNS": [
          "10.3.0.10"
        ],
        "clusterDomain": "cluster.local",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "kind": "KubeletConfiguration",
        "registerWithTaints": [
          {
            "key": "node-role.kubernetes.io/control-plane",
            "effect": "NoSchedule"
          }
        ],
        "resolvConf": "/run/kac/resolv.conf",
        "rotateCertificates": true,
        "staticPodPath": "/etc/kubernetes/manifests",
        "volumePluginDir": "/opt/libexec/kubernetes/kubelet-plugins/volume/exec/"
      }
  - path: /etc/kac/node.env
    permissions: "0644"
    content: |
      KAC_ADDONS_ASSETS='shared/assets/controllers'
      KAC_ADDONS_PARAMETER='/kac/shared/addons'
      KAC_ADDONS_RESULT='shared/addons/result'
      KAC_API_PORT='6443'
      KAC_API_SERVICE='10.3.0.1'
      KAC_CREDENTIALS='bootstrap-token ca.crt ca.key encryption-key etcd-ca.crt etcd-client.crt etcd-client.key front-proxy-ca.crt front-proxy-ca.key sa.key sa.pub'
      KAC_CREDENTIALS_PREFIX='shared/credentials/controllers'
      KAC_DOMAIN='amazonaws.com'
      KAC_DUTIES='controller'
      KAC_ETCD_ENDPOINTS='https://172.31.16.200:2379,https://172.31.32.200:2379,https://172.31.48.200:2379'
      KAC_HOME='stack'
      KAC_KMS_KEY=''
      KAC_KUBEADM_SETTINGS='KAC_NODE_NAME KAC_LOAD_BALANCER_1 KAC_API_HOST KAC_ISSUER'
      KAC_PATIENCE='1080'
      KAC_PROXY_METRICS='127.0.0.1:10249'
      KAC_REGION='us-east-1'
      KAC_RENEW_WITHIN='10512000'
      KAC_REPORTS_PREFIX='shared/reports'
      KAC_ROTATION_FILES='ca.bridge encryption-key.accepted bootstrap-token.accepted history'
      KAC_SKIP_PHASES=''
      KAC_VERSION='v1.35.12'
  - path: /etc/kac/rotation.json
    permissions: "0644"
    content: |
      {
        "apiVersion": "v1",
        "items": [
          {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
              "name": "kac-rotation",
              "namespace": "kube-system"
            }
          },
          {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {
              "name": "kac-rotation",
              "namespace": "kube-system"
            },
            "rules": [
              {
                "apiGroups": [
                  ""
                ],
                "resourceNames": [
                  "kac-rotation"
                ],
                "resources": [
                  "configmaps"
                ],
                "verbs": [
                  "get"
                ]
              }
            ]
          },
          {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {
              "name": "kac-rotation",
              "namespace": "kube-system"
            },
            "roleRef": {
              "apiGroup": "rbac.authorization.k8s.io",
              "kind": "Role",
              "name": "kac-rotation"
            },
            "subjects": [
              {
                "apiGroup": "rbac.authorization.k8s.io",
                "kind": "Group",
                "name": "system:nodes"
              }
            ]
          }
        ],
        "kind": "List"
      }
  - path: /etc/needrestart/conf.d/90-kac.conf
    permissions: "0644"
    content: |
      $nrconf{override_rc}{qr(^(containerd|etcd|kubelet|kac-.*)\.service$)} = 0;
  - path: /etc/sysctl.d/50-kac.conf
    permissions: "0644"
    content: |
      net.ipv4.ip_forward = 1
      net.bridge.bridge-nf-call-iptables = 1
  - path: /etc/systemd/network/50-kac-pods.link
    permissions: "0644"
    content: |
      [Match]
      OriginalName=flannel* cni* veth* cali* vxlan* cilium* lxc*

      [Link]
      MACAddressPolicy=none
  - path: /etc/systemd/system/containerd.service
    permissions: "0644"
    content: |
      [Unit]
      Description=containerd
      After=network.target
      StartLimitIntervalSec=0
      [Service]
      Type=notify
      Environment=PATH=/opt/bin:/usr/sbin:/usr/bin:/sbin:/bin
      EnvironmentFile=-/etc/kac/proxy.env
      ExecStart=/usr/bin/env /opt/bin/containerd --config /etc/containerd/config.toml
      SyslogIdentifier=containerd
      Restart=always
      RestartSec=2
      Delegate=yes
      KillMode=process
      TasksMax=infinity
      LimitNOFILE=1048576
      OOMScoreAdjust=-999
  - path: /etc/systemd/system/kac-addons.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Apply the cluster's add-ons
      StartLimitIntervalSec=0
      [Service]
      Type=oneshot
      ExecStart=/usr/bin/env /opt/kac/bin/addons
      SyslogIdentifier=kac-addons
      TimeoutStartSec=1h
      SuccessExitStatus=1
      SyslogLevel=notice
      LogLevelMax=notice
  - path: /etc/systemd/system/kac-addons.timer
    permissions: "0644"
    content: |
      [Unit]
      Description=Look for changed add-ons
      [Timer]
      OnActiveSec=0
      OnUnitInactiveSec=10s
      AccuracySec=1s
  - path: /etc/systemd/system/kac-boot.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Bring the machine to its duties in the cluster
      Wants=network-online.target
      After=network-online.target
      StartLimitIntervalSec=0
      [Service]
      Type=oneshot
      RemainAfterExit=yes
      ExecStart=/usr/bin/env /opt/kac/bin/boot
      SyslogIdentifier=kac-boot
      Restart=on-failure
      RestartSec=10
      [Install]
      WantedBy=multi-user.target
  - path: /etc/systemd/system/kac-drain.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Drain the node before its machine ends
      StartLimitIntervalSec=0
      [Service]
      ExecStart=/usr/bin/env /opt/kac/bin/drain
      SyslogIdentifier=kac-drain
      Restart=on-failure
      RestartSec=5
  - path: /etc/systemd/system/kac-refresh.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Take up renewed credentials
      [Service]
      Type=oneshot
      ExecStart=/usr/bin/env /opt/kac/bin/refresh
      SyslogIdentifier=kac-refresh
      TimeoutStartSec=30min
  - path: /etc/systemd/system/kac-refresh.timer
    permissions: "0644"
    content: |
      [Unit]
      Description=Take up renewed credentials every hour
      [Timer]
      OnActiveSec=5min
      OnUnitInactiveSec=30min
      RandomizedDelaySec=30min
  - path: /etc/systemd/system/kac-watch.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Watch for new credentials
      StartLimitIntervalSec=0
      [Service]
      ExecStart=/usr/bin/env /opt/kac/bin/watch
      SyslogIdentifier=kac-watch
      Restart=on-failure
      RestartSec=30
  - path: /etc/systemd/system/kubelet.service
    permissions: "0644"
    content: |
      [Unit]
      Description=kubelet
      Wants=containerd.service
      After=containerd.service
      StartLimitIntervalSec=0
      [Service]
      ExecStart=/usr/bin/env /opt/kac/bin/run-kubelet
      SyslogIdentifier=kubelet
      Restart=always
      RestartSec=2
  - path: /opt/kac/bin/addons
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      source /opt/kac/lib/helm.sh
      source /opt/kac/lib/install.sh
      SET=$STATE/addons RESULT=$STATE/addons-result WORDS=$RUN/addons-words
      set_digest=- values_digest=-
      publish() {
        local new=$RUN/addons-result
        { echo "$1 $set_digest $values_digest $2" && tail --bytes 20000 "$WORDS"; } >"$new"
        if differs "$new" "$RESULT"; then
          cat "$new" >&2
          if in_stack; then bucket_put "$KAC_ADDONS_RESULT" "$new" || return; fi
          replace "$RESULT" <"$new"
        fi
      }
      conclude() {
        touch "$STATE/addons-tried"
        publish "$@"
        exit 0
      }
      fetch_file() {
        if [[ -e $SET/$2 && $(sha256 "$SET/$2") == "$1" ]]; then return; fi
        if in_stack; then s3 "$KAC_ADDONS_ASSETS/$1" --output "$SET/new"; else cp "/etc/kac/addons/$2" "$SET/new"; fi || { say "cannot fetch addons/$2" && return 1; }
        [[ $(sha256 "$SET/new") == "$1" ]] || { say "wrong checksum: addons/$2 is not $1" && return 1; }
        mv "$SET/new" "$SET/$2"
      }
      current_set() {
        local answer
        if ! in_stack; then
          sha256 /etc/kac/addons/list
        elif ! answer=$(aws_call ssm / -H 'X-Amz-Target: AmazonSSM.GetParameter' -H 'Content-Type: application/x-amz-json-1.1' \
          --data "{\"Name\": \"$KAC_ADDONS_PARAMETER\"}") || ! json_text "$answer" Value; then
          say "cannot read the parameter $KAC_ADDONS_PARAMETER: $answer"
          return 1
        fi
      }
      read_output() {
        local key="<OutputKey>$3</OutputKey>" before after text='' entity
        if [[ $2 != *"$key"* ]]; then return; fi
        before=${2%%"$key"*} after=${2#*"$key"}
        if [[ ${before##*<member>}${after%%</member>*} =~ \<OutputValue\>([^\<]*) ]]; then text=${BASH_REMATCH[1]}; fi
        for entity in 'lt <' 'gt >' 'quot "' '#34 "' "apos '" "#39 '" $'#xA \n' $'#xD \r' $'#x9 \t' 'amp &'; do
          text=${text//"&${entity% *};"/"${entity#* }"}
        done
        printf -v "$1" %s "$text"
      }
      read_values() {
        local name stack output lines=''
        local -A described
        while read -r -u 3 _ name stack output; do
          if in_stack; then
            if [[ -z ${described[$stack]:-} ]] && ! described[$stack]=$(aws_query cloudformation 2010-05-15 DescribeStacks "StackName=$stack"); then
              [[ ${described[$stack]} == *'does not exist'* ]] || { say "cannot describe $stack: ${described[$stack]}" && return 1; }
            fi
            read_output "$name" "${described[$stack]}" "$output"
          fi
          export "${name?}"
          lines+=$name=${!name:-}$'\n'
        done 3< <(grep '^value ' "$SET/list")
        values_digest=$(printf %s "$lines" | sha256sum) values_digest=${values_digest%% *}
      }
      fetch_set() {
        local current digest name
        current=$(current_set) && set_digest=$current && mkdir -p "$SET" && fetch_file "$set_digest" list || return
        while read -r -u 3 _ digest name; do fetch_file "$digest" "$name" || return; done 3< <(grep '^file ' "$SET/list")
      }
      rests() {
        local rounds=0 subject=''
        if [[ -e $RUN/$1 ]]; then read -r rounds subject <"$RUN/$1"; fi
        if [[ $subject != "$2" ]]; then rounds=0; fi
        echo "$((rounds + 1)) $2" >"$RUN/$1"
        ((rounds >= $3 && rounds % $4 > 0))
      }
      install_helm() {
        local download
        if ! differs /etc/kac/helm/downloads "$STATE/helm-installed"; then return; fi
        grep -Eq '^crds | release ' "$SET/list" || [[ $(addons_state '{.data.inventory}') == *' release '* ]] || return 0
        read -r -a download </etc/kac/helm/downloads
        (DEADLINE=0 && install_download "${download[@]}") && helm version >/dev/null && replace "$STATE/helm-installed" </etc/kac/helm/downloads
      }
      exec 9>"$RUN/addons.lock"
      flock 9
      again=${1:-}
      fetch_set 2>"$WORDS" || conclude failed "$(date +%s)"
      if [[ -z $again ]] && grep -q '^value ' "$SET/list" && settled=$(grep -s "^applied $set_digest " "$RESULT") && rests addons-settled "$settled" 24 12; then exit 0; fi
      read_values 2>"$WORDS" || conclude failed "$(date +%s)"
      : >"$WORDS"
      export KAC_WANTED="$set_digest $values_digest"
      version=$(sed -n 's/^kubernetes //p' "$SET/list")
      if is_older "$KAC_VERSION" "$version"; then
        touch "$STATE/addons-tried"
        exit 0
      fi
      if ! in_stack && [[ -z $again ]] && grep -qs "^applied $KAC_WANTED " "$RESULT"; then exit 0; fi
      state=$(addons_state '{.metadata.resourceVersion},{.data.kubernetes},{.data.applied}')
      IFS=, read -r revision last_tried applied <<<"$state"
      if [[ $applied == "$KAC_WANTED" && -z $again && -e $STATE/addons-tried ]]; then
        rm -f "$RUN/addons-failing"
        conclude applied "$revision"
      fi
      older=$(older_controllers "$version")
      if [[ -n $older || (-e $STATE/addons-left && $version == "$KAC_VERSION" && $last_tried != "$version") ]]; then
        echo "the add-ons are for Kubernetes $version, and wait for a controller that starts when no older one serves${older:+: ${older//$'\n'/ }}" >"$WORDS"
        conclude waiting 0
      fi
      if [[ -z $again ]] && rests addons-failing "$KAC_WANTED" 8 4; then exit 0; fi
      if [[ $applied != "$KAC_WANTED" ]] && ! grep -qs "^[a-z]* $KAC_WANTED " "$RESULT"; then publish applying 0 || true; fi
      install_helm 2>"$WORDS" || true
      sed "s|server: .*|server: https://$KAC_NODE_IP:6443|" /etc/kubernetes/admin.conf | replace "$RUN/addons.conf"
      log_helm_in
      status=0
      KAC_ADOPT=yes KUBECONFIG=$RUN/addons.conf "$BASH" "$SET/apply.sh" 2>>"$WORDS" || status=$?
      case $status in
        0) : >"$WORDS" && conclude applied 0 ;;
        75) ;;
        *) conclude failed "$(date +%s)" ;;
      esac
  - path: /opt/kac/bin/boot
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      source /opt/kac/lib/disks.sh
      source /opt/kac/lib/install.sh
      trap '(($? == 0)) || report FAILURE' EXIT
      trap 'trap - EXIT; exit 143' TERM
      identify() {
        local zone address
        KAC_INSTANCE=$(imds instance-id) && zone=$(imds placement/availability-zone) && address=$(imds local-ipv4) || return
        printf '%s=%q\n' KAC_INSTANCE "$KAC_INSTANCE" KAC_PROVIDER_ID "aws:///$zone/$KAC_INSTANCE" \
          KAC_NODE_NAME "${KAC_NODE_NAME:-$KAC_INSTANCE}" KAC_NODE_IP "${KAC_NODE_IP:-$address}" | replace "$STATE/identity.env"
        source "$STATE/identity.env"
      }
      if [[ -n ${KAC_TRUST_COMMAND:-} ]]; then
        "$KAC_TRUST_COMMAND"
        touch "$RUN/just-installed"
      fi
      if [[ ! -e $STATE/identity.env ]]; then
        if in_stack; then
          patiently "the instance's metadata" identify
        else
          identify || say "this is no EC2 instance, so the cloud controller will leave it alone"
        fi
      fi
      if in_stack && [[ $KAC_DUTIES != etcd ]]; then systemctl start kac-drain.service; fi
      mount_disks
      if have_credentials; then
        (flock 9 && fetch_credentials) 9>"$RUN/refresh.lock" || say "starting with the credentials that the machine has"
      else
        patiently "the credentials" fetch_credentials
      fi
      systemctl start kac-refresh.timer kac-watch.service
      install_downloads
      for duty in $KAC_DUTIES; do "${duty}_start"; done
      patiently CloudFormation report SUCCESS
      touch "$RUN/booted"
      say "the machine is ready"
  - path: /opt/kac/bin/drain
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      HOOK=kac-drain
      CONTROLLER_MANAGER=/etc/kubernetes/manifests/kube-controller-manager.yaml
      is_ending() { [[ $(imds autoscaling/target-lifecycle-state) == Terminated ]] || imds spot/instance-action >/dev/null; }
      autoscaling() { aws_query autoscaling 2011-01-01 "$@"; }
      find_hook() {
        local answer
        if answer=$(autoscaling DescribeAutoScalingInstances "InstanceIds.member.1=$KAC_INSTANCE") && [[ $answer =~ \<AutoScalingGroupName\>([^<]+) ]]; then
          group=${BASH_REMATCH[1]}
          if answer=$(autoscaling DescribeLifecycleHooks "AutoScalingGroupName=$group"); then
            if [[ $answer == *"<LifecycleHookName>$HOOK<"* ]]; then return; fi
            exit 0
          fi
        fi
        if [[ $answer == *AccessDenied* ]]; then exit 0; fi
        fail "cannot find the group's lifecycle hook: $answer"
      }
      cordon() {
        local answer
        answer=$(as_kubelet "/nodes/$KAC_NODE_NAME" --request PATCH --header 'Content-Type: application/merge-patch+json' \
          --data '{"metadata": {"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": "true"}}, "spec": {"unschedulable": true}}') ||
          [[ $answer == *'"NotFound"'* ]]
      }
      list_pods() {
        local pods line name='' namespace='' uid=''
        pods=$(as_kubelet "/pods?pretty=true&fieldSelector=spec.nodeName%3D$KAC_NODE_NAME" \
          --header 'Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1') || return
        while IFS= read -r line; do
          case $line in
          '        "name": '*) name=$(json_text "$line" name) ;;
          '        "namespace": '*) namespace=$(json_text "$line" namespace) ;;
          '        "uid": '*) uid=$(json_text "$line" uid) ;;
          '            "kind": "DaemonSet"'* | '            "kind": "Node"'*) name= ;;
          '    }'*) if [[ -n $name ]]; then echo "$namespace $name $uid"; fi ;;
          esac
        done <<<"$pods"
      }
      evict() {
        local present namespace name uid answer gone=0
        present=$(list_pods) || return
        while read -r namespace name uid; do
          if [[ -z $uid || $present != *"$uid"* ]]; then continue; fi
          gone=1
          answer=$(as_kubelet "/namespaces/$namespace/pods/$name/eviction" --header 'Content-Type: application/json' \
            --data "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$name\"}}" 2>&1) ||
            say "$namespace/$name stays for now: $(json_text "$answer" message || echo "$answer")"
        done <<<"$1"
        return "$gone"
      }
      pause() {
        sleep 3
        if [[ -e $CONTROLLER_MANAGER ]] &&
          ! curl --silent --output /dev/null --max-time 4 --retry 2 --retry-all-errors --cacert "$PKI/ca.crt" "$(api_server)/livez"; then
          rm "$CONTROLLER_MANAGER"
        fi
      }
      until is_ending 2>/dev/null; do sleep 5; done
      find_hook
      if [[ $KAC_DUTIES == controller && ! -e $RUN/booted ]]; then systemctl stop kac-boot.service kac-addons.service; fi
      if [[ -e $KUBELET_CERTIFICATE ]]; then
        say "the machine is about to end, so its node is drained"
        until cordon && pods=$(list_pods); do pause; done
        until evict "$pods"; do pause; done
      fi
      say "no pod is left to move"
      DEADLINE=$((SECONDS + KAC_PATIENCE))
      patiently "Auto Scaling" autoscaling CompleteLifecycleAction "AutoScalingGroupName=$group" "LifecycleHookName=$HOOK" \
        "InstanceId=$KAC_INSTANCE" LifecycleActionResult=CONTINUE >/dev/null
  - path: /opt/kac/bin/refresh
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      source /opt/kac/lib/report.sh
      exec 9>"$RUN/refresh.lock"
      flock 9
      rm -f "$RUN/settled"
      trap '(($? == 0)) || send_excuse "it has failed: see journalctl -u kac-watch -u kac-refresh"' EXIT
      status=0
      if ! fetch_credentials; then
        in_stack || fail "the credentials in $CREDENTIALS are not whole"
        status=1
      fi
      fill_logins
      [[ -e $RUN/booted ]] || exit "$status"
      taken=$(digests $KAC_CREDENTIALS $KAC_ROTATION_FILES)
      for duty in $KAC_DUTIES; do "${duty}_refresh" "$@"; done
      ((status == 0)) || fail "cannot fetch the credentials"
      send_report "$taken"
      touch "$RUN/settled"
  - path: /opt/kac/bin/run-kubelet
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      resolver=/run/systemd/resolve/resolv.conf
      [[ -e $resolver ]] || resolver=/etc/resolv.conf
      ln -sf "$resolver" "$RUN/resolv.conf"
      cp "$PKI/ca.crt" "$RUN/kubelet-ca.crt"
      grep -qs -e serverTLSBootstrap -e rotate-server-certificates /etc/kac/kubelet.{yaml,flags} || rm -f "$SERVING_CERTIFICATE"
      mapfile -t flags </etc/kac/kubelet.flags
      if [[ -n ${KAC_PROVIDER_ID:-} ]]; then flags+=("--provider-id=$KAC_PROVIDER_ID"); else flags+=(--cloud-provider=); fi
      if [[ -n ${KAC_DUAL_STACK:-} ]]; then KAC_NODE_IP+=,$(imds ipv6); fi
      exec kubelet "--hostname-override=$KAC_NODE_NAME" "--node-ip=$KAC_NODE_IP" "${flags[@]}"
  - path: /opt/kac/bin/watch
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      seen=
      while true; do
        pause=30
        offer=$(offered) || offer=$seen
        if [[ $offer != "$seen" ]]; then
          seen=$offer due=yes pause=5
        elif [[ -n ${due:-} || -e $RUN/booted && ! -e $RUN/settled ]]; then
          if /opt/kac/bin/refresh; then due='' pause=5; fi
        fi
        sleep "$pause"
      done
  - path: /opt/kac/lib/addons.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/coredns.sh
      serving_targets() {
        local answer
        answer=$(aws_query elasticloadbalancing 2015-12-01 DescribeTargetHealth "TargetGroupArn=$KAC_TARGET_GROUP") || return
        tr -d '\n' <<<"$answer" | sed 's/<member>/\n/g' | sed -E '/(draining|unused)<\/State>/d'
      }
      is_older() { ! printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }
      older_controllers() {
        local nodes name version targets
        nodes=$(kube get nodes --selector node-role.kubernetes.io/control-plane \
          --output 'jsonpath={range .items[*]}{.metadata.name} {.status.nodeInfo.kubeletVersion}{"\n"}{end}') || return
        while read -r name version; do
          is_older "$version" "$1" || continue
          if in_stack; then
            targets=$(serving_targets) || return
            if [[ $targets != *"<Id>$name</Id>"* ]]; then continue; fi
          fi
          echo "$name"
        done <<<"$nodes"
      }
      kube_proxy_has_synced() {
        curl --fail --silent --noproxy '*' --max-time 5 "http://$KAC_PROXY_METRICS/metrics" |
          grep '^kubeproxy_sync_proxy_rules_last_timestamp_seconds.*IPv4.* [1-9]' >/dev/null
      }
      kube_proxy_settings() {
        kube_system get daemonset/kube-proxy configmap/kube-proxy --ignore-not-found --output 'jsonpath={.items[*].spec.template}{.items[*].data}'
      }
      delete_own_kube_proxy() {
        local delete=(delete pods --selector k8s-app=kube-proxy --field-selector "spec.nodeName=$KAC_NODE_NAME")
        kube_system "${delete[@]}" --timeout 20s || kube_system "${delete[@]}" --force
      }
      update_kube_proxy() {
        local before after
        before=$(patiently "kube-proxy's settings" kube_proxy_settings)
        patiently kube-proxy kubeadm init phase addon kube-proxy --config "$KUBEADM_CONFIG"
        after=$(patiently "kube-proxy's settings" kube_proxy_settings)
        if [[ -n $before && $before != "$after" ]]; then patiently "the old kube-proxy to end" delete_own_kube_proxy; fi
        patiently "the new kube-proxy" kube_proxy_has_synced
      }
      addons_state() { kube_system get configmap kac-addons --ignore-not-found --output "jsonpath=$1"; }
      addons_settled() {
        { [[ -e $STATE/addons-tried ]] || ((SECONDS >= $1)); } && [[ $(addons_state '{.data.ready}') == yes ]]
      }
      update_addons() {
        local older
        if [[ ! -e $STATE/addons-updated && ! -e $STATE/addons-left ]]; then
          older=$(patiently "the other controllers' versions" older_controllers "$KAC_VERSION")
          if [[ -n $older ]]; then
            say "kube-proxy, CoreDNS and the add-ons stay as they are, since an older controller serves: ${older//$'\n'/ }"
            touch "$STATE/addons-left"
          else
            skips addon/kube-proxy || update_kube_proxy
            skips addon/coredns || patiently CoreDNS update_coredns
            systemctl start kac-addons.timer
            patiently "the add-ons" addons_settled $((SECONDS + (DEADLINE - SECONDS) / 4))
            touch "$STATE/addons-updated"
          fi
        fi
        systemctl start kac-addons.timer
      }
  - path: /opt/kac/lib/admission.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/token.sh
      AUTHENTICATOR=https://127.0.0.1:21362
      ROSTER=$RUN/roster
      SHARED_TOKEN_DESCRIPTION='Workers join with this token.'
      admits() { [[ " ${KAC_ADMITS:-token} " == *" $1 "* ]]; }
      if admits iam; then source /opt/kac/lib/roster.sh; fi
      ask_authenticator() {
        curl --fail --silent --noproxy '*' --max-time 5 --cacert "$STATE/authenticator/cert.pem" "$AUTHENTICATOR/$1"
      }
      start_authenticator() {
        admits iam || return 0
        mkdir -p "$PKI"
        systemctl start kac-authenticator.service
        patiently "the authenticator" ask_authenticator healthz >/dev/null
      }
      admit_workers() {
        if admits iam && { ! admits token || token_is_revoked; }; then return; fi
        admit_token
      }
      start_admitting() {
        patiently "the bootstrap token" admit_workers
        admits iam || return 0
        systemctl start kac-admit.service
        [[ -e $STATE/signalled ]] || patiently "the roster" test -e "$ROSTER"
      }
      revoke_tokens_but() {
        local secrets name description
        secrets=$(kube get secrets --namespace kube-system --field-selector type=bootstrap.kubernetes.io/token \
          --output 'jsonpath={range .items[*]}{.metadata.name} {.data.description}{"\n"}{end}') || return
        while read -r name description; do
          if [[ $description == "$(printf %s "$SHARED_TOKEN_DESCRIPTION" | base64)" && " $* " != *" ${name#bootstrap-token-} "* ]]; then
            kube delete secret "$name" --namespace kube-system --ignore-not-found || return
          fi
        done <<<"$secrets"
      }
  - path: /opt/kac/lib/aws.sh
    permissions: "0644"
    content: |
      imds() {
        local base=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} token
        local options=(--fail --silent --show-error --noproxy '*' --max-time 5)
        token=$(curl "${options[@]}" -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${base%/}/latest/api/token") &&
          curl "${options[@]}" -H "X-aws-ec2-metadata-token: $token" "${base%/}/latest/meta-data/$1"
      }
      json_text() {
        [[ $1 =~ \"$2\"[[:space:]]*:[[:space:]]*\"([^\"]+)\" ]] && printf %s "${BASH_REMATCH[1]}"
      }
      aws_call() {
        local base=${AWS_ENDPOINT_URL:-https://$1.$KAC_REGION.$KAC_DOMAIN} role keys
        role=$(imds iam/security-credentials/) && keys=$(imds "iam/security-credentials/$role") || return
        printf 'user = "%s:%s"\nheader = "x-amz-security-token: %s"\n' \
          "$(json_text "$keys" AccessKeyId)" "$(json_text "$keys" SecretAccessKey)" "$(json_text "$keys" Token)" |
          curl --config - --fail-with-body --silent --show-error --connect-timeout 10 --speed-limit 1 --speed-time 60 \
            --aws-sigv4 "aws:amz:$KAC_REGION:$1" "${@:3}" "${base%/}$2"
      }
      aws_query() {
        local field form=()
        for field in "Version=$2" "Action=$3" "${@:4}"; do form+=(--data-urlencode "$field"); done
        aws_call "$1" / "${form[@]}"
      }
      sha256() {
        local line
        line=$(sha256sum <"$1") && printf %s "${line%% *}"
      }
      s3() {
        aws_call s3 "/$KAC_BUCKET/$1" -H "x-amz-content-sha256: $(sha256 /dev/null)" "${@:2}"
      }
      signal() {
        local id answer=
        id=$(imds instance-id) || return
        answer=$(aws_query cloudformation 2010-05-15 SignalResource \
          "StackName=$KAC_STACK" "LogicalResourceId=$KAC_RESOURCE" "UniqueId=$id" "Status=$1") ||
          [[ $answer == *ValidationError* ]]
      }
  - path: /opt/kac/lib/bucket.sh
    permissions: "0644"
    content: |
      bucket_listing() { aws_call s3 "/$KAC_BUCKET?list-type=2&prefix=${1//\//%2F}" -H "x-amz-content-sha256: $(sha256 /dev/null)"; }
      upload() { aws_call s3 "/$KAC_BUCKET/$1" -H "x-amz-content-sha256: $(sha256 "$2")" --upload-file "$2" "${@:3}"; }
      bucket_put() {
        local answer
        if [[ -z $KAC_KMS_KEY ]]; then
          upload "$1" "$2" -H 'x-amz-server-side-encryption: AES256'
        elif ! answer=$(upload "$1" "$2" -H 'x-amz-server-side-encryption: aws:kms' -H "x-amz-server-side-encryption-aws-kms-key-id: $KAC_KMS_KEY"); then
          [[ $answer == *SignatureDoesNotMatch* ]] || { say "$answer" && return 1; }
          say "this curl cannot name a KMS key, so $1 gets the bucket's default encryption"
          upload "$1" "$2"
        fi
      }
  - path: /opt/kac/lib/common.sh
    permissions: "0644"
    content: |
      set -euo pipefail
      export PATH=/opt/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LC_ALL=C
      CREDENTIALS=/etc/kac/credentials
      STATE=/var/lib/kac
      RUN=/run/kac
      mkdir -p "$STATE" "$RUN"
      source /etc/kac/node.env
      for file in /etc/kac/deploy.env "$STATE/identity.env"; do
        if [[ -e $file ]]; then source "$file"; fi
      done
      if [[ -e /etc/kac/proxy.env ]]; then
        set -a
        source /etc/kac/proxy.env
        set +a
      fi
      for library in aws bucket credentials logins $KAC_DUTIES; do source "/opt/kac/lib/$library.sh"; done
      say() { echo "kac: $*" >&2; }
      fail() {
        say "$@"
        exit 1
      }
      in_stack() { [[ $KAC_HOME == stack ]]; }
      DEADLINE=$KAC_PATIENCE
      patiently() {
        until "${@:2}"; do
          ((SECONDS < DEADLINE)) || fail "gave up waiting for $1"
          say "waiting for $1"
          sleep 2
        done
      }
      report() {
        if ! in_stack || [[ -e $STATE/signalled ]]; then return; fi
        signal "$1" || return
        if [[ $1 == SUCCESS ]]; then touch "$STATE/signalled"; fi
      }
      differs() { [[ ! -e $2 || $(sha256 "$1") != "$(sha256 "$2")" ]]; }
      replace() {
        mkdir -p "${1%/*}" && (umask 077 && cat >"$1.new") && sync "$1.new" && mv "$1.new" "$1"
      }
      need() {
        command -v "$1" >/dev/null && return
        command -v apt-get >/dev/null || fail "the image has no $1"
        patiently "the package $2" install_package "$2"
      }
      install_package() { apt-get -q update && DEBIAN_FRONTEND=noninteractive apt-get -qy install "$1"; }
  - path: /opt/kac/lib/controller.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/node.sh
      source /opt/kac/lib/addons.sh
      source /opt/kac/lib/keys.sh
      source /opt/kac/lib/admission.sh
      KUBEADM_CONFIG=/etc/kubernetes/kubeadm.yaml
      kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$KAC_NODE_IP:6443" --request-timeout 60s "$@"; }
      apply() { kube apply --server-side --force-conflicts --field-manager kac "$@"; }
      skips() { [[ ,$KAC_SKIP_PHASES, == *,$1,* ]]; }
      write_kubeadm_config() {
        local config setting placeholder
        config=$(</etc/kac/kubeadm.yaml)
        for setting in $KAC_KUBEADM_SETTINGS; do
          placeholder=${setting//_/-}
          config=${config//"${placeholder,,}.invalid"/"${!setting,,}"}
        done
        replace "$KUBEADM_CONFIG" <<<"$config"
      }
      etcd_has_quorum() {
        local endpoint
        for endpoint in ${KAC_ETCD_ENDPOINTS//,/ }; do
          curl --fail --silent --output /dev/null --noproxy '*' --max-time 3 --cacert "$PKI/etcd-ca.crt" \
            --cert "$PKI/etcd-client.crt" --key "$PKI/etcd-client.key" "$endpoint/health" && return
        done
      }
      initialise() {
        write_kubeadm_config
        patiently etcd etcd_has_quorum
        if [[ ! -e $STATE/checked ]] && ! skips preflight; then
          patiently "kubeadm's checks" kubeadm init phase preflight --config "$KUBEADM_CONFIG"
          touch "$STATE/checked"
        fi
        prepare_bridge
        patiently kubeadm kubeadm init --config "$KUBEADM_CONFIG" --skip-token-print --skip-phases preflight,addon,show-join-command
        if trust_cluster_cas; then restart_clients; fi
        sync
        touch "$STATE/initialised"
      }
      takes_traffic() {
        local answer
        answer=$(aws_query elasticloadbalancing 2015-12-01 DescribeTargetHealth "TargetGroupArn=$KAC_TARGET_GROUP" "Targets.member.1.Id=$KAC_INSTANCE") &&
          [[ $answer == *'<State>healthy</State>'* ]]
      }
      serves_or_has_other_keys() { kube get --raw /readyz || ! has_loaded "$(keys_to_load)"; }
      await_api_server() {
        while patiently "the API server" serves_or_has_other_keys && ! kube get --raw /readyz >/dev/null; do start_with_keys; done
      }
      controller_start() {
        start_runtime
        start_authenticator
        start_with_keys
        systemctl start kubelet.service
        await_api_server
        start_admitting
        await_serving_certificate
        update_addons
        await_kube_proxy
        await_coredns
        if in_stack && [[ ! -e $STATE/signalled ]]; then patiently "the load balancer" takes_traffic; fi
      }
  - path: /opt/kac/lib/coredns.sh
    permissions: "0644"
    content: |
      kube_system() { kube --namespace kube-system "$@"; }
      pick() { sed 's/^---$/\x00---/' <<<"$1" | grep --null-data "${@:2}" | tr -d '\0'; }
      apply_default_corefile() {
        local editors editor
        editors=$(kube_system get configmap coredns --ignore-not-found --show-managed-fields --output 'jsonpath={.metadata.managedFields[*].manager}') || return
        for editor in $editors; do
          if [[ $editor != kac && $editor != kubeadm ]]; then return 0; fi
        done
        pick "$1" 'kind: ConfigMap' | apply --filename -
      }
      protect_coredns() {
        local selected
        selected=$(kube_system get poddisruptionbudgets --output 'jsonpath={.items[*].spec.selector.matchLabels.k8s-app}') || return
        [[ " $selected " == *' kube-dns '* ]] || apply --filename /etc/kac/coredns-budget.json
      }
      coredns_is_ready() {
        local states
        states=$(kube_system get pods --selector "k8s-app=kube-dns${1:+,kac-digest=$1}" --output 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}') &&
          [[ $states == *True* ]]
      }
      deploy_coredns() {
        local digest live replicas replicas_were_set running verb=create keep=
        digest=$(cat /etc/kac/coredns.json - <<<"$1" | sha256sum) digest=${digest::32}
        live=$(kube_system get deployment coredns --ignore-not-found \
          --output 'jsonpath={.spec.replicas},{.metadata.annotations.kac-replicas},{.spec.template.metadata.labels.kac-digest}') || return
        IFS=, read -r replicas replicas_were_set running <<<"$live"
        if [[ $running == "$digest" ]]; then return; fi
        if [[ -n $live ]]; then
          verb=replace
          if [[ -z $replicas_were_set ]]; then keep="\"replicas\": $replicas, "; fi
          if coredns_is_ready ''; then echo "$digest" >"$STATE/coredns-awaited"; fi
        fi
        pick "$1" 'kind: Deployment' |
          kube patch --local --filename - --output json --patch "{\"spec\": {$keep\"template\": {\"metadata\": {\"labels\": {\"kac-digest\": \"$digest\"}}}}}" |
          kube patch --local --filename - --output json --patch-file /etc/kac/coredns.json |
          kube "$verb" --filename -
      }
      update_coredns() {
        local manifest
        manifest=$(kubeadm init phase addon coredns --config "$KUBEADM_CONFIG" --print-manifest) || return
        pick "$manifest" --invert-match -e 'kind: Deployment' -e 'kind: ConfigMap' | sed '/^  resourceVersion:/d' | apply --filename - &&
          apply_default_corefile "$manifest" && protect_coredns && deploy_coredns "$manifest"
      }
      await_coredns() {
        if [[ -e $STATE/coredns-awaited ]]; then
          patiently "the new CoreDNS" coredns_is_ready "$(<"$STATE/coredns-awaited")"
          rm "$STATE/coredns-awaited"
        fi
      }
  - path: /opt/kac/lib/credentials.sh
    permissions: "0644"
    content: |
      have_credentials() {
        local name
        for name in $KAC_CREDENTIALS; do [[ -s $CREDENTIALS/$name ]] || return; done
      }
      digests() {
        local name
        for name; do
          if [[ -e $CREDENTIALS/$name ]]; then echo "$(sha256 "$CREDENTIALS/$name")  $name"; fi
        done
      }
      offered() {
        local listing
        if ! in_stack; then
          digests history
        elif listing=$(bucket_listing "$KAC_CREDENTIALS_PREFIX/" 2>/dev/null); then
          tr '<' '\n' <<<"$listing" | grep -E '^(Key|ETag|LastModified)>'
        else
          [[ $listing == *'<Code>AccessDenied<'* ]]
        fi
      }
      keys_match() {
        local name
        for name in $KAC_CREDENTIALS; do
          [[ $name == *.key && -e $1/${name%.key}.crt ]] || continue
          if [[ $(openssl pkey -pubout -in "$1/$name") != "$(openssl x509 -noout -pubkey -in "$1/${name%.key}.crt")" ]]; then
            say "$name does not belong to ${name%.key}.crt"
            return 1
          fi
        done
      }
      fetch_credentials() {
        local name offer names=$KAC_CREDENTIALS fresh=$RUN/credentials
        in_stack || {
          have_credentials && keys_match "$CREDENTIALS"
          return
        }
        offer=$(offered) || return
        if [[ -e $RUN/fetched && -n $offer && $offer == "$(<"$RUN/fetched")" ]] && have_credentials; then return; fi
        for name in $KAC_ROTATION_FILES; do
          if grep -qxF "Key>$KAC_CREDENTIALS_PREFIX/$name" <<<"$offer"; then names+=" $name"; fi
        done
        install -d -m 700 "$fresh" "$CREDENTIALS" || return
        for name in $names; do
          s3 "$KAC_CREDENTIALS_PREFIX/$name" --output "$fresh/$name" || return
        done
        [[ $(offered) == "$offer" ]] && keys_match "$fresh" || return
        for name in $names; do
          if differs "$fresh/$name" "$CREDENTIALS/$name"; then replace "$CREDENTIALS/$name" <"$fresh/$name" || return; fi
        done
        rm -r "$fresh"
        echo "$offer" >"$RUN/fetched"
      }
      accepted() {
        local first
        first=$(tr -d '[:space:]' <"$CREDENTIALS/$1")
        echo "$first"
        if [[ -e $CREDENTIALS/$1.accepted ]]; then tr -d '\r' <"$CREDENTIALS/$1.accepted" | grep -vxF "$first" || true; fi
      }
      last_step() {
        if [[ -e $CREDENTIALS/history ]]; then tr -d '\r' <"$CREDENTIALS/history" | sed -nE "/^[^ ]+ [^ ]+ ${1:-[^ ]+} [0-9]+ /h; \${x;p}"; fi
      }
      step_field() {
        local fields
        read -r -a fields <<<"$(last_step "${2:-}")"
        echo "${fields[$1 - 1]:-}"
      }
      has_rotated() { [[ -n $(last_step "${1:-}") ]]; }
  - path: /opt/kac/lib/disks.sh
    permissions: "0644"
    content: |
      volume_device() {
        local serial=${1/-/} path
        for path in "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_$serial" "${2/sd/xvd}"; do
          if [[ -b $path ]]; then
            echo "$path"
            return
          fi
        done
        for path in /sys/block/nvme*; do
          if grep -qs "^$serial" "$path/device/serial"; then
            echo "/dev/${path##*/}"
            return
          fi
        done
        return 1
      }
      mapped_device() {
        local answer
        answer=$(aws_query ec2 2016-11-15 DescribeVolumes \
          Filter.1.Name=attachment.instance-id "Filter.1.Value.1=$KAC_INSTANCE" Filter.2.Name=attachment.device "Filter.2.Value.1=$1") &&
          [[ $answer =~ \<volumeId\>(vol-[0-9a-f]+) ]] && volume_device "${BASH_REMATCH[1]}" "$1"
      }
      instance_store() {
        local path disks=()
        if blkid --label kac-instance; then return; fi
        for path in /sys/block/nvme*; do
          if grep -qs 'Instance Storage' "$path/device/model"; then disks+=("/dev/${path##*/}"); fi
        done
        case ${#disks[@]} in
        0) fail "the machine has no instance storage" ;;
        1) echo "${disks[0]}" ;;
        *)
          need mdadm mdadm >&2
          mdadm --create /dev/md/kac --run --level 0 --raid-devices "${#disks[@]}" "${disks[@]}" >&2 && echo /dev/md/kac
          ;;
        esac
      }
      mount_disk() {
        local status=0
        head -c 4096 "$1" >/dev/null
        blkid --probe "$1" >/dev/null || status=$?
        if ((status == 2)); then
          if [[ $2 == xfs ]]; then need mkfs.xfs xfsprogs; fi
          "mkfs.$2" -q -L "$4" "$1"
        fi
        mkdir -p "$3"
        mount -o noatime "$1" "$3"
      }
      mount_disks() {
        local name filesystem path device
        [[ -e /etc/kac/disks ]] || return 0
        while read -r -u 3 name filesystem path; do
          if mountpoint -q "$path"; then continue; fi
          if [[ $name == instance ]]; then
            device=$(instance_store)
          else
            device=$(patiently "the volume $name" mapped_device "$name")
          fi
          mount_disk "$device" "$filesystem" "$path" "kac-${name##*/}"
        done 3</etc/kac/disks
      }
  - path: /opt/kac/lib/helm.sh
    permissions: "0644"
    content: |
      pulls_from_ecr() { type "$ECR_PROVIDER" &>/dev/null; }
      helm_with_login() {
        local arguments=("$@") n file login chart=1 in_ecr='^oci://(([0-9]{12}\.dkr\.ecr[.-][^/]+)/.*)'
        if [[ $1 == upgrade ]]; then chart=2; fi
        if [[ ${arguments[chart]:-} =~ $in_ecr ]] && pulls_from_ecr; then
          local -x HELM_REGISTRY_CONFIG=$HELM_ECR_CONFIG
          login=$(ecr_login "${BASH_REMATCH[1]}") || return
          command helm registry login "${BASH_REMATCH[2]}" --username "${login%%:*}" --password-stdin <<<"${login#*:}" >/dev/null || return
        fi
        for ((n = 0; n < $#; n++)); do
          if [[ ${arguments[n]} == --repo ]] && file=$(login_file "${arguments[n + 1]}"); then
            login=$(tr -d '\r\n' <"$file")
            command helm repo add kac "${arguments[n + 1]}" --force-update --username "${login%%:*}" --password-stdin <<<"${login#*:}" >/dev/null || return
            arguments[chart]=kac/${arguments[chart]}
            set -- "${arguments[@]:0:n}" "${arguments[@]:n+2}"
            break
          fi
        done
        command helm "$@"
      }
      log_helm_in() {
        local host entries=''
        [[ -n ${KAC_LOGINS:-} ]] || pulls_from_ecr || return 0
        export HELM_ECR_CONFIG=$RUN/helm/ecr.json ECR_PROVIDER KAC_CREDENTIALS CREDENTIALS
        helm() { helm_with_login "$@"; }
        export -f helm helm_with_login login_file pulls_from_ecr ecr_login json_text
        [[ -n ${KAC_LOGINS:-} ]] || return 0
        for host in $KAC_LOGINS; do
          entries+="${entries:+, }\"$host\": {\"auth\": \"$(encode_login <"$(login_file "$host")")\"}"
        done
        export HELM_REGISTRY_CONFIG=$RUN/helm/registries.json HELM_REPOSITORY_CONFIG=$RUN/helm/repositories.yaml
        replace "$HELM_REGISTRY_CONFIG" <<<"{\"auths\": {${entries/\"docker.io\"/\"https://index.docker.io/v1/\"}}}"
      }
  - path: /opt/kac/lib/install.sh
    permissions: "0644"
    content: |
      download() {
        curl --config - --fail --silent --show-error --location --connect-timeout 10 --speed-limit 1000 --speed-time 60 --output "$2" "$1" <<<"$(curl_login "$1")"
      }
      published_digest() {
        local digest name
        while read -r digest name || [[ -n $digest ]]; do
          name=${name#\*}
          if [[ $digest =~ ^[0-9a-f]{64}$ && (-z $name || ${name##*/} == "$2") ]]; then
            echo "$digest"
            return
          fi
        done <"$1"
        return 1
      }
      install_download() {
        local url=$1 want=$2 destination=$3 file=$STATE/download
        if [[ $want == *://* ]]; then
          patiently "$want" download "$want" "$file"
          want=$(published_digest "$file" "${url##*/}") || fail "$2 holds no checksum of ${url##*/}"
        fi
        patiently "$url" download "$url" "$file"
        [[ $(sha256 "$file") == "$want" ]] || fail "wrong checksum: $url is $(sha256 "$file"), not $want"
        if (($# == 3)); then
          install -D "$file" "$destination"
        else
          mkdir -p "$destination"
          tar --extract --gzip --no-same-owner --file "$file" --directory "$destination" --strip-components "$4" "${@:5}"
        fi
        rm "$file"
      }
      install_downloads() {
        local fields
        differs /etc/kac/downloads "$STATE/installed" || return 0
        while read -r -u 3 -a fields; do install_download "${fields[@]}"; done 3</etc/kac/downloads
        sync -f /opt/bin
        replace "$STATE/installed" </etc/kac/downloads
        touch "$RUN/just-installed"
      }
  - path: /opt/kac/lib/keys.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/turns.sh
      source /opt/kac/lib/rotation.sh
      LOADED=$STATE/keys-loaded
      keys_to_load() { digests ca.crt ca.bridge front-proxy-ca.crt etcd-ca.crt sa.key sa.pub encryption-key encryption-key.accepted; }
      has_loaded() { [[ -e $LOADED && $(<"$LOADED") == "$1" ]]; }
      encryption_config() {
        local config key keys=
        for key in $(accepted encryption-key); do keys+=${keys:+'"}, {"name": "kac", "secret": "'}$key; done
        config=$(</etc/kac/encryption.json)
        echo "${config/kac-encryption-key/"$keys"}"
      }
      drops_encryption_key() { grep -oE '[A-Za-z0-9+/]{43}=' "$PKI/encryption.json" | grep -vxF "$(accepted encryption-key)" >/dev/null; }
      install_keys() {
        local name
        for name in {ca,front-proxy-ca,etcd-client}.{crt,key} etcd-ca.crt sa.key sa.pub; do
          if differs "$CREDENTIALS/$name" "$PKI/$name"; then replace "$PKI/$name" <"$CREDENTIALS/$name"; fi
        done
        openssl x509 -in "$PKI/ca.crt" | replace "$PKI/ca-signer.crt"
        encryption_config | replace "$PKI/encryption.json"
      }
      with_bridge() {
        openssl x509 -in "$1"
        if [[ -s $CREDENTIALS/ca.bridge ]]; then cat "$CREDENTIALS/ca.bridge"; fi
      }
      prepare_bridge() {
        [[ -s $CREDENTIALS/ca.bridge ]] || return 0
        kubeadm init phase certs apiserver --config "$KUBEADM_CONFIG"
        with_bridge "$PKI/apiserver.crt" | replace "$PKI/apiserver.crt"
      }
      reissue_serving_certificate() {
        local aside=$RUN/pki
        install -d -m 700 "$aside"
        cp "$PKI"/{ca,apiserver}.{crt,key} "$aside"
        sed "s|\"kind\": \"ClusterConfiguration\"|&, \"certificatesDir\": \"$aside\"|" "$KUBEADM_CONFIG" >"$aside/kubeadm.yaml"
        kubeadm certs renew apiserver --config "$aside/kubeadm.yaml"
        with_bridge "$aside/apiserver.crt" >"$aside/chain.crt"
        replace "$PKI/apiserver.key" <"$aside/apiserver.key"
        replace "$PKI/apiserver.crt" <"$aside/chain.crt"
        rm -r "$aside"
      }
      reissue_certificates() {
        local name
        for name in {admin,super-admin,controller-manager,scheduler}.conf front-proxy-client apiserver-kubelet-client; do
          kubeadm certs renew "$name" --config "$KUBEADM_CONFIG"
          trust_cluster_cas || true
        done
        reissue_serving_certificate
      }
      have_ended() {
        local tasks
        tasks=$(ctr --namespace k8s.io tasks list --quiet) && ! grep -qxF "$1" <<<"$tasks"
      }
      restart_pod() {
        local container label='labels."io.kubernetes'
        for container in $(ctr --namespace k8s.io containers list --quiet "$label.pod.namespace\"==kube-system,$label.container.name\"==$1"); do
          ctr --namespace k8s.io tasks kill "$container" 2>/dev/null || true
          patiently "$1 to end" have_ended "$container"
        done
      }
      restart_clients() {
        restart_pod kube-controller-manager
        restart_pod kube-scheduler
        systemctl try-restart kubelet.service
      }
      renew_certificates() {
        if [[ -z ${1:-} ]] && openssl x509 -noout -checkend "$KAC_RENEW_WITHIN" -in "$PKI/apiserver.crt" >/dev/null; then return; fi
        reissue_certificates
        restart_clients
      }
      start_with_keys() {
        local keys
        keys=$(keys_to_load)
        has_loaded "$keys" || rm -f "$LOADED"
        install_keys
        if [[ ! -e $STATE/initialised ]]; then
          initialise
        elif [[ ! -e $LOADED ]]; then
          restart_pod kube-apiserver
          renew_certificates now
        else
          renew_certificates
        fi
        replace "$LOADED" <<<"$keys"
      }
      restart_with_keys() {
        if ! stays_down kube get --raw /readyz; then
          take_turn
          if drops_encryption_key; then
            rewrite_secrets
            take_turn
          fi
        fi
        rm -f "$LOADED"
        DEADLINE=$((SECONDS + TURN_SECONDS / 2))
        install_keys
        reissue_certificates
        restart_pod kube-apiserver
        patiently "the API server" kube get --raw /readyz
        restart_clients
        await_traffic
      }
      controller_refresh() {
        local keys
        keys=$(keys_to_load)
        if has_loaded "$keys"; then
          install_keys
          renew_certificates "${1:-}"
        else
          restart_with_keys
          replace "$LOADED" <<<"$keys"
        fi
        admit_workers || later "the API server to take the bootstrap token"
        end_turn
        if has_rotated; then finish_step; fi
        kubelet_refresh
      }
  - path: /opt/kac/lib/kubelet.sh
    permissions: "0644"
    content: |
      SERVING_CERTIFICATE=/var/lib/kubelet/pki/kubelet-server-current.pem
      RESTART_KUBELET=$RUN/restart-kubelet
      kubelet_asks() {
        curl --fail-with-body --silent --show-error --max-time 10 --cacert "$PKI/ca.crt" --cert "$KUBELET_CERTIFICATE" "${@:2}" "$(api_server)$1"
      }
      controllers_have_finished() {
        local answer
        answer=$(as_kubelet /namespaces/kube-system/configmaps/kac-rotation 2>/dev/null) && [[ $(json_text "$answer" finished) == "$(step_field 2)" ]]
      }
      by_signer() { openssl verify -no_check_time -partial_chain -trusted "$RUN/signer.crt" "$1" &>/dev/null; }
      issued() {
        local answer
        answer=$(kubelet_asks "$1") && json_text "$answer" certificate
      }
      renew_client_certificate() {
        local requests=/apis/certificates.k8s.io/v1/certificatesigningrequests key request answer certificate file
        key=$(openssl ecparam -genkey -noout -name prime256v1)
        request=$(openssl req -new -key /dev/stdin -subj "/O=system:nodes/CN=system:node:${KAC_NODE_NAME,,}" <<<"$key" | base64 --wrap 0)
        answer=$(kubelet_asks "$requests" -H 'Content-Type: application/json' --data "{\"metadata\": {\"generateName\": \"kac-\"}, \"spec\": {
          \"request\": \"$request\", \"signerName\": \"kubernetes.io/kube-apiserver-client-kubelet\", \"usages\": [\"digital signature\", \"client auth\"]}}")
        certificate=$(patiently "the kubelet's certificate" issued "$requests/$(json_text "$answer" name)")
        file=${KUBELET_CERTIFICATE%current.pem}$(date -u +%Y-%m-%d-%H-%M-%S).pem
        { base64 --decode <<<"$certificate" && echo "$key"; } | replace "$file"
        by_signer "$file" || fail "the kubelet's new certificate is not of the CA that should sign"
        touch "$RESTART_KUBELET"
        ln -sf "$file" "$KUBELET_CERTIFICATE"
      }
      renew_kubelet_certificates() {
        openssl x509 -in "$PKI/ca.crt" -out "$RUN/signer.crt"
        if ! by_signer "$KUBELET_CERTIFICATE"; then renew_client_certificate; fi
        if [[ -e $SERVING_CERTIFICATE ]] && ! by_signer "$SERVING_CERTIFICATE"; then
          touch "$RESTART_KUBELET" "$RUN/had-serving-certificate"
          rm "$SERVING_CERTIFICATE"
        fi
      }
      signed_with() { [[ $(tr _- /+ <<<"${2%%.*}==" | base64 --decode 2>/dev/null) == *"\"$1\""* ]]; }
      holds_cas() { ! grep -vxFf "$1" "$PKI/ca.crt" | grep . >/dev/null; }
      projected() { find /var/lib/kubelet/pods/*/volumes/kubernetes.io~projected -type f -path "$1" 2>/dev/null || true; }
      stale_token() {
        local file key token
        has_rotated sa || return
        key=$(step_field 6 sa)
        while read -r file; do
          if token=$(grep -soEm 1 '(^|token: "?)eyJ[^.]*' "$file") && signed_with "$key" "${token##*[ \"]}"; then echo "$file" && return; fi
        done < <(projected '*' && find /etc/cni/net.d -type f 2>/dev/null)
        return 1
      }
      await_pods() {
        local file
        if file=$(stale_token); then later "a new token in $file"; fi
        has_rotated ca || return 0
        while read -r file; do
          holds_cas "$file" || later "the CAs in $file"
        done < <(projected '*/kube-api-access-*/ca.crt')
      }
      kubelet_refresh() {
        local renewed
        if trust_cluster_cas || differs "$PKI/ca.crt" "$RUN/kubelet-ca.crt"; then touch "$RESTART_KUBELET"; fi
        if has_rotated; then
          controllers_have_finished || later "the controllers"
          if has_rotated ca; then renew_kubelet_certificates; fi
          renewed=$RUN/tokens-$(step_field 2 sa)
          if [[ ! -e $renewed ]] && stale_token >/dev/null; then touch "$RESTART_KUBELET" "$renewed"; fi
        fi
        if [[ -e $RESTART_KUBELET ]]; then
          systemctl restart kubelet.service
          rm "$RESTART_KUBELET"
        fi
        if [[ -e $RUN/had-serving-certificate && ! -e $SERVING_CERTIFICATE ]]; then later "the kubelet's serving certificate"; fi
        await_pods
      }
  - path: /opt/kac/lib/logins.sh
    permissions: "0644"
    content: |
      REGISTRIES=/etc/containerd/certs.d
      ECR_PROVIDER=/opt/kac/credential-providers/ecr-credential-provider
      login_file() {
        local name=${1#https://}
        name=${name%%/*} name=${name%:443} name=${name//:/.} name=${name,,}.login
        [[ " $KAC_CREDENTIALS " == *" $name "* ]] && echo "$CREDENTIALS/$name"
      }
      encode_login() { tr -d '\r\n' | base64 --wrap 0; }
      basic() { echo "Basic $(encode_login)"; }
      curl_login() {
        local file
        if file=$(login_file "$1"); then echo "header = \"Authorization: $(basic <"$file")\""; fi
      }
      fill_logins() {
        local pattern text name
        [[ $KAC_CREDENTIALS == *.login* ]] || return 0
        for pattern in /etc/kac/registries/*; do
          [[ -e $pattern ]] || continue
          text=$(<"$pattern")
          for name in $KAC_CREDENTIALS; do
            if [[ $name == *.login ]]; then text=${text//"@$name@"/"$(basic <"$CREDENTIALS/$name")"}; fi
          done
          [[ $text == *'.login@"'* ]] || replace "$REGISTRIES/${pattern##*/}/hosts.toml" <<<"$text" || return
        done
      }
      ecr_login() {
        local answer
        answer=$("$ECR_PROVIDER" <<<"{\"apiVersion\": \"credentialprovider.kubelet.k8s.io/v1\", \"kind\": \"CredentialProviderRequest\", \"image\": \"$1\"}") || return
        echo "$(json_text "$answer" username):$(json_text "$answer" password)"
      }
      pull_from_ecr() {
        local registry=${1%%/*} hosts=$RUN/ecr login mirrors status=0
        [[ -z $(ctr --namespace k8s.io images list --quiet "name==\"$1\"") ]] || return 0
        login=$(ecr_login "$1") || return
        mirrors=$(cat "$REGISTRIES/$registry/hosts.toml" 2>/dev/null || cat "$REGISTRIES/_default/hosts.toml" 2>/dev/null || true)
        printf '%s\n[header]\nauthorization = "%s"\n' "$mirrors" "$(basic <<<"$login")" |
          replace "$hosts/$registry/hosts.toml" || return
        ctr --namespace k8s.io images pull --hosts-dir "$hosts" --skip-metadata "$1" >/dev/null || status=$?
        rm -r "$hosts"
        return "$status"
      }
  - path: /opt/kac/lib/node.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/kubelet.sh
      PKI=/etc/kubernetes/pki
      KUBELET_CERTIFICATE=/var/lib/kubelet/pki/kubelet-client-current.pem
      api_server() { echo "https://${KAC_API_HOST,,}:$KAC_API_PORT"; }
      as_kubelet() { kubelet_asks "/api/v1$1" "${@:2}"; }
      await_kube_proxy() {
        if [[ -n ${KAC_API_SERVICE:-} ]]; then
          patiently kube-proxy curl --silent --output /dev/null --noproxy '*' --max-time 3 --cacert "$PKI/ca.crt" "https://$KAC_API_SERVICE/livez"
        fi
      }
      await_serving_certificate() {
        if [[ -n ${KAC_SERVING_CERTIFICATE:-} ]]; then patiently "the kubelet's serving certificate" test -e "$KAC_SERVING_CERTIFICATE"; fi
      }
      start_runtime() {
        local image
        need iptables iptables
        modprobe --all --quiet overlay br_netfilter || true
        sysctl --quiet --ignore --load=/etc/sysctl.d/50-kac.conf
        swapoff --all || true
        mkdir -p /etc/kubernetes/manifests
        if [[ -e $RUN/just-installed ]]; then systemctl restart containerd.service; else systemctl start containerd.service; fi
        rm -f "$RUN/just-installed"
        patiently "the registries' logins" fill_logins
        for image in ${KAC_ECR_IMAGES:-}; do patiently "$image" pull_from_ecr "$image"; done
      }
      trust_cluster_cas() {
        local config cas changed=1
        cas=$(base64 --wrap 0 "$CREDENTIALS/ca.crt")
        for config in /etc/kubernetes/*.conf; do
          if grep -qs certificate-authority-data: "$config" && ! grep -qF "data: $cas" "$config"; then
            sed -i "s|certificate-authority-data: .*|certificate-authority-data: $cas|" "$config"
            changed=0
          fi
        done
        return "$changed"
      }
  - path: /opt/kac/lib/report.sh
    permissions: "0644"
    content: |
      REPORT=$STATE/report
      user_id() {
        local answer
        if [[ ! -e $RUN/user-id ]]; then
          answer=$(aws_query sts 2011-06-15 GetCallerIdentity) && [[ $answer =~ \<UserId\>([^<]+) ]] || return
          echo "${BASH_REMATCH[1]}" >"$RUN/user-id"
        fi
        cat "$RUN/user-id"
      }
      send_report() {
        local id
        has_rotated || return 0
        replace "$REPORT" <<<"$1" || return
        in_stack || return 0
        id=$(user_id) && bucket_put "$KAC_REPORTS_PREFIX/${id/:/%3A}" "$REPORT"
      }
      send_excuse() {
        if [[ -e $REPORT && $(<"$REPORT") == "$1" ]]; then return; fi
        say "$1"
        send_report "$1" || rm -f "$REPORT"
      }
      later() {
        send_excuse "it is waiting for $1"
        exit 0
      }
      stays_down() {
        local until=$((SECONDS + 60))
        while ! "$@" &>/dev/null; do
          ((SECONDS < until)) || return 0
          sleep 5
        done
        return 1
      }
  - path: /opt/kac/lib/rotation.sh
    permissions: "0644"
    content: |
      patch_secrets() {
        local errors
        [[ -n $2 ]] || return 0
        errors=$(printf '{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "%s", "name": "%s"}}\n' $2 |
          kube patch --type merge --patch "$1" --filename - 2>&1 >/dev/null) && return
        if [[ -z $errors ]] || grep -v '^Error from server (NotFound)' <<<"$errors" >&2; then fail "cannot write every Secret"; fi
      }
      rewrite_secrets() {
        local names
        names=$(kube get secrets --all-namespaces --output 'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name}{"\n"}{end}')
        patch_secrets '{}' "$names"
      }
      renew_stored_tokens() {
        local list namespace name token key names=
        key=$(step_field 6 sa)
        list=$(kube get secrets --all-namespaces --field-selector type=kubernetes.io/service-account-token \
          --output 'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {.data.token}{"\n"}{end}')
        while read -r namespace name token; do
          if signed_with "$key" "$(base64 --decode <<<"$token")"; then names+="$namespace $name"$'\n'; fi
        done <<<"$list"
        patch_secrets '{"data": {"token": null}}' "$names"
      }
      pem_as_json() { tr -d '\r' <"$PKI/$1" | sed 's/$/\\n/' | tr -d '\n'; }
      publish_cas() {
        kube_system patch configmap extension-apiserver-authentication --type merge \
          --patch "{\"data\": {\"client-ca-file\": \"$(pem_as_json ca.crt)\", \"requestheader-client-ca-file\": \"$(pem_as_json front-proxy-ca.crt)\"}}"
      }
      update_cluster_info() {
        local info
        info=$(kube get configmap cluster-info --namespace kube-public --ignore-not-found --output json)
        [[ -n $info ]] || return 0
        sed -E "s|(certificate-authority-data: )[A-Za-z0-9+/=]+|\1$(base64 --wrap 0 "$PKI/ca.crt")|" <<<"$info" | kube replace --filename -
      }
      await_root_cas() {
        local servers
        kube_system get configmap kube-root-ca.crt --output 'jsonpath={.data.ca\.crt}' >"$RUN/root-ca.crt"
        holds_cas "$RUN/root-ca.crt" || later "the controller manager to publish the CAs"
        servers=$(kube_system get deployment metrics-server --ignore-not-found --output name)
        if [[ -n $servers ]]; then
          kube_system patch "$servers" --patch "{\"spec\": {\"template\": {\"metadata\": {\"annotations\": {\"kac/cas\": \"$(sha256 "$PKI/ca.crt")\"}}}}}"
        fi
      }
      note_step() { kube_system patch configmap kac-rotation --type merge --patch "{\"data\": {\"$1\": \"$2\"}}" >/dev/null; }
      finish_step() {
        local step loaded list name
        step=$(step_field 2)
        apply --filename /etc/kac/rotation.json >/dev/null
        note_step "node.${KAC_NODE_NAME,,}" "$step"
        loaded=$(kube_system get configmap kac-rotation --output 'jsonpath={.data}')
        if [[ $loaded == *"\"finished\":\"$step\""* ]]; then return; fi
        list=$(controllers)
        while read -r name _; do
          [[ $loaded == *"\"node.$name\":\"$step\""* ]] || later "the controller $name"
        done <<<"$list"
        if has_rotated '(ca|front-proxy-ca)'; then publish_cas; fi
        if has_rotated ca; then
          update_cluster_info
          await_root_cas
        fi
        if has_rotated sa && (($(step_field 4 sa) % 3 == 0)); then renew_stored_tokens; fi
        if [[ -s $CREDENTIALS/encryption-key.accepted ]]; then rewrite_secrets; fi
        note_step finished "$step"
      }
  - path: /opt/kac/lib/token.sh
    permissions: "0644"
    content: |
      admit_token() {
        local token secret ids=()
        for token in $(accepted bootstrap-token); do
          secret=$(</etc/kac/bootstrap-token.json)
          secret=${secret//kac-token-id/"${token%.*}"}
          apply --filename - <<<"${secret/kac-token-secret/"${token#*.}"}" || return
          ids+=("${token%.*}")
        done
        revoke_tokens_but "${ids[@]}"
      }
  - path: /opt/kac/lib/turns.sh
    permissions: "0644"
    content: |
      TURN_SECONDS=900
      controllers() {
        local list line name address
        if in_stack; then
          list=$(serving_targets) || return
          while read -r line; do
            if [[ $line =~ \<Id\>([^<]+) ]] && name=${BASH_REMATCH[1]} && [[ $line =~ \<State\>([^<]+) ]]; then echo "$name ${BASH_REMATCH[1]}"; fi
          done <<<"$list"
          return
        fi
        list=$(kube get nodes --selector node-role.kubernetes.io/control-plane \
          --output 'jsonpath={range .items[*]}{.metadata.name} {.status.addresses[?(@.type=="InternalIP")].address}{"\n"}{end}') || return
        while read -r name address _; do
          if kube --server "https://$address:6443" --request-timeout 5s get --raw /readyz &>/dev/null; then echo "$name healthy"; else echo "$name down"; fi
        done <<<"$list"
      }
      claim_turn() {
        local found version holder expiry now verb=replace
        found=$(kube_system get configmap kac-turn --ignore-not-found --output 'jsonpath={.metadata.resourceVersion} {.data.holder} {.data.until}') || return
        read -r version holder expiry <<<"$found"
        now=$(date +%s)
        if [[ -z $version ]]; then
          verb=create
        elif [[ $holder != "$KAC_NODE_NAME" && $expiry =~ ^[1-9][0-9]*$ ]] && ((now < expiry)); then
          return 1
        fi
        printf '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kac-turn", "resourceVersion": "%s"}, "data": {"holder": "%s", "until": "%s"}}' \
          "$version" "$KAC_NODE_NAME" $((now + TURN_SECONDS)) | kube_system "$verb" --filename -
      }
      take_turn() {
        local list name state
        claim_turn || later "its turn to restart"
        list=$(controllers)
        while read -r name state; do
          if [[ $name != "${KAC_NODE_NAME,,}" && $state != healthy ]]; then
            end_turn
            later "the controller $name to serve, before it restarts"
          fi
        done <<<"$list"
      }
      end_turn() {
        local holder
        holder=$(kube_system get configmap kac-turn --ignore-not-found --output 'jsonpath={.data.holder}') || return
        if [[ $holder == "$KAC_NODE_NAME" ]]; then kube_system delete configmap kac-turn; fi
      }
      await_traffic() {
        if in_stack; then patiently "the load balancer" takes_traffic; else sleep 30; fi
      }
