# --- Rotations

# history_of prints the file's lines, each as a list: TIME ID WHAT, and for a step of a rotation POSITION STEP.
history_of() { { [ ! -e "$1" ] || tr -d '\r' <"$1"; } | jq -Rs 'split("\n") | map(split(" ") - [""]) - [[]]'; }

# compare_histories runs jq on $was, a deployed history, and $is, the folder's. $moved lists the keys that have a step in only the folder's.
compare_histories() {
  { history_of "$work/deployed/$1" && history_of "$credentials/history"; } |
    jq -rs '. as [$was, $is] | ($is[$was | length:] | map(select(length > 4)[2]) | unique) as $moved | '"$2"
}

# check_history refuses a folder that is not the deployed one or a successor of it. It sets $moving to the keys whose steps are still to be uploaded.
check_history() {
  local record key verdict override="Nothing was uploaded. If you mean it: --replace-credential history"
  record=$(manifest .rotation.history)
  verdict=$(compare_histories "$record" 'if $is[:$was | length] == $was then "" elif $was[:$is | length] == $is then "older" else "diverged" end')
  # Whoever replaces the CA's key brings another folder altogether.
  if [ -n "$verdict" ] && { among history "$replace" || among ca.key "$replace"; }; then
    forced=yes
    return
  fi
  case $verdict in
    older) die "the credentials in $credentials are older than the deployed ones, and could bring back a key that has been retired. Get the newest copy, as with \`kac credentials unseal\`. $override" ;;
    diverged) die "the credentials in $credentials and the deployed ones were changed apart from each other. Get the deployed copy, and make your change again in that. $override" ;;
  esac
  among history "$replace" || check_steps "$record" "$override"
  moving=$(compare_histories "$record" '$moved | join(" ")')
  for key in $(manifest '.rotation.files[] | select(.file == "history").key'); do
    [ ! -e "$work/deployed/$key" ] || moving="$moving$(compare_histories "$key" '$moved | map(" " + .) | join("")')"
  done
}

# check_steps lets each key move by one step, once the machines have taken up the one before. Some steps cannot come too early: a first one,
# a recall of old encryption keys, and a step back to where each machine is or has just been.
# A first step after backing out may bring another key, so the steps between count too.
check_steps() {
  local what verdict early=''
  compare_histories "$1" '$moved[] as $what | ($was | map(select(.[2] == $what) | .[3] | tonumber)) as $trail
    | ($trail[-1] // 0) as $from | ($is | map(select(.[2] == $what))[$trail | length:]) as $steps | $steps[-1] as $step
    | (($step[3] | tonumber) - $from) as $move
    | $what + " " + if $move > 1 then "ahead" elif $move < 0 and $from % 3 == 0 then "final" elif $move < -1 then "behind"
      elif $trail == [] then "free" elif $move == 1 or $step[4] == "retire" then "gated"
      elif any($steps[]; (.[3] | tonumber) < $from) and $from % 3 == 1 and any($trail[]; . > $from) then "gated" else "free" end' >"$work/steps"
  while read -r what verdict; do
    case $verdict in
      ahead) die "$credentials is more than one step ahead in the rotation of $what, and each step must reach the machines before the next. Undo one with \`kac credentials rotate $what --back\`. Nothing was uploaded" ;;
      behind) die "$credentials is more than one step back in the rotation of $what, and each step must reach the machines before the next. Redo one with \`kac credentials rotate $what\`. Nothing was uploaded" ;;
      final) die "$credentials goes back on a rotation of $what whose last step is deployed. Redo that step with \`kac credentials rotate $what\`. Nothing was uploaded" ;;
      gated) early="$early $what" ;;
    esac
  done <"$work/steps"
  [ -n "$early" ] || return 0
  find_laggards
  [ -s "$work/laggards" ] || return 0
  cat "$work/laggards" >&2
  die "the next step of$early comes too early: those machines have not taken up the deployed credentials. Try again in a few minutes, or undo the step with \`kac credentials rotate KEY --back\`. $2"
}

# list_machines prints the ID or name of each machine that is running or can run again, and where it belongs. The pools that have left the bundle count too.
list_machines() {
  call ec2 describe-instances --filters "Name=tag:aws:cloudformation:stack-name,Values=$cluster-*" Name=instance-state-name,Values=pending,running,stopping,stopped |
    jq -c --arg cluster "$cluster" '.Reservations[].Instances[] | (.Tags | map({key: .Key, value: .Value}) | from_entries) as $tags
      | $tags["aws:cloudformation:stack-name"] as $stack | ($tags["aws:cloudformation:logical-id"] // "") as $group
      | select(if $stack == $cluster + "-etcd" then $group | test("^Etcd[0-9]+Group$")
        else $tags["kubernetes.io/cluster/" + $cluster] and ($group | test("^(Controller)?Group$")) end) | [.InstanceId, $stack]'
  manifest -c '.hosts[]? | [.name, "an existing host"]'
}

# find_laggards writes a line to $work/laggards for each machine whose report is not of the credentials in $work/deployed.
find_laggards() {
  local keys='' key
  list_machines >"$work/machines"
  rm -rf "$work/reports" && mkdir "$work/reports"
  call s3 cp --only-show-errors --recursive "s3://$bucket/$(manifest .rotation.reports)" "$work/reports/"
  for key in $(manifest '.rotation.history, (.credentials + .rotation.files | .[] | select(.file != "history").key)'); do
    [ ! -e "$work/deployed/$key" ] || keys="$keys $key"
  done
  # shellcheck disable=SC2086 # a list of keys
  (cd "$work/deployed" && sha256 $keys) | jq -Rs 'split("\n") - [""] | map({key: sub(".*/"; ""), value: .[:64]}) | from_entries' >"$work/digests"
  { (cd "$work/reports" && grep -r '' .) || true; } | jq -Rrs --slurpfile machines "$work/machines" --slurpfile digests "$work/digests" '
    reduce (split("\n")[] | capture("^[^:]*:(?<id>[^:]*):(?<line>.*)")) as $r ({}; .[$r.id] += [$r.line]) | . as $reports
    | if $machines == [] then "  no machine of the cluster was found" else $machines[] as [$id, $place] | ($reports[$id] // []) as $lines
    | ($lines | map(capture("^(?<value>[0-9a-f]{64})  (?<key>[a-z0-9.-]+)")) | from_entries) as $has
    | [$has + {history: $has.history} | to_entries[] | select(($digests[0][.key] // .value) != .value).key] as $others
    | if $lines == [] then "it has sent no report" elif $has == {} then $lines[0][:200] | gsub("[^ -~]"; "?")
      elif $others != [] then "it has another " + ($others | join(", ")) else empty end | "  \($id) (\($place)): \(.)" end' >"$work/laggards"
}

# await_machines is `credentials --wait`. Machines report only once a rotation has begun.
await_machines() {
  local said='' tries=0
  download_credentials
  history_of "$work/deployed/$(manifest .rotation.history)" | jq -e 'any(.[]; length > 4)' >/dev/null ||
    { say "no key has been rotated, so there is nothing to wait for" && return; }
  find_laggards
  while [ -s "$work/laggards" ]; do
    [ "$(cat "$work/laggards")" = "$said" ] || { said=$(cat "$work/laggards") && say "waiting for:" && say "$said"; }
    [ $((tries += 1)) -le 90 ] || die "the credentials are uploaded, but those machines have not taken them up in an hour"
    sleep $((tries <= 36 ? poll_seconds : 60))
    find_laggards
  done
  say "every machine has taken up the credentials"
}
