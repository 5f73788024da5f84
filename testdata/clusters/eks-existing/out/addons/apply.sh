#!/bin/bash
set -uf -o pipefail
export LC_ALL=C HELM_DRIVER=secret
NL=$'\n'
DATA_KINDS='CustomResourceDefinition|Namespace|PersistentVolume|PersistentVolumeClaim'
REPLACEABLE_KINDS=' ClusterRoleBinding ConfigMap CSIDriver DaemonSet Deployment IngressClass Job PriorityClass RoleBinding RuntimeClass StorageClass VolumeAttributesClass '
kube() { kubectl --request-timeout 60s "$@"; }
apply() { kube apply --server-side --force-conflicts --field-manager "$@"; }
apply_file() { apply "$1" --filename "$2" 2>"$work/refusal" && ! grep -q 'currently being deleted' "$work/refusal"; }
refused() {
  cat "$work/refusal" >&2
  return 1
}
has() { [[ $1$NL == *" $2$NL"* ]]; }
escape() {
  local text=$1 code character
  for code in 5c 22 26 5f 7c 7f {0,1}{1,2,3,4,5,6,7,8,9,a,b,c,d,e,f} 10; do
    printf -v character %b "\\x$code"
    text=${text//"$character"/\\u00$code}
  done
  printf %s "$text"
}
objects() {
  kube patch --local --filename "$1" --type merge --patch '{}' --output 'jsonpath={.kind}/{.metadata.namespace}/{.metadata.name}/{@}{"\n"}'
}
read_state() { kube get configmap kac-addons --namespace kube-system --ignore-not-found --output "jsonpath=$1"; }
read_lock() { read_state '{.data.holder} {.data.beat}'; }
patch_state() { kube patch configmap kac-addons --namespace kube-system --type json --patch-file /dev/stdin <<<"[$1]" >/dev/null; }
operation() { printf '{"op": "%s", "path": "/data/%s", "value": "%s"}' "$1" "$2" "$(escape "$3")"; }
write_state() {
  local patch
  patch="$(operation test holder "$me"),$(operation add beat "$RANDOM-$SECONDS")"
  while (($# > 0)); do
    patch+=,$(operation add "$1" "$2")
    shift 2
  done
  patch_state "$patch"
}
leave_if_moved() {
  local now
  now=$(read_lock) || exit 1
  if [[ $now != "$1" ]]; then
    echo "another run is applying the add-ons" >&2
    exit 75
  fi
}
take_lock() {
  local lock waited
  lock=$(read_lock) || exit 1
  if [[ -z $lock ]]; then
    kube create configmap kac-addons --namespace kube-system --from-literal "holder=$me" --from-literal beat=0 >/dev/null && return
  else
    if [[ $lock != 'nobody '* ]]; then
      for ((waited = 0; waited < 60; waited += 5)); do
        sleep 5
        leave_if_moved "$lock"
      done
      echo "taking over from ${lock% *}, which has stopped"
    fi
    patch_state "$(operation test holder "${lock% *}"),$(operation test beat "${lock##* }"),$(operation add holder "$me")" && return
  fi
  leave_if_moved "$lock"
  exit 1
}
keep_lock() {
  while sleep 10 && kill -0 $$; do write_state; done
}
inspect() {
  local found
  if ! found=$(kube get "$1/$3" --namespace "$2" --ignore-not-found --show-managed-fields --output \
    'jsonpath={.metadata.creationTimestamp},{.metadata.namespace},{.metadata.annotations.meta\.helm\.sh/release-name},{range .metadata.managedFields[*]} {.manager}@{.time}{.subresource};{end}' \
    2>"$work/error"); then
    grep -q "doesn't have a resource type" "$work/error" || { cat "$work/error" >&2 && return 1; }
  fi
  IFS=, read -r created home release managers <<<"$found"
}
kac_manages() { [[ $managers == *' kac@'* || $managers == *' kac-roles@'* ]]; }
first_fate() {
  local fate=$1 others
  if [[ $2 == release ]]; then
    last_revision "$3" "$4" || return
    if [[ -n $revision && -z $digest && -z $adopting ]]; then fate=foreign; fi
  elif [[ $2 != role ]]; then
    inspect "$2" "$3" "$4" || return
    others=${managers// kac@/} others=${others// kac-roles@/}
    if [[ $others == *"@$created;"* ]] || { [[ -n $created && (-n $managers || -z $adopting) ]] && ! kac_manages; }; then fate=foreign; fi
  fi
  echo "$fate"
}
remember() {
  local addon fate id kind namespace name line lines='' renewed='' rest='' unknown=0
  while read -r -u 4 _ addon fate id; do
    [[ -n $id ]] || continue
    if has "$inventory" "foreign $id"; then
      fate=foreign
    elif ! has "$inventory" "$id"; then
      read -r kind namespace name <<<"$id"
      fate=$(first_fate "$fate" "$kind" "$namespace" "$name") || { unknown=1 && continue; }
    fi
    lines+="own $addon $fate $id$NL" renewed+=" $addon $id$NL"
  done 4<<<"$1"
  while read -r line; do
    read -r _ addon _ id <<<"$line"
    if [[ $id == CustomResourceDefinition.* ]]; then id="$addon $id"; fi
    has "$renewed" "$id" || rest+=${line:+$line$NL}
  done <<<"$inventory"
  inventory=$rest$lines
  write_state inventory "$inventory" && return "$unknown"
}
forget() {
  inventory=$(grep -vxF "$1" <<<"$inventory")
  write_state inventory "$inventory"
}
last_revision() {
  local last
  last=$(kube get secrets --namespace "$1" --selector "owner=helm,name=$2" --output \
    'jsonpath={range .items[*]}{.metadata.labels.version} {.metadata.labels.status} {.metadata.labels.kac-digest}{"\n"}{end}' | sort -n | tail -n 1) || return
  read -r revision status digest <<<"$last"
}
unblock() {
  if [[ $status == pending-* || $status == uninstalling ]]; then
    echo "the release $2 was left $status; dropping its revision $revision"
    kube label secrets --namespace "$1" --selector "owner=helm,name=$2" --overwrite kac-digest=interrupted >/dev/null &&
      kube delete secret "sh.helm.release.v1.$2.v$revision" --namespace "$1"
  fi
}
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
  inventory+=$NL$protected
  remember "$protected"
}
upgrade() {
  local version flags=(--install --namespace "$1" --labels "kac-digest=$4" --reset-values)
  version=$(helm version --short) || return
  if [[ $version != v3.* ]]; then flags+=(--server-side=true --force-conflicts); fi
  helm upgrade "$2" "$3" "${flags[@]}" "${@:5}"
}
hand_over_account() {
  local pattern='ServiceAccount "([^"]+)" in namespace "([^"]+)" exists and cannot be imported' name namespace
  [[ $(<"$work/refusal") =~ $pattern ]] || return
  name=${BASH_REMATCH[1]} namespace=${BASH_REMATCH[2]}
  has "$wanted" "role $namespace $name" && ! has "$inventory" "foreign ServiceAccount $namespace $name" &&
    inspect ServiceAccount "$namespace" "$name" && [[ -z $release ]] &&
    kube label "ServiceAccount/$name" --namespace "$namespace" --overwrite app.kubernetes.io/managed-by=Helm &&
    kube annotate "ServiceAccount/$name" --namespace "$namespace" --overwrite "meta.helm.sh/release-namespace=$1" "meta.helm.sh/release-name=$2"
}
fetch_chart() { rm -rf "$work/chart" && helm pull "$1" --version "$2" ${3:+--repo "$3"} --untar --untardir "$work/chart"; }
render_crds() {
  local server pattern='"gitVersion": *"([^"]+)"'
  server=$(kube get --raw /version) && [[ $server =~ $pattern ]] &&
    helm template "$1" "$work/chart/${3##*/}" --include-crds --kube-version "${BASH_REMATCH[1]}" --namespace "$2" --values "$work/file" >"$work/crds"
}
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
uninstall() {
  local chart=$work/chart
  last_revision "$1" "$2" || return
  if [[ -z $digest ]]; then return; fi
  protect_data "$1" "$2" || return
  if [[ -n $protected ]]; then
    rm -rf "$chart" && mkdir -p "$chart/templates" && helm get manifest "$2" --namespace "$1" >"$work/manifest" &&
      helm get hooks "$2" --namespace "$1" >"$chart/objects" && unblock "$1" "$2" || return
    objects "$work/manifest" | grep -Ev "^($DATA_KINDS)/" | sed "s|^[^{]*|---\\$NL|" >>"$chart/objects"
    printf 'apiVersion: v2\nname: leaving\nversion: 1.0.0\n' >"$chart/Chart.yaml"
    echo '{{ .Files.Get "objects" }}' >"$chart/templates/objects.yaml"
    if ! upgrade "$1" "$2" "$chart" leaving --no-hooks; then
      : >"$chart/objects"
      upgrade "$1" "$2" "$chart" leaving --no-hooks || return
    fi
  fi
  helm uninstall "$2" --namespace "$1"
}
is_wanted_elsewhere() {
  local kind namespace name
  while read -r _ _ _ kind namespace name; do
    if [[ "$kind $name" == "$1 $2" || "Namespace $namespace" == "$1 $2" ]]; then return; fi
  done <<<"$wanted"
  return 1
}
remove() {
  case $3 in
    release) uninstall "$4" "$5" ;;
    role) inspect ServiceAccount "$4" "$5" && { [[ -z $created ]] || kube annotate "ServiceAccount/$5" --namespace "$4" eks.amazonaws.com/role-arn-; } ;;
    *)
      inspect "$3" "$4" "$5" || return
      if [[ -z $created ]] || { [[ -z $home ]] && is_wanted_elsewhere "$3" "$5"; }; then return; fi
      if [[ -n $release && "$2 $release" != "data $1" ]] || { [[ $2 != data && -n $managers ]] && ! kac_manages; }; then
        echo "$3 $5 stays, as it has another owner"
      elif [[ $3 == EC2NodeClass.karpenter.k8s.aws ]]; then
        kube delete "$3/$5" --ignore-not-found --wait=false
      else
        kube delete "$3/$5" --namespace "$4" --ignore-not-found --timeout 60s
      fi
      ;;
  esac
}
remove_departed() {
  local line lines='' addon fate kind namespace name
  while read -r line; do lines=$line$NL$lines; done <<<"$inventory"
  while read -r -u 3 line; do
    read -r _ addon fate kind namespace name <<<"$line"
    if [[ $fate != "$1" ]] || has "$wanted$NL$used" "$kind $namespace $name"; then continue; fi
    if [[ $fate == data && $list != *"${NL}purge $addon$NL"* ]]; then continue; fi
    if has "$(grep -vxF "$line" <<<"$inventory")" "$kind $namespace $name"; then
      echo "$kind $name stays, as $addon shares it with another add-on"
    else
      echo "removing $kind $name of $addon"
      write_state && remove "$addon" "$fate" "$kind" "$namespace" "$name" || return
    fi
    forget "$line" || return
  done 3<<<"$lines"
}
remove_all_departed() { remove_departed remove && remove_departed data; }
fill() {
  local word name value script=''
  while read -r word name _; do
    if [[ $word != value ]] || ! grep -q "$name" "$folder/$1.yaml"; then continue; fi
    if [[ -z ${!name+set} ]]; then
      echo "a stack value is not there yet: $(grep "^value $name " <<<"$list")" >&2
      return 1
    fi
    value=$(escape "${!name}")
    script+="s|$name|${value//\\/\\\\}|g;"
  done <<<"$list"
  sed "$script" "$folder/$1.yaml" >"$work/file"
}
must_stay() {
  local fate kind name
  while read -r _ _ fate kind _ name; do
    if [[ "${kind%%.*} $name" == "$1 $2" && $fate != remove ]]; then return; fi
  done <<<"$inventory"
  return 1
}
delete_immutable() {
  local found kind namespace name object deleted=1
  found=$(objects "$1") || return
  while IFS=/ read -r -u 4 kind namespace name object; do
    if [[ $REPLACEABLE_KINDS != *" $kind "* ]] || ! grep -qF "\"$name\" is invalid" "$work/refusal" || must_stay "$kind" "$name"; then continue; fi
    set -- "$1" "$2" "$3" --namespace "${namespace:-$3}" --filename -
    if [[ $(apply "$2" --dry-run=server "${@:4}" <<<"$object" 2>&1) == *' is invalid'* && $(kube create --dry-run=server "${@:4}" <<<"$object" 2>&1) == *'already exists'* ]]; then
      echo "$kind $name cannot change in place, so it is made anew"
      kube delete --timeout 60s "${@:4}" <<<"$object" && deleted=0
    fi
  done 4<<<"$found"
  return "$deleted"
}
step_manifest() {
  fill "$1" || return
  apply_file "$2" "$work/file" && return
  { delete_immutable "$work/file" "$2" default && apply_file "$2" "$work/file"; } || refused
}
step_crds() {
  fill "$1" && fetch_chart "${@:4}" && render_crds "$1" "$3" "$4" && apply_crds "$1" "$2"
}
step_release() {
  local sum command
  fill "$1" && sum=$({ echo "${@:3}" && cat "$work/file"; } | checksum) && last_revision "$3" "$1" || return
  sum=${sum:0:32}
  if [[ "$status $digest" == "deployed $sum" ]]; then return; fi
  unblock "$3" "$1" && fetch_chart "${@:4}" || return
  if [[ -n $(find "$work/chart" -type d -name crds) ]]; then
    find "$work/chart" -type d -name templates -prune -exec rm -r {} + && render_crds "$1" "$3" "$4" && apply_crds "$1" "$2" || return
  fi
  if [[ -n $revision ]]; then protect_data "$3" "$1" || return; fi
  command=(upgrade "$3" "$1" "$4" "$sum" --version "$5" ${6:+--repo "$6"} --create-namespace --cleanup-on-fail --values "$work/file")
  while :; do
    "${command[@]}" 2>"$work/refusal" && return
    hand_over_account "$3" "$1" || break
  done
  if grep -q ' is invalid' "$work/refusal" && has "$inventory" "remove release $3 $1" &&
    helm get manifest "$1" --namespace "$3" >"$work/manifest" && delete_immutable "$work/manifest" helm "$3"; then
    "${command[@]}"
  else
    refused
  fi
}
checksum() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }
attempt() {
  if "${@:2}" 2>"$work/words" </dev/null; then
    cat "$work/words"
  else
    { echo "cannot $1:" && cat "$work/words"; } >&2
    failed+=$1$NL
  fi
}
mark_ready() {
  local addon
  for addon; do
    if has "$failed" "$addon"; then return; fi
  done
  write_state ready yes
}
unset KAC_ADOPT
is_owners() {
  if [[ $1 == release ]]; then
    last_revision "$2" "$3" || return 2
    [[ -n $revision && -z $digest ]]
  else
    inspect "$@" || return 2
    [[ -n $created ]] && ! kac_manages && { [[ -n $managers && $1 != Namespace ]] || ! has "$inventory" "$*" || has "$inventory" "foreign $*"; }
  fi
}
spare_owners() {
  local addon kind namespace name verdict=0
  while read -r -u 4 _ addon _ kind namespace name; do
    if [[ -z $name || $kind == role || "$addon $kind" == '_roles Namespace' ]]; then continue; fi
    is_owners "$kind" "$namespace" "$name"
    case $? in
      1) continue ;;
      0) echo "$kind $name of $addon is in the cluster already, and kac did not make it. Take it out of the input, or have its owner remove it" >&2 ;;
    esac
    verdict=1
  done 4<<<"$1"
  return "$verdict"
}
may_start() {
  inventory=$(read_state '{.data.inventory}') && spare_owners "$wanted"
}
may_apply_crds() {
  local lines
  lines=$(objects "$work/crds" | sed "s|^\([^/]*\)/\([^/]*\)/\([^/]*\)/.*|own $1 $2 \1 \2 \3|; s| CustomResourceDefinition | CustomResourceDefinition.apiextensions.k8s.io |; s|  | default |") || return
  spare_owners "$lines"
}
main() {
  local fields
  folder=$(dirname "${BASH_SOURCE[0]}") me=$HOSTNAME-$$-$RANDOM failed=''
  list=$NL$(cat "$folder/list")$NL && work=$(mktemp -d "${TMPDIR:-/tmp}/kac-addons.XXXXXXXX") || exit 1
  wanted=$(grep '^own ' <<<"$list") used=$(grep '^used ' <<<"$list")
  trap 'rm -rf "$work"' EXIT
  may_start || exit 1
  take_lock
  keep_lock </dev/null &>/dev/null &
  trap 'kill $! 2>/dev/null; write_state holder nobody; rm -rf "$work"' EXIT
  inventory=$(read_state '{.data.inventory}') && write_state applied '' kubernetes "$(sed -n 's/^kubernetes //p' <<<"$list")" || exit 1
  adopting=${KAC_ADOPT:-}
  if [[ -n $inventory ]]; then adopting=''; fi
  attempt 'remove what has left the bundle' remove_all_departed
  attempt 'take stock of the cluster' remember "$wanted"
  while read -r -u 3 -a fields; do
    case ${fields[0]:-} in
      manifest | release | crds)
        write_state || exit 1
        echo "applying ${fields[1]}"
        attempt "apply ${fields[1]}" "step_${fields[0]}" "${fields[@]:1}"
        ;;
      ready) mark_ready "${fields[@]:1}" ;;
    esac
  done 3<<<"$list"
  [[ -z $failed ]] && write_state applied "${KAC_WANTED:-yes}"
}
main
