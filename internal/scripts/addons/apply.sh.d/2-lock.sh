# --- The lock

read_state() { kube get configmap kac-addons --namespace kube-system --ignore-not-found --output "jsonpath=$1"; }

read_lock() { read_state '{.data.holder} {.data.beat}'; }

patch_state() { kube patch configmap kac-addons --namespace kube-system --type json --patch-file /dev/stdin <<<"[$1]" >/dev/null; }

# operation VERB KEY VALUE
operation() { printf '{"op": "%s", "path": "/data/%s", "value": "%s"}' "$1" "$2" "$(escape "$3")"; }

# write_state [KEY VALUE]... also shows that the holder lives. It fails if another run has taken the lock.
write_state() {
  local patch
  patch="$(operation test holder "$me"),$(operation add beat "$RANDOM-$SECONDS")"
  while (($# > 0)); do
    patch+=,$(operation add "$1" "$2")
    shift 2
  done
  patch_state "$patch"
}

# leave_if_moved LOCK does not wait its turn, as the caller's set may be out of date by then.
leave_if_moved() {
  local now
  now=$(read_lock) || exit 1
  if [[ $now != "$1" ]]; then
    echo "another run is applying the add-ons" >&2
    exit 75
  fi
}

# A holder whose beat stands still for a minute has died. No two clocks are compared.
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
