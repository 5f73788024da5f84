# --- Operations on one stack

readonly unseen_polls=30

# watch notes that an operation has begun on a stack, which must have been described just before that.
watch() {
  mark "$1" >"$work/stacks/$1.before"
  say "$2 0 none" >"$work/stacks/$1.watched"
  running="$running$1 "
}

# has_ended looks at a watched stack once, and sets $wanted to the status of a success.
# A description that still equals the one from before the operation is not believed.
has_ended() {
  local stale said
  read -r wanted stale said <"$work/stacks/$1.watched"
  describe "$1"
  if [ "$(mark "$1")" = "$(cat "$work/stacks/$1.before")" ] && ! must_be_believed "$1" "$stale" "$said"; then
    stale=$((stale + 1)) status="$status, as it was before: CloudFormation shows no sign of the operation"
  elif is_busy; then
    [ "$status" = "$said" ] || say "$1: $status"
    stale=0 said=$status
  else
    stale=$unseen_polls
  fi
  say "$wanted $stale $said" >"$work/stacks/$1.watched"
  [ "$stale" -ge "$unseen_polls" ] && running=$(without "$1" "$running")
}

# Emulators such as moto give no time of an update, so two updates read the same there. That is believed
# once the stack was seen busy, or after a minute.
must_be_believed() {
  [[ $status == UPDATE_* && ($2 -ge 6 || $3 != none) ]] && ! described "$1" -e .LastUpdatedTime >/dev/null
}

# last_events saves the events of the stack's latest operation, oldest first.
last_events() {
  call cloudformation describe-stack-events --stack-name "$1" --max-items 500 | jq '
    .StackEvents | .[:map(.ResourceStatusReason == "User Initiated" and (.ResourceStatus | contains("ROLLBACK") | not)) | index(true)] | reverse' >"$work/events" ||
    echo '[]' >"$work/events"
}

# explain_failure also shows the stack's own events: an export that is in use fails no resource, and is named only there.
explain_failure() {
  last_events "$1"
  jq -r --arg stack "$1" --arg reason "$(described "$1" '.StackStatusReason // ""')" '
    map(select((.ResourceStatus | endswith("FAILED")) or .LogicalResourceId == $stack and (.ResourceStatusReason // "") != ""))
    | . + (if $reason == "" or any(.[]; .ResourceStatusReason == $reason) then [] else [{LogicalResourceId: $stack, ResourceStatusReason: $reason}] end)
    | .[] | "  \(.LogicalResourceId): \(.ResourceStatusReason)"' "$work/events" >&2
  if grep -qi 'stack policy' "$work/events"; then
    warn "the policy guards data. If \`kac diff\` shows what you mean to lose, run again with --override-policy $1"
  fi
  say "error: $1 ended in $status" >&2
}

# An update succeeds even if its clean-up cannot delete an old resource. CloudFormation then forgets the resource.
warn_of_leftovers() {
  last_events "$1"
  jq -r --arg stack "$1" '
    map(select(.ResourceStatus | startswith("DELETE_"))) | group_by([.LogicalResourceId, .PhysicalResourceId])[]
    | select(all(.[]; .ResourceStatus != "DELETE_COMPLETE")) | map(select(.ResourceStatus == "DELETE_FAILED")) | last // empty
    | "warning: \($stack) left \(.ResourceType) \(.PhysicalResourceId) (\(.LogicalResourceId)) behind, so delete it yourself: \(.ResourceStatusReason)"' "$work/events" >&2
}

is_protected() { described "$1" -e .EnableTerminationProtection >/dev/null; }
lacks_protection() { entry "$1" .terminationProtection | grep -qx true && ! is_protected "$1"; }

# protect only warns, as the stack is deployed, and a deployer may lack this one right.
protect() {
  lacks_protection "$1" || return 0
  if call cloudformation update-termination-protection --enable-termination-protection --stack-name "$1" >/dev/null 2>"$work/error"; then
    say "$1: termination protection is on"
  else
    warn "$1 holds data, and its termination protection cannot be turned on: $(cat "$work/error")"
  fi
}

# delete_stack takes a stack that has just been described. Its callers have decided that any protection may go.
delete_stack() {
  if is_protected "$1"; then
    say "$1: lifting its termination protection"
    call cloudformation update-termination-protection --no-enable-termination-protection --stack-name "$1" >/dev/null
    describe "$1"
  fi
  say "$1: deleting"
  call cloudformation delete-stack --stack-name "$1" ${service_role:+--role-arn "$service_role"}
  watch "$1" DELETE_COMPLETE
  until has_ended "$1"; do sleep "$poll_seconds"; done
  [ "$status" = "$wanted" ] || { explain_failure "$1" && exit 1; }
}

is_large() { [ $(($(wc -c <"$1"))) -gt "$inline_template_bytes" ]; }
inline_template() { jq -Rs '{TemplateBody: .}' "$1"; }

# stored_template uploads a template under a key, and prints the argument that names it.
stored_template() {
  [ -n "$bucket" ] || die "${1#"$bundle"/} is too large to deploy before there is a bucket"
  upload "$1" "s3://$bucket/$2"
  manifest --arg path "$bucket/$2" '{TemplateURL: "https://s3.\(.region).\(.dnsSuffix)/\($path)"}'
}

# write_request adds the rest of a stack's arguments to those in $work/template. They are JSON, so that tags need no escaping.
write_request() {
  fact_parameters "$1" >>"$work/stacks/$1.parameters"
  keep_size "$1"
  manifest -a --arg name "$1" --slurpfile template "$work/template" --slurpfile parameters "$work/stacks/$1.parameters" --arg status "$status" --arg role "$service_role" '
    .stacks[] | select(.name == $name) | ($template | add) + {StackName: .name, Capabilities: .capabilities, Parameters: $parameters}
    + {Tags: (.tags | to_entries | map({Key: .key, Value: .value}))}
    + if $role == "" then {} else {RoleARN: $role} end
    + if .policy and $status == "DELETE_COMPLETE" then {StackPolicyBody: (.policy | tojson)} else {} end' >"$work/request"
}
