# --- An existing EKS cluster

# Another tool owns the cluster. This part only reads it, and stops the run before its first write if the bundle does not fit.

is_guest() { manifest -e .eks.existing >/dev/null; }

# refuse_own_cluster STACK stops at a control plane that kac made under this name. Nothing acknowledges that.
refuse_own_cluster() {
  [ "$1" != "$(manifest '.eks.existing.stack // empty')" ] || deployed "$1" -e .Parameters.Endpoint >/dev/null ||
    die "nothing was changed: $1 holds a control plane that kac made, and this bundle, with eks.existing, would delete it. Use the bundle that made it"
}

check_existing() {
  local stack
  is_guest || return 0
  stack=$(manifest .eks.existing.stack)
  [ ! -e "$work/stacks/$stack.template" ] || refuse_own_cluster "$stack"
  call eks describe-cluster --name "$cluster" | jq .cluster >"$work/existing" || die "cannot read the EKS cluster $cluster in account $account, $region"
  check_facts
  check_claims
  if manifest -e .eks.existing.needsOIDCProvider >/dev/null && ! cluster_has provider "$(issuer_host)"; then
    die "nothing was changed: roles by IRSA need the cluster's issuer registered with IAM, and it is not. Set eks.oidcProvider to true"
  fi
  # The owner may run the agent from its chart.
  if manifest -e .eks.existing.needsPodIdentityAgent >/dev/null && ! cluster_has add-on eks-pod-identity-agent; then
    warn "the cluster lacks the add-on eks-pod-identity-agent, and without the agent pods get no role by Pod Identity. Name it in eks.addons"
  fi
}

cluster_says() { jq -r "$@" "$work/existing"; }
issuer_host() { cluster_says '.identity.oidc.issuer | ltrimstr("https://")'; }

# check_facts lets the cluster be newer than the input says, so that the owner's upgrade stops no pipeline.
check_facts() {
  local runs stated
  among "$(cluster_says .status)" 'ACTIVE UPDATING' || die "nothing was changed: the EKS cluster $cluster is $(cluster_says .status)"
  manifest --slurpfile cluster "$work/existing" '.eks.existing.facts[] | . as $fact | ($cluster[0] | getpath($fact.path | split("."))) as $actual
    | select($actual == null or (.value // $actual) != $actual) | "  \(.field): the cluster has \($actual // "none")"' >"$work/misfits"
  [ ! -s "$work/misfits" ] || die "nothing was changed: the input does not describe the EKS cluster $cluster"$'\n'"$(cat "$work/misfits")"
  runs=$(cluster_says .version) stated=$(manifest .eks.existing.version)
  [ "${runs#*.}" -ge "${stated#*.}" ] || die "nothing was changed: the cluster runs Kubernetes $runs, and its owner must upgrade it before kubernetes.version can be $stated"
  [ "$runs" = "$stated" ] || warn "the cluster runs Kubernetes $runs, and kubernetes.version is $stated. EKS creates managed node groups only at $runs"
}

# This prints what a template makes that a cluster can have only once.
readonly claims='.Resources[] | .Type as $type | .Properties | {
  "AWS::EKS::AccessEntry": "access-entry \(.PrincipalArn)", "AWS::EKS::Addon": "add-on \(.AddonName)",
  "AWS::EKS::PodIdentityAssociation": "association \(.Namespace)/\(.ServiceAccount)", "AWS::IAM::OIDCProvider": "provider \(.Url)"
}[$type // ""] // empty | sub("^provider .*Ref.*OIDCIssuer.*"; "provider \($issuer)")'

# check_claims refuses what the cluster has, and no deployed stack of the bundle made.
check_claims() {
  local stack kind name issuer
  issuer=$(issuer_host)
  for stack in $surveyed; do
    [ ! -e "$work/stacks/$stack.template" ] || deployed "$stack" --arg issuer "$issuer" "$claims"
  done >"$work/held"
  for stack in $chosen; do
    jq -r --arg issuer "$issuer" "$claims" "$(template_of "$stack")"
  done >"$work/claims"
  : >"$work/taken"
  while read -r kind name; do
    grep -qxF "$kind $name" "$work/held" || ! cluster_has "$kind" "$name" || say "  $kind $name" >>"$work/taken"
  done <"$work/claims"
  [ ! -s "$work/taken" ] || die "nothing was changed: the cluster has these already. Take them out of the input, or have their owner remove them"$'\n'"$(cat "$work/taken")"
}

# cluster_has KIND NAME asks once for each kind.
cluster_has() {
  [ -e "$work/has-$1" ] || list_kind "$1" >"$work/has-$1" || die "cannot tell whether the cluster has the $1 $2"
  grep -qxF "$2" "$work/has-$1"
}

list_kind() {
  case $1 in
    access-entry)
      [ "$(cluster_says .accessConfig.authenticationMode)" != CONFIG_MAP ] ||
        die "nothing was changed: the cluster takes no access entries, which people need, and pools with managed: false or a roleName. Its owner must set the authentication mode API_AND_CONFIG_MAP"
      call eks list-access-entries --cluster-name "$cluster" | jq -r '.accessEntries[]'
      ;;
    add-on) call eks list-addons --cluster-name "$cluster" | jq -r '.addons[]' ;;
    association) call eks list-pod-identity-associations --cluster-name "$cluster" | jq -r '.associations[] | "\(.namespace)/\(.serviceAccount)"' ;;
    provider) call iam list-open-id-connect-providers | jq -r '.OpenIDConnectProviderList[].Arn | sub(".*:oidc-provider/"; "")' ;;
  esac
}

# fact_parameters STACK prints the parameters that the stack takes from the cluster.
fact_parameters() {
  [ "$1" = "$(manifest '.eks.existing.stack // empty')" ] || return 0
  manifest --slurpfile cluster "$work/existing" '.eks.existing.facts[] | select(.parameter) | . as $fact
    | {ParameterKey: .parameter, ParameterValue: ($cluster[0] | getpath($fact.path | split(".")))}'
}
