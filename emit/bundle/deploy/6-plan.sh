# --- Plan

plan() {
  local stack group release version
  say "planning $cluster in account $account, $region"
  prepare
  choose_images
  differs='' change_set=kac-plan-${work##*.} planning='' parked=''
  at_exit=drop_change_set
  for stack in $chosen; do
    recall "$stack"
    if is_deployed; then plan_update "$stack"; else plan_creation "$stack"; fi
  done
  for stack in $node_groups; do
    ! is_behind "$stack" || differs=yes
  done
  [ -n "$only" ] || plan_all_addons
  warn_of_removed
  for stack in $doomed; do
    say "$stack: would be deleted"
    list_resources - "$work/stacks/$stack.template"
    differs=yes
  done
  [ -z "$refused" ] || warn "a deployment would be refused without --acknowledge $refused"
  [ -z "$differs$refused" ] || { say "$cluster differs from this bundle. Nothing was changed" && exit 3; }
  say "no changes"
}

list_resources() {
  jq -r --arg sign "$1" '.Resources | to_entries[]
    | "  \($sign) \(.key) (\(.value.Type))\(if $sign == "-" and (.value.DeletionPolicy // "" | startswith("Retain")) then ", retained" else "" end)"' "$2"
}

# A change set for a new stack would only list the template's resources. It would also make an empty stack,
# which blocks deployments while it is there, and fail on imports from the other new stacks.
plan_creation() {
  if [ "$status" = DELETE_COMPLETE ]; then say "$1: would be created"; else say "$1: is in $status, and would be deleted and created again"; fi
  list_resources + "$(template_of "$1")"
  differs=yes
}

plan_update() {
  local stack=$1 reason
  make_change_set "$stack"
  reason=$(jq -r 'select(.Status != "CREATE_COMPLETE") | .StatusReason // .Status' "$work/changes")
  drop_change_set
  case $reason in
    '')
      say "$stack: would be updated"
      list_changes
      differs=yes
      ;;
    *"didn't contain changes"* | *'No updates are to be performed'*) say "$stack: no changes" ;;
    *)
      [[ -n $differs && $reason == *'No export named'* ]] || die "cannot plan $stack: $reason"
      say "$stack: would be updated, and has no change set until the stacks before it are deployed: $reason"
      ;;
  esac
  if lacks_protection "$stack"; then
    say "$stack: would get termination protection"
    differs=yes
  fi
}

list_changes() {
  jq -r '[.Changes[]?.ResourceChange] | if . == [] then "  only its outputs or settings change" else .[]
    | ([.Details[]?.Target | .Name // .Attribute] | unique | if . == [] then "" else ": " + join(", ") end) as $what
    | ({True: " is replaced", Conditional: " may be replaced"}[.Replacement // ""] // "") as $fate
    | "  \({Add: "+", Remove: "-"}[.Action] // if $fate == "" then "~" else "!" end) \(.LogicalResourceId) (\(.ResourceType))\($fate)\($what)" end' "$work/changes"
}

# make_change_set leaves AWS's answer in $work/changes.
make_change_set() {
  local stack=$1 template
  template=$(template_of "$stack")
  if ! is_large "$template"; then
    inline_template "$template"
  elif runs_this_template "$stack"; then
    echo '{"UsePreviousTemplate": true}'
  else
    parked=$cluster/templates/$change_set.json
    stored_template "$template" "$parked"
  fi >"$work/template"
  jq -n --arg name "$change_set" '{ChangeSetName: $name, ChangeSetType: "UPDATE"}' >>"$work/template"
  write_request "$stack"
  planning=$stack
  if call cloudformation create-change-set --cli-input-json "file://$work/request" >/dev/null 2>"$work/error"; then
    await_change_set || die "cannot read the change set of $stack"
  else
    planning=''
    jq -Rs '{StatusReason: ltrimstr("\n") | rtrimstr("\n")}' "$work/error" >"$work/changes"
  fi
}

await_change_set() {
  while call cloudformation describe-change-set --stack-name "$planning" --change-set-name "$change_set" >"$work/changes" || return; do
    among "$(jq -r .Status "$work/changes")" 'CREATE_PENDING CREATE_IN_PROGRESS' || return 0
    sleep 2
  done
}

# drop_change_set also runs after an interrupt, when the change set may still be in the making and cannot be deleted yet.
drop_change_set() {
  local version
  if [ -n "$planning" ]; then
    await_change_set || true
    call cloudformation delete-change-set --stack-name "$planning" --change-set-name "$change_set" >/dev/null ||
      warn "the change set $change_set of $planning is left behind"
  fi
  if [ -n "$parked" ] && [ -n "$bucket" ]; then
    # In a bucket with versions, a plain deletion would only hide the object.
    version=$(call s3api head-object --bucket "$bucket" --key "$parked" | jq -r '.VersionId // empty') || true
    call s3api delete-object --bucket "$bucket" --key "$parked" ${version:+--version-id "$version"} >/dev/null ||
      warn "s3://$bucket/$parked is left behind"
  fi
  planning='' parked=''
}

plan_all_addons() {
  among "$cluster-control-plane" "$chosen" || return 0
  recall "$cluster-control-plane"
  if ! is_deployed; then
    manifest '.addons[]? | "\(.file): would be applied"'
  else
    plan_addons
  fi
}
