# --- Deploy

# find_bucket describes the stack that makes the buckets, if there is one, and leaves bucket empty until it exists.
find_bucket() {
  bucket=$(manifest '.bucket.value // empty') bucket_stack=$(manifest '.bucket.stack // .issuer.bucket.stack // empty')
  [ -n "$bucket_stack" ] || return 0
  wait_for_own_stack "$bucket_stack"
  among "$status" 'DELETE_COMPLETE ROLLBACK_COMPLETE ROLLBACK_FAILED' ||
    [ "$(described "$bucket_stack" --arg key "$(manifest .bucket.output)" 'any(.Outputs[]?; .OutputKey == $key)')" = false ] ||
    bucket=$(value .bucket)
}

# prepare is all that deploy and plan read and check before they act.
prepare() {
  local stack
  find_bucket
  survey
  say_deployed
  check_existing
  find_removed
  find_destruction
  check_prerequisites
  for stack in $chosen; do
    [ -e "$work/stacks/$stack.template" ] || check_founding "$stack"
  done
}

deploy() {
  [ -w "$(dirname "$outputs")" ] || die "cannot write $outputs; choose another place with --outputs"
  say "deploying $cluster to account $account, $region"
  prepare
  [ -z "$refused" ] || die "nothing was changed. If you mean to do that, run again with --acknowledge $refused"
  check_addon_tools
  check_credentials
  choose_images

  leave_karpenter
  upload_all
  deploy_stacks "$(without "$bucket_stack" "$chosen")"
  save_outputs
  refresh_node_groups
  apply_addons
  if [ -n "$only" ]; then
    say "deployed ${chosen% }, and left the rest of $cluster as it is"
    return
  fi
  prune_stacks
  say "$cluster is deployed. For a kubeconfig: kac kubeconfig INPUT --outputs $outputs"
}

# upload_all deploys the stack of the buckets, and fills them. With --stack, they may not exist yet.
upload_all() {
  if [ -n "$bucket_stack" ]; then
    ! among "$bucket_stack" "$chosen" || deploy_stacks "$bucket_stack"
    recall "$bucket_stack"
    is_deployed || return 0
  fi
  bucket=$(value .bucket)
  mark_for_adoption
  upload_objects assets "$bundle"
  send_credentials
}

save_outputs() {
  local stack
  for stack in $stacks; do
    among "$stack" "$surveyed" || describe "$stack"
    described "$stack" 'values | {StackName, StackId, Parameters, Outputs}'
  done >"$work/outputs"
  jq -s '{Stacks: .}' "$work/outputs" >"$outputs"
  say "saved the stacks' outputs in $outputs"
}

upload_credentials() {
  manifest -e .credentialsPath >/dev/null || die "an EKS cluster has no credentials"
  [ -d "$credentials" ] || die "there is no folder $credentials"
  find_bucket
  [ -n "$bucket" ] || die "$cluster is not deployed in account $account, $region"
  check_credentials
  send_credentials
  [ -z "$await" ] || await_machines
}
