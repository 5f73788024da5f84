# --- Rollout

# deploy_stacks deploys the stacks in order, and pools side by side. CloudFormation does the work, so one process
# can begin several operations and look at each in turn. After a failure it begins no more, and sees the others out.
deploy_stacks() {
  local waiting=$1 stack before failed=''
  while [ -n "$waiting$running" ]; do
    for stack in $waiting; do
      if may_start "$stack" "$waiting"; then
        waiting=$(without "$stack" "$waiting")
        start_stack "$stack"
      elif ! is_pool "$stack"; then
        break
      fi
    done
    before=$running
    for stack in $running; do
      has_ended "$stack" || continue
      end_stack "$stack"
      [ "$status" = "$wanted" ] || failed=yes
    done
    if [ -n "$failed" ] && [ -n "$waiting" ]; then
      say "not begun: ${waiting% }"
      waiting=''
    fi
    [ -z "$running" ] || [ "$running" != "$before" ] || sleep "$poll_seconds"
  done
  [ -z "$failed" ] || exit 1
}

is_pool() { [[ $1 == "$cluster"-pool-* ]]; }

# shellcheck disable=SC2086 # the list is split on purpose
may_start() {
  local other
  [ -z "$running" ] || { is_pool "$1" && is_pool "$running" && [ "$(count $running)" -lt "$parallel" ]; } || return 1
  for other in $(entry "$1" '.dependsOn[]?'); do
    ! among "$other" "$running $2" || return 1
  done
}

start_stack() {
  local stack=$1 template
  ready_proxy "$stack"
  wait_for_own_stack "$stack"
  [ "$(mark "$stack")" = "$(cat "$work/stacks/$stack.surveyed")" ] || die "$stack was changed by someone else after this run had checked it; run again"
  if among "$status" 'ROLLBACK_COMPLETE ROLLBACK_FAILED'; then
    say "$stack: its creation failed last time, and such a stack cannot be updated"
    delete_stack "$stack"
  fi
  template=$(template_of "$stack")
  if is_large "$template"; then
    stored_template "$template" "$cluster/templates/$(manifest --arg file "${template#"$bundle"/}" '.files[$file]').json"
  else
    inline_template "$template"
  fi >"$work/template"
  write_request "$stack"
  leave_proxy "$stack"
  if [ "$status" = DELETE_COMPLETE ]; then create_stack "$stack"; else update_stack "$stack"; fi
}

create_stack() {
  check_founding "$1"
  say "$1: creating"
  call cloudformation create-stack --cli-input-json "file://$work/request" >/dev/null
  watch "$1" CREATE_COMPLETE
}

update_stack() {
  local stack=$1
  # The policy has a call of its own, because CloudFormation refuses an update that changes nothing else.
  entry "$stack" '.policy // empty' >"$work/policy"
  if [ -s "$work/policy" ]; then
    call cloudformation set-stack-policy --stack-name "$stack" --stack-policy-body "file://$work/policy"
    describe "$stack"
  fi
  set -- cloudformation update-stack --cli-input-json "file://$work/request"
  if among "$stack" "$override"; then
    warn "$stack: its policy is lifted for this update"
    set -- "$@" --stack-policy-during-update-body '{"Statement":[{"Effect":"Allow","Principal":"*","Action":"Update:*","Resource":"*"}]}'
  fi
  if call "$@" >/dev/null 2>"$work/error"; then
    say "$stack: updating"
    watch "$stack" UPDATE_COMPLETE
  elif grep -q '(ValidationError).*No updates are to be performed' "$work/error"; then
    say "$stack: no changes"
    protect "$stack"
    use_proxy "$stack"
  else
    die "cannot update $stack: $(cat "$work/error")"
  fi
}

# Protection comes only after a success, so that a failed creation can be deleted.
end_stack() {
  if [ "$status" = "$wanted" ]; then
    say "$1: $status"
    [ "$status" = CREATE_COMPLETE ] || warn_of_leftovers "$1"
    protect "$1"
    use_proxy "$1"
  else
    undo_founding "$1"
    explain_failure "$1"
  fi
}
