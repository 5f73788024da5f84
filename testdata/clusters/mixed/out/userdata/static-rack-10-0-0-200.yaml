#cloud-config
merge_how: "dict(no_replace,recurse_list)+list(append)"
runcmd:
  - [set, "-e"]
  - [systemctl, daemon-reload]
  - [set, "+e"]
  - [systemctl, enable, "--", kac-boot.service]
  - [systemctl, restart, "--no-block", "--", kac-boot.service]
ssh_authorized_keys:
  - "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExampleExampleExampleExampleExampleExample ops"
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
      sandbox = 'registry.k8s.io/pause:3.10.2'

      [plugins.'io.containerd.cri.v1.images'.registry]
      config_path = '/etc/containerd/certs.d'

      [plugins.'io.containerd.cri.v1.runtime']
      [plugins.'io.containerd.cri.v1.runtime'.containerd]
      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes]
      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
      runtime_type = 'io.containerd.runc.v2'

      [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
      SystemdCgroup = true
  - path: /etc/kac/bootstrap-kubeconfig.json
    permissions: "0644"
    content: |
      {
        "apiVersion": "v1",
        "clusters": [
          {
            "cluster": {
              "certificate-authority": "/etc/kubernetes/pki/ca.crt",
              "server": "https://kac-api-server.invalid"
            },
            "name": "kac"
          }
        ],
        "contexts": [
          {
            "context": {
              "cluster": "kac",
              "user": "kubelet"
            },
            "name": "kac"
          }
        ],
        "current-context": "kac",
        "kind": "Config",
        "users": [
          {
            "name": "kubelet",
            "user": {
              "token": "kac-bootstrap-token"
            }
          }
        ]
      }
  - path: /etc/kac/downloads
    permissions: "0644"
    content: |
      https://dl.k8s.io/release/v1.37.3/bin/linux/amd64/kubelet https://dl.k8s.io/release/v1.37.3/bin/linux/amd64/kubelet.sha256 /opt/bin/kubelet
      https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-static-2.3.7-linux-amd64.tar.gz https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-static-2.3.7-linux-amd64.tar.gz.sha256sum /opt/bin 1
      https://github.com/opencontainers/runc/releases/download/v1.5.3/runc.amd64 50dcc0b257d724fe07f3852c2dda52340223f038227c7572644eec870741223e /opt/bin/runc
      https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303 /opt/cni/bin 0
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
          "10.3.0.53"
        ],
        "clusterDomain": "cluster.local",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "featureGates": {
          "ImageVolume": true
        },
        "kind": "KubeletConfiguration",
        "resolvConf": "/run/kac/resolv.conf",
        "rotateCertificates": true,
        "staticPodPath": "/etc/kubernetes/manifests",
        "volumePluginDir": "/opt/libexec/kubernetes/kubelet-plugins/volume/exec/"
      }
  - path: /etc/kac/node.env
    permissions: "0644"
    content: |
      KAC_API_PORT='6443'
      KAC_API_SERVICE='10.3.0.1'
      KAC_CREDENTIALS='bootstrap-token ca.crt'
      KAC_DOMAIN='amazonaws.com'
      KAC_DUTIES='worker'
      KAC_HOME='host'
      KAC_JOINED='ready'
      KAC_NODE_IP='10.0.0.200'
      KAC_NODE_NAME='ip-10-0-0-200.us-east-2.compute.internal'
      KAC_PATIENCE='1080'
      KAC_REGION='us-east-2'
      KAC_ROTATION_FILES='history'
  - path: /etc/kac/proxy.env
    permissions: "0644"
    content: |
      https_proxy='https://proxy.example.com:3128'
      HTTPS_PROXY='https://proxy.example.com:3128'
      no_proxy='localhost,127.0.0.1,169.254.169.254,.internal,.svc,.cluster.local,10.0.0.0/16,10.2.0.0/16,10.3.0.0/16,.elb.us-east-2.amazonaws.com,s3.us-east-2.amazonaws.com,s3.dualstack.us-east-2.amazonaws.com,.corp.example.com'
      NO_PROXY='localhost,127.0.0.1,169.254.169.254,.internal,.svc,.cluster.local,10.0.0.0/16,10.2.0.0/16,10.3.0.0/16,.elb.us-east-2.amazonaws.com,s3.us-east-2.amazonaws.com,s3.dualstack.us-east-2.amazonaws.com,.corp.example.com'
  - path: /etc/motd.d/kac
    permissions: "0644"
    content: |
      Managed by kac: changes here are lost. 100% ${true}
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
  - path: /opt/kac/lib/worker.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/node.sh
      write_bootstrap_kubeconfig() {
        local config
        config=$(</etc/kac/bootstrap-kubeconfig.json)
        config=${config/https:\/\/kac-api-server.invalid/"$(api_server)"}
        replace "$PKI/ca.crt" <"$CREDENTIALS/ca.crt"
        if [[ $config == *kac-bootstrap-token* ]]; then config=${config/kac-bootstrap-token/"$(tr -d '[:space:]' <"$CREDENTIALS/bootstrap-token")"}; fi
        replace /etc/kubernetes/bootstrap-kubelet.conf <<<"$config"
      }
      has_joined() {
        local node
        [[ -e $KUBELET_CERTIFICATE ]] || return
        node=$(as_kubelet "/nodes/$KAC_NODE_NAME") || return
        [[ $KAC_JOINED == registered || $node == *'"KubeletReady"'* ]]
      }
      worker_start() {
        [[ -n ${KAC_API_HOST:-} ]] || fail "/etc/kac/deploy.env does not set KAC_API_HOST"
        start_runtime
        write_bootstrap_kubeconfig
        systemctl start kubelet.service
        patiently "the node to be $KAC_JOINED" has_joined
        await_serving_certificate
        await_kube_proxy
      }
      worker_refresh() {
        write_bootstrap_kubeconfig
        kubelet_refresh
      }
