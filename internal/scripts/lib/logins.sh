# shellcheck shell=bash
# Gives curl, containerd and Helm the logins among the credentials. No secret is ever an argument, since other processes can see those.

REGISTRIES=/etc/containerd/certs.d
ECR_PROVIDER=/opt/kac/credential-providers/ecr-credential-provider

# login_file URL prints the path of the login for its host, if there is one.
login_file() {
  local name=${1#https://}
  name=${name%%/*} name=${name%:443} name=${name//:/.} name=${name,,}.login
  [[ " $KAC_CREDENTIALS " == *" $name "* ]] && echo "$CREDENTIALS/$name"
}

# encode_login takes USER:PASSWORD, with whatever line end an editor has left.
encode_login() { tr -d '\r\n' | base64 --wrap 0; }

# basic turns a login into the value of a header.
basic() { echo "Basic $(encode_login)"; }

# curl_login URL prints a config for curl, which does not pass that header on when it is sent to another host.
curl_login() {
  local file
  if file=$(login_file "$1"); then echo "header = \"Authorization: $(basic <"$file")\""; fi
}

# fill_logins writes each registry's hosts.toml from its pattern, in which @NAME@ stands for that login. containerd reads it at each pull.
# An existing host keeps the patterns of earlier configs. Those must not undo what the present one says.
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

# ecr_login IMAGE asks the kubelet's credential provider, and prints USER:PASSWORD.
ecr_login() {
  local answer
  answer=$("$ECR_PROVIDER" <<<"{\"apiVersion\": \"credentialprovider.kubelet.k8s.io/v1\", \"kind\": \"CredentialProviderRequest\", \"image\": \"$1\"}") || return
  echo "$(json_text "$answer" username):$(json_text "$answer" password)"
}

# pull_from_ecr IMAGE uses its login for this one pull. The registry's mirrors still go first.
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
