# --- Applying

# fill ADDON writes its file to $work/file, with the stack values in place. The compiler has put each within double quotes.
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

# must_stay KIND NAME
must_stay() {
  local fate kind name
  while read -r _ _ fate kind _ name; do
    if [[ "${kind%%.*} $name" == "$1 $2" && $fate != remove ]]; then return; fi
  done <<<"$inventory"
  return 1
}

# delete_immutable FILE MANAGER NAMESPACE is true if it has deleted an object that $work/refusal names. The API server must
# call the object invalid as an update, and refuse it as a new one only for its name: then nothing but its past is wrong.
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

# step_manifest ADDON MANAGER
step_manifest() {
  fill "$1" || return
  apply_file "$2" "$work/file" && return
  { delete_immutable "$work/file" "$2" default && apply_file "$2" "$work/file"; } || refused
}

# step_crds ADDON FATE NAMESPACE CHART VERSION [REPOSITORY] applies a chart of CRDs that is too large for a release's record.
step_crds() {
  fill "$1" && fetch_chart "${@:4}" && render_crds "$1" "$3" "$4" && apply_crds "$1" "$2"
}

# step_release ADDON FATE NAMESPACE CHART VERSION [REPOSITORY], where the fate is that of its CRDs.
step_release() {
  local sum command
  fill "$1" && sum=$({ echo "${@:3}" && cat "$work/file"; } | checksum) && last_revision "$3" "$1" || return
  sum=${sum:0:32}
  if [[ "$status $digest" == "deployed $sum" ]]; then return; fi
  unblock "$3" "$1" && fetch_chart "${@:4}" || return
  # Helm installs the CRDs of crds/ once, and never again. Without its templates, a chart renders just those of the subcharts that are on.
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
