# --- The inventory

# inspect KIND NAMESPACE NAME sets `created`, which is empty if there is no such object, `home`, `release` and `managers`.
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

# first_fate FATE KIND NAMESPACE NAME prints "foreign" in place of the fate for what someone else has made.
# In a cluster that it adopts, kac may have made a thing without leaving a mark: a release on EKS, or an object that is only a name.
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

# remember LINES puts them at the end of the inventory. It comes before the applying, so that a run that dies loses track of nothing.
# A thing has one line, but a CRD has one for each add-on, since charts share them.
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

# forget LINE
forget() {
  inventory=$(grep -vxF "$1" <<<"$inventory")
  write_state inventory "$inventory"
}
