# --- Helm

# last_revision NAMESPACE NAME sets `revision`, `status` and `digest`, from the labels of Helm's own records.
last_revision() {
  local last
  last=$(kube get secrets --namespace "$1" --selector "owner=helm,name=$2" --output \
    'jsonpath={range .items[*]}{.metadata.labels.version} {.metadata.labels.status} {.metadata.labels.kac-digest}{"\n"}{end}' | sort -n | tail -n 1) || return
  read -r revision status digest <<<"$last"
}

# unblock NAMESPACE NAME drops the record of an operation that never ended. This run has the lock, so no run of kac is still at it.
# The cluster may hold half of that operation, so no earlier record may count as applied.
unblock() {
  if [[ $status == pending-* || $status == uninstalling ]]; then
    echo "the release $2 was left $status; dropping its revision $revision"
    kube label secrets --namespace "$1" --selector "owner=helm,name=$2" --overwrite kac-digest=interrupted >/dev/null &&
      kube delete secret "sh.helm.release.v1.$2.v$revision" --namespace "$1"
  fi
}

# protect_data NAMESPACE NAME stops an upgrade from deleting the release's CRDs, namespaces, volumes and claims, and sets `protected`.
protect_data() {
  local found owner kind namespace name fate=data
  protected=''
  if has "$inventory" "keep release $1 $2"; then fate=keep; fi
  found=$(kube get "${DATA_KINDS//|/,}" --all-namespaces --selector app.kubernetes.io/managed-by=Helm --output \
    'jsonpath={range .items[*]}{.metadata.annotations.meta\.helm\.sh/release-namespace}:{.metadata.annotations.meta\.helm\.sh/release-name}/{.kind}/{.metadata.namespace}/{.metadata.name}{"\n"}{end}') || return
  while IFS=/ read -r -u 4 owner kind namespace name; do
    [[ $owner == "$1:$2" ]] || continue
    kube annotate "$kind/$name" --namespace "${namespace:=default}" --overwrite helm.sh/resource-policy=keep >/dev/null || return
    protected+="own $2 $fate ${kind/%Definition/Definition.apiextensions.k8s.io} $namespace $name$NL"
  done 4<<<"$found"
  # Helm made them, so they are not foreign.
  inventory+=$NL$protected
  remember "$protected"
}

# upgrade NAMESPACE NAME CHART DIGEST ARGUMENT... Helm 4 applies on the server, where an operator may have taken over the chart's fields.
upgrade() {
  local version flags=(--install --namespace "$1" --labels "kac-digest=$4" --reset-values)
  version=$(helm version --short) || return
  if [[ $version != v3.* ]]; then flags+=(--server-side=true --force-conflicts); fi
  helm upgrade "$2" "$3" "${flags[@]}" "${@:5}"
}

# hand_over_account NAMESPACE NAME is true if Helm has refused a service account that kac made for a role, and the release may now take it.
hand_over_account() {
  local pattern='ServiceAccount "([^"]+)" in namespace "([^"]+)" exists and cannot be imported' name namespace
  [[ $(<"$work/refusal") =~ $pattern ]] || return
  name=${BASH_REMATCH[1]} namespace=${BASH_REMATCH[2]}
  has "$wanted" "role $namespace $name" && ! has "$inventory" "foreign ServiceAccount $namespace $name" &&
    inspect ServiceAccount "$namespace" "$name" && [[ -z $release ]] &&
    kube label "ServiceAccount/$name" --namespace "$namespace" --overwrite app.kubernetes.io/managed-by=Helm &&
    kube annotate "ServiceAccount/$name" --namespace "$namespace" --overwrite "meta.helm.sh/release-namespace=$1" "meta.helm.sh/release-name=$2"
}

# fetch_chart CHART VERSION [REPOSITORY] unpacks it below $work/chart. Helm mixes a registry's messages into what it renders of a remote one.
fetch_chart() { rm -rf "$work/chart" && helm pull "$1" --version "$2" ${3:+--repo "$3"} --untar --untardir "$work/chart"; }

# render_crds ADDON NAMESPACE CHART renders the fetched chart, which may name the Kubernetes versions that it takes.
render_crds() {
  local server pattern='"gitVersion": *"([^"]+)"'
  server=$(kube get --raw /version) && [[ $server =~ $pattern ]] &&
    helm template "$1" "$work/chart/${3##*/}" --include-crds --kube-version "${BASH_REMATCH[1]}" --namespace "$2" --values "$work/file" >"$work/crds"
}

# apply_crds ADDON FATE applies what render_crds has left.
apply_crds() {
  local names name lines='' awaited=(customresourcedefinitions)
  grep -q kind "$work/crds" || return 0
  may_apply_crds "$1" "$2" || return
  names=$(objects "$work/crds" | sed -n 's|^CustomResourceDefinition/[^/]*/\([^/]*\)/.*|\1|p') || return
  for name in $names; do
    lines+="own $1 $2 CustomResourceDefinition.apiextensions.k8s.io default $name$NL"
    awaited+=("$name")
  done
  remember "$lines" || return
  apply_file kac "$work/crds" || refused || return
  [[ -z $names ]] || kube wait --for condition=Established --timeout 60s "${awaited[@]}" >/dev/null
}
