# --- Add-ons

# addons/apply.sh does the work. Controllers run it, and on EKS this script does. Either way the result goes to one key in S3:
#   STATE SET VALUES STAMP, then the words of a failure. See docs/pipelines.md.

# A controller may be busy with a chart's hooks, or be waiting for the lock of one that has died.
readonly addon_silence_seconds=1800

# read_addon_result leaves it in $work/result, which is empty if there is none.
read_addon_result() {
  local key keys
  : >"$work/result"
  [ -n "$bucket" ] || return 0
  key=$(manifest .addonSet.resultKey) && keys=$(list_keys "$key")
  ! grep -qxF "$key" <<<"$keys" || call s3 cp --only-show-errors "s3://$bucket/$key" "$work/result"
}

# write_addon_result STATE
write_addon_result() {
  { say "$1 $addon_set $addon_values 0" && cat "$work/words"; } >"$work/result"
  upload "$work/result" "s3://$bucket/$(manifest .addonSet.resultKey)"
}

# read_addon_values exports each stack value under its name, and sets $addon_values to the hash of them all.
read_addon_values() {
  local name text
  : >"$work/values"
  for name in $(manifest '[.addonSet.values[].stack] | unique[]'); do describe "$name"; done
  for name in $(manifest '.addonSet.values | keys[]'); do
    text=$(value ".addonSet.values.$name" && echo .) # The dot keeps a value's last line ends.
    export "$name=${text%?.}"
    say "$name=${!name}" >>"$work/values"
  done
  addon_values=$(sha256 "$work/values")
  addon_values=${addon_values#\\} addon_values=${addon_values%% *}
}

# await_addons bears with failures for a while, as an add-on may need another's pods. Then the next failure is the verdict.
await_addons() {
  local waited=0 line='' before state set values
  say "waiting for the controllers to apply the add-ons"
  while :; do
    before=$line
    read_addon_result
    read -r line <"$work/result" || true
    read -r state set values _ <<<"$line"
    [ "$state $set $values" != "applied $addon_set $addon_values" ] || break
    # A controller that cannot learn which set is current names none.
    if among "$state" 'failed waiting' && among "$set" "$addon_set -" && [ "$waited" -ge "${KAC_ADDON_PATIENCE:-120}" ] &&
      { [ "$state" = waiting ] || [ "$line" != "${before:-$line}" ]; }; then
      grep -vxF "$line" "$work/result" >&2 || true
      die "the stacks are deployed, but the add-ons are not. The controllers go on trying; the earlier bundle takes the change back"
    fi
    [ "$waited" -lt "$addon_silence_seconds" ] || die "no controller has reported on the add-ons; see \`journalctl -u kac-addons\` on one"
    sleep "$poll_seconds"
    waited=$((waited + poll_seconds))
  done
}

write_kubeconfig() {
  local server ca
  server=$(value .eks.endpoint) && ca=$(value .eks.certificateAuthority) || exit
  export KUBECONFIG=$work/kubeconfig
  (umask 077 && manifest --arg server "$server" --arg ca "$ca" '{
    apiVersion: "v1", kind: "Config", "current-context": "kac", contexts: [{name: "kac", context: {cluster: "kac", user: "kac"}}],
    clusters: [{name: "kac", cluster: {server: $server, "certificate-authority-data": $ca}}],
    users: [{name: "kac", user: {exec: {apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws",
      args: ["eks", "get-token", "--output", "json", "--cluster-name", .cluster, "--region", .region]}}}]}' >"$KUBECONFIG")
}

count_addon_steps() { grep -Ec '^(manifest|release|crds|purge) ' "$bundle/$(manifest .addonSet.list)"; }

has_addons() { count_addon_steps >/dev/null; }

# sets_prefix prints where the bucket keeps each list that was ever deployed, under its hash.
sets_prefix() { manifest '.addonSet.list as $list | .assets[]? | select(.file == $list).key | rtrimstr(split("/")[-1])'; }

# An EKS cluster that has never had a list is from a kac that kept no inventory. The upload erases that sign, so a mark
# stands for it until the applier has adopted the add-ons.
mark_for_adoption() {
  local prefix lists
  prefix=$(sets_prefix)
  manifest -e .eks >/dev/null && [ -n "$prefix" ] && [ -e "$work/stacks/$cluster-control-plane.template" ] && ! has_only_device_plugins || return 0
  lists=$(list_keys "$prefix")
  [ -n "$lists" ] || upload "$work/nothing" "s3://$bucket/$cluster/addons/adopt"
}

# persist COMMAND... gives new access entries, custom resource types and webhooks a few minutes to start working.
persist() {
  local waited=0 pause=0
  until "$@"; do
    [ "$waited" -lt "${KAC_ADDON_PATIENCE:-120}" ] || return
    pause=$((pause + poll_seconds))
    waited=$((waited + pause))
    say "not all add-ons are applied; trying again in $pause seconds"
    sleep "$pause"
  done
}

# needs_cluster follows read_addon_result: a result in S3 is the sign that the cluster may hold add-ons to keep up or remove.
needs_cluster() { [ -s "$work/result" ] || ! has_only_device_plugins; }

# check_addon_tools stops the run before it changes a stack.
check_addon_tools() {
  applies_addons && manifest -e '.eks and .addonSet.resultKey' >/dev/null || return 0
  if ! have kubectl; then
    read_addon_result
    ! needs_cluster || need kubectl
  fi
  ! manifest -e 'any(.addons[]?; .release)' >/dev/null || need helm
}

# try_applier ADOPT leaves the words of a failure in $work/words.
try_applier() {
  yield_devices && KAC_ADOPT=$1 KAC_WANTED="$addon_set $addon_values" "$BASH" "$bundle/$(manifest .addonSet.applier)" </dev/null 2>"$work/words"
}

run_applier() {
  local adopt
  read_addon_result
  needs_cluster || { has_addons && reaches_devices; } || return 0
  adopt=$(list_keys "$cluster/addons/adopt")
  write_kubeconfig
  say "a pipeline is applying the add-ons, or was interrupted" >"$work/words"
  write_addon_result waiting
  if ! persist try_applier "$adopt"; then
    write_addon_result failed
    cat "$work/words" >&2
    die "the stacks are deployed, but the add-ons are not. The earlier bundle takes the change back"
  fi
  : >"$work/words"
  [ -z "$adopt" ] || call s3 rm --only-show-errors "s3://$bucket/$adopt"
  if has_addons; then write_addon_result applied; else call s3 rm --only-show-errors --recursive "s3://$bucket/$cluster/addons/"; fi
}

# Controllers apply the add-ons that their stack names. On EKS the add-ons belong to no stack, so --stack leaves them.
applies_addons() { [ -z "$only" ] || { among "$cluster-control-plane" "$chosen" && ! manifest -e .eks >/dev/null; }; }

# Existing hosts have the set in their configs, and report to nobody.
apply_addons() {
  manifest -e .addonSet.resultKey >/dev/null && applies_addons || return 0
  addon_set=$(manifest '.files[.addonSet.list]')
  read_addon_values
  if manifest -e .eks >/dev/null; then run_applier; else await_addons; fi
}

# compare_lists SET PROGRAM [JQ ARGUMENT]... gives the program the rows of that set's list as $old, the bundle's as $new, and
# the "own" rows that have left as $departed.
compare_lists() {
  : >"$work/list"
  [ -z "${1#-}" ] || call s3 cp --only-show-errors "s3://$bucket/$(sets_prefix)$1" "$work/list"
  jq -Rs . "$work/list" >"$work/earlier"
  jq -Rrs --slurpfile earlier "$work/earlier" "${@:3}" '
    def rows: split("\n") | map(split(" "));
    rows as $new | ($earlier[0] | rows) as $old
    | [$old[] | select(.[0] == "own" and (.[3:] | IN($new[] | (select(.[0] == "own")[3:], select(.[0] == "used")[1:])) | not))] as $departed
    | '"$2" "$bundle/$(manifest .addonSet.list)"
}

# find_purges prints a finding, as the guards do, for each add-on whose data this deployment would delete.
find_purges() {
  local set
  manifest -e .addonSet.resultKey >/dev/null && grep -q '^purge ' "$bundle/$(manifest .addonSet.list)" || return 0
  [ -n "$bucket" ] && [ -e "$work/stacks/$cluster-control-plane.template" ] && applies_addons || return 0
  read_addon_result
  read -r _ set _ <"$work/result" || true
  compare_lists "$set" '$new[] | select(.[0] == "purge") | . as $purge | select((IN($old[]) | not) or any($departed[]; .[1:3] == [$purge[1], "data"]))
    | {code: "addon-data-deleted", message: "purgeAddons deletes CRDs, namespaces, volumes and claims, with all that is in them.", detail: "add-on \(.[1])"}'
}

# plan_addons compares the bundle's list with the one that was last applied.
plan_addons() {
  local state set
  manifest -e .addonSet.resultKey >/dev/null && [ -n "$bucket" ] || return 0
  read_addon_result
  read -r state set _ <"$work/result" || has_addons || return 0
  [ "$state $set" != "applied $(manifest '.files[.addonSet.list]')" ] || return 0
  differs=yes
  compare_lists "$set" '
    def steps: . as $rows | map(select(.[0] | IN("manifest", "release", "crds")) | (.[1] + ".yaml") as $file | . + [$rows[] | select(.[0] == "file" and .[2] == $file)]);
    ($departed[] | select(.[2] == "remove" or (.[2] == "data" and (["purge", .[1]] | IN($new[])))) | "add-on \(.[1]): \(.[3]) \(.[5:] | join(" ")) would be uninstalled"),
      (($new | steps) - (if $state == "applied" then $old | steps else [] end) | .[] | "add-on \(.[1]): would be applied")' --arg state "$state"
}
