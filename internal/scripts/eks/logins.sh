#!/bin/bash
# logins.sh [REGION BUCKET PREFIX] writes each registry's hosts.toml from its pattern, in which @NAME@ stands for that login in S3.
# A later run needs no arguments.
set -euo pipefail
umask 077
[ $# = 0 ] || echo "$*" >/etc/kac/logins-source
read -r region bucket prefix </etc/kac/logins-source

# Several registries can share a mirror, and so its login.
declare -A logins
for pattern in /etc/kac/registries/*; do
  text=$(<"$pattern")
  while [[ $text =~ \"@([a-z0-9.-]+\.login)@\" ]]; do
    name=${BASH_REMATCH[1]}
    if [[ -z ${logins[$name]+set} ]]; then
      logins[$name]=$(aws s3 cp --region "$region" "s3://$bucket/$prefix/$name" - | tr -d '\r\n' | base64 --wrap 0)
    fi
    text=${text//"@$name@"/"Basic ${logins[$name]}"}
  done
  hosts=/etc/containerd/certs.d/${pattern##*/}/hosts.toml
  mkdir -p "${hosts%/*}"
  echo "$text" >"$hosts.new"
  mv "$hosts.new" "$hosts"
done
