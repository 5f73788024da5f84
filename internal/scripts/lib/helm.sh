# shellcheck shell=bash
# Lets the applier's Helm log in, although the applier knows nothing of logins.

pulls_from_ecr() { type "$ECR_PROVIDER" &>/dev/null; }

# helm_with_login reads a repository that has a login under a name, since only `repo add` takes a password from standard input.
helm_with_login() {
  local arguments=("$@") n file login chart=1 in_ecr='^oci://(([0-9]{12}\.dkr\.ecr[.-][^/]+)/.*)'
  if [[ $1 == upgrade ]]; then chart=2; fi
  # A login to ECR lapses, so each pull gets a new one.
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

# log_helm_in holds for the programs that this script starts.
log_helm_in() {
  local host entries=''
  [[ -n ${KAC_LOGINS:-} ]] || pulls_from_ecr || return 0
  export HELM_ECR_CONFIG=$RUN/helm/ecr.json ECR_PROVIDER KAC_CREDENTIALS CREDENTIALS
  # shellcheck disable=SC2317,SC2329 # the applier calls it
  helm() { helm_with_login "$@"; }
  export -f helm helm_with_login login_file pulls_from_ecr ecr_login json_text
  [[ -n ${KAC_LOGINS:-} ]] || return 0
  for host in $KAC_LOGINS; do
    entries+="${entries:+, }\"$host\": {\"auth\": \"$(encode_login <"$(login_file "$host")")\"}"
  done
  export HELM_REGISTRY_CONFIG=$RUN/helm/registries.json HELM_REPOSITORY_CONFIG=$RUN/helm/repositories.yaml
  # Docker Hub's login goes by an older address.
  replace "$HELM_REGISTRY_CONFIG" <<<"{\"auths\": {${entries/\"docker.io\"/\"https://index.docker.io/v1/\"}}}"
}
