#cloud-config
merge_how: "dict(no_replace,recurse_list)+list(append)"
write_files:
  - path: /etc/apt/apt.conf.d/90kac
    permissions: "0644"
    content: |
      Unattended-Upgrade::Automatic-Reboot "false";
      Unattended-Upgrade::Package-Blacklist { "containerd"; "docker"; "moby-"; "runc$"; };
  - path: /etc/needrestart/conf.d/90-kac.conf
    permissions: "0644"
    content: |
      $nrconf{override_rc}{qr(^(containerd|etcd|kubelet|kac-.*)\.service$)} = 0;
  - path: /etc/systemd/system/etcd.service
    permissions: "0644"
    content: |
      [Unit]
      Description=etcd
      After=network-online.target
      RequiresMountsFor=/var/lib/etcd
      StartLimitIntervalSec=0
      [Service]
      Type=notify
      ExecStart=/usr/bin/env /opt/kac/bin/run-etcd
      SyslogIdentifier=etcd
      TimeoutStartSec=infinity
      Restart=always
      RestartSec=2
      LimitNOFILE=65536
      OOMScoreAdjust=-999
      CapabilityBoundingSet=CAP_DAC_OVERRIDE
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
  - path: /etc/systemd/system/kac-shrink-etcd.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Remove the etcd members that the stack has deleted
      StartLimitIntervalSec=0
      [Service]
      Type=oneshot
      ExecStart=/usr/bin/env /opt/kac/bin/shrink-etcd
      SyslogIdentifier=kac-shrink-etcd
      Restart=on-failure
      RestartSec=10
  - path: /etc/systemd/system/kac-snapshot.service
    permissions: "0644"
    content: |
      [Unit]
      Description=Save a snapshot of etcd
      [Service]
      Type=oneshot
      ExecStart=/usr/bin/env /opt/kac/bin/snapshot
      SyslogIdentifier=kac-snapshot
      TimeoutStartSec=90min
  - path: /etc/systemd/system/kac-snapshot.timer
    permissions: "0644"
    content: |
      [Unit]
      Description=Save snapshots of etcd
      [Timer]
      OnActiveSec=1min
      AccuracySec=1s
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
  - path: /opt/kac/bin/kac-etcdctl
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      ctl "$OWN_URL" "$@"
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
  - path: /opt/kac/bin/restart-etcd
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      ctl "$OWN_URL" endpoint health --cluster
      systemctl restart etcd.service
      patiently "a quorum" has_quorum "$OWN_URL"
  - path: /opt/kac/bin/run-etcd
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      cp "$CREDENTIALS/etcd-ca.crt" "$RUN/etcd-ca.crt"
      mapfile -t flags </etc/kac/etcd.flags
      mapfile -t first_start <"$RUN/etcd.flags"
      exec etcd "${first_start[@]}" "${flags[@]}"
  - path: /opt/kac/bin/shrink-etcd
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      is_deleted() {
        local answer
        if answer=$(aws_query cloudformation 2010-05-15 DescribeStackResource "StackName=$KAC_STACK" "LogicalResourceId=$1" 2>&1); then
          [[ $answer == *'<ResourceStatus>DELETE_'* ]]
        elif [[ $answer != *"Resource $1 does not exist for stack"* ]]; then
          fail "cannot ask CloudFormation about $1: $answer"
        fi
      }
      IFS=, read -r -a configured <<<"$KAC_ETCD_CLUSTER"
      members=$(ctl "$OWN_URL" member list)
      status=0
      while IFS=', ' read -r -u 3 id _ name peer_url _; do
        if [[ $KAC_ETCD_CLUSTER, == *"=$peer_url,"* ]]; then continue; fi
        name=${name:-etcd-${#configured[@]}}
        if [[ ! $name =~ ^etcd-([0-9])$ ]] || ((BASH_REMATCH[1] < ${#configured[@]})); then continue; fi
        if is_deleted "Etcd${name#etcd-}Group"; then
          ctl "$OWN_URL" member remove "$id"
        else
          say "$name is not in this machine's config, but stays while the stack has it"
          status=1
        fi
      done 3<<<"$members"
      exit "$status"
  - path: /opt/kac/bin/snapshot
    permissions: "0755"
    content: |
      #!/bin/bash
      source /opt/kac/lib/common.sh
      member=$(status_field "$OWN_URL" MemberID)
      leader=$(status_field "$OWN_URL" Leader)
      [[ ${1:-} == now || $member == "$leader" ]] || exit 0
      name=snapshots/$(date -u +%Y%m%dT%H%M%SZ).db
      file=$STATE/snapshot-$$.db
      trap 'rm -f "$file" "$file.part"' EXIT
      ctl "$OWN_URL" --command-timeout 30m snapshot save "$file"
      patiently "the store" store_put "$name" "$file"
      say "saved $name"
      store_list snapshots/ | grep -Ex 'snapshots/[0-9]{8}T[0-9]{6}Z\.db' | head -n "-$KAC_SNAPSHOTS_KEPT" |
        while read -r old; do store_delete "$old"; done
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
  - path: /opt/kac/lib/etcd.sh
    permissions: "0644"
    content: |
      source /opt/kac/lib/store.sh
      source /opt/kac/lib/membership.sh
      attach_volume() {
        local answer
        volume_device "$KAC_ETCD_VOLUME" /dev/sdf && return
        answer=$(aws_query ec2 2016-11-15 AttachVolume "VolumeId=$KAC_ETCD_VOLUME" "InstanceId=$KAC_INSTANCE" Device=/dev/sdf) || say "$answer"
        volume_device "$KAC_ETCD_VOLUME" /dev/sdf
      }
      listens() { grep -q ':094C 00000000:0000 0A ' /proc/net/tcp; }
      serves() { has_quorum "$OWN_URL" || { promote && has_quorum "$OWN_URL"; }; }
      settle() {
        status_field "$OWN_URL" ClusterID | replace "$VOLUME/cluster-id" &&
          store_put founded "$VOLUME/cluster-id" && store_delete restore && rm -f /etc/kac/new-cluster "$RUN/before-quorum"
      }
      etcd_start() {
        local device
        if in_stack && ! mountpoint -q "$VOLUME"; then
          device=$(patiently "the data volume" attach_volume)
          mount_disk "$device" ext4 "$VOLUME" kac-etcd
        fi
        mkdir -p "$VOLUME"
        if [[ $(systemctl show --value --property ActiveState etcd.service) != activ* ]]; then
          patiently "a place in the cluster" find_place
          systemctl start --no-block etcd.service
        fi
        if [[ -e $RUN/before-quorum ]]; then
          patiently "etcd to start" listens
          patiently CloudFormation report SUCCESS
          DEADLINE=$((DEADLINE + 86400))
        fi
        patiently "a quorum" serves
        patiently "the store" settle
        systemctl start kac-snapshot.timer
        remove_deleted_members
      }
      remove_deleted_members() {
        if in_stack; then systemctl start --no-block kac-shrink-etcd.service; fi
      }
      etcd_refresh() {
        remove_deleted_members
        if in_stack; then resize2fs "$(findmnt --noheadings --output SOURCE "$VOLUME")" || say "cannot grow the data volume's file system"; fi
        differs "$CREDENTIALS/etcd-ca.crt" "$RUN/etcd-ca.crt" || return 0
        if stays_down has_quorum "$OWN_URL"; then
          systemctl restart --no-block etcd.service
          later "a quorum"
        fi
        ctl "$KAC_ETCD_ENDPOINTS" lock --ttl 120 /kac/restart -- /opt/kac/bin/restart-etcd || later "every member to serve, before it restarts"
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
  - path: /opt/kac/lib/membership.sh
    permissions: "0644"
    content: |
      VOLUME=/var/lib/etcd
      DATA=$VOLUME/data
      OWN_URL=https://$KAC_ETCD_ADDRESS:2379
      PEER_URL=https://$KAC_ETCD_ADDRESS:2380
      ctl() {
        etcdctl --endpoints "$1" --cacert "$CREDENTIALS/etcd-ca.crt" \
          --cert "$CREDENTIALS/$KAC_ETCD_NAME.crt" --key "$CREDENTIALS/$KAC_ETCD_NAME.key" "${@:2}"
      }
      has_quorum() { ctl "$1" --command-timeout 3s get /kac/health &>/dev/null; }
      status_field() { ctl "$1" endpoint status --write-out fields | sed -n "s/^\"$2\" : //p"; }
      working_peer() {
        local endpoint
        for endpoint in ${KAC_ETCD_ENDPOINTS//,/ }; do
          if [[ $endpoint != "$OWN_URL" ]] && has_quorum "$endpoint"; then echo "$endpoint"; fi 2>/dev/null &
        done | head -n 1
      }
      read_members() {
        local members id name peer_url client_url learner
        members=$(ctl "$1" member list) || return
        own_id='' own_client_url='' own_learner='' roster=''
        while IFS=', ' read -r id _ name peer_url client_url learner; do
          if [[ $peer_url == "$PEER_URL" ]]; then
            own_id=$id own_client_url=$client_url own_learner=$learner name=$KAC_ETCD_NAME
          fi
          roster+=${roster:+,}${name:-$id}=$peer_url
        done <<<"$members"
      }
      start_as() { printf '%s\n' "--initial-cluster-state=$1" "--initial-cluster=$2" >"$RUN/etcd.flags"; }
      has_data() { compgen -G "$DATA/member/wal/*.wal" >/dev/null; }
      set_data_aside() {
        rm -f "$VOLUME/cluster-id"
        if has_data; then mv "$DATA" "$DATA-until-$(date -u +%Y%m%dT%H%M%SZ)"; else rm -rf "$DATA"; fi
      }
      join() {
        set_data_aside && read_members "$1" || return
        if [[ -n $own_client_url ]]; then
          say "this member has lost its data, and must not vote again under its old ID"
          ctl "$1" member remove "$own_id" && own_id= || return
        fi
        if [[ -z $own_id ]]; then
          ctl "$1" member add "$KAC_ETCD_NAME" --learner --peer-urls "$PEER_URL" >/dev/null && read_members "$1" || return
        fi
        start_as existing "$roster"
      }
      promote() {
        local peer
        peer=$(working_peer)
        if [[ -n $peer ]] && read_members "$peer" && [[ $own_learner == true ]]; then ctl "$peer" member promote "$own_id"; fi
      }
      restore() {
        local name asked
        store_get restore "$RUN/restore" && asked=$(store_time restore) || return
        name=$(tr -d '[:space:]' <"$RUN/restore") name=${name##*/}
        say "restoring the snapshot $name"
        store_get "snapshots/$name" "$STATE/restore.db" && rm -rf "$DATA.new" || return
        etcdutl snapshot restore "$STATE/restore.db" --data-dir "$DATA.new" --name "$KAC_ETCD_NAME" \
          --initial-cluster "$KAC_ETCD_CLUSTER" --initial-advertise-peer-urls "$PEER_URL" --initial-cluster-token "$name$asked" \
          --bump-revision 1000000000 --mark-compacted || return
        set_data_aside && mv "$DATA.new" "$DATA" && rm "$STATE/restore.db" && sync -f "$DATA"
      }
      from_other_cluster() {
        local theirs
        [[ -s $VOLUME/cluster-id ]] && theirs=$(status_field "$1" ClusterID) && [[ -n $theirs && $theirs != "$(<"$VOLUME/cluster-id")" ]]
      }
      never_founded() { [[ -z $1 ]] && { in_stack || [[ -e /etc/kac/new-cluster ]]; }; }
      find_place() {
        local peer stored
        peer=$(working_peer)
        if [[ -n $peer ]] && { ! has_data || from_other_cluster "$peer"; }; then
          join "$peer"
          return
        fi
        start_as existing "$KAC_ETCD_CLUSTER"
        if [[ -n $peer ]]; then return; fi
        stored=$(store_list '') || stored=unknown
        if grep -qx restore <<<"$stored"; then
          restore && touch "$RUN/before-quorum"
        elif never_founded "$stored"; then
          start_as new "$KAC_ETCD_CLUSTER" && touch "$RUN/before-quorum"
        elif ! has_data; then
          say "this member is blank, no other has a quorum, and the cluster is not known to be new; restore a snapshot, or see kac's operations manual"
          return 1
        fi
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
  - path: /opt/kac/lib/store.sh
    permissions: "0644"
    content: |
      LOCAL_STORE=$STATE/etcd
      store_listing() { bucket_listing "$KAC_ETCD_PREFIX/$1"; }
      store_list() {
        local listing
        if ! in_stack; then
          mkdir -p "$LOCAL_STORE" && find "$LOCAL_STORE" -type f -path "$LOCAL_STORE/$1*" -printf '%P\n' | sort
          return
        fi
        listing=$(store_listing "$1") && [[ $listing == *'<ListBucketResult'* ]] || return
        tr '<' '\n' <<<"$listing" | sed -n "s|^Key>$KAC_ETCD_PREFIX/||p"
      }
      store_time() {
        if in_stack; then store_listing "$1" | tr '<' '\n' | sed -n 's/^LastModified>//p' | grep .; fi
      }
      store_get() {
        if in_stack; then s3 "$KAC_ETCD_PREFIX/$1" --output "$2"; else cp "$LOCAL_STORE/$1" "$2"; fi
      }
      store_put() {
        if in_stack; then bucket_put "$KAC_ETCD_PREFIX/$1" "$2"; else replace "$LOCAL_STORE/$1" <"$2"; fi
      }
      store_delete() {
        if in_stack; then s3 "$KAC_ETCD_PREFIX/$1" -X DELETE; else rm -f "$LOCAL_STORE/$1"; fi
      }
