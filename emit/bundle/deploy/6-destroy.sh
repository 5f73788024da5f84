# --- Destroy

# retained prints the resources that will outlive the stack. It reads the deployed template, which may differ from the bundle's.
retained() {
  deployed "$1" '.Resources | with_entries(select(.value.DeletionPolicy // "Delete" | . != "Delete"))' >"$work/retained"
  [ "$(jq length "$work/retained")" -gt 0 ] || return 0
  call cloudformation list-stack-resources --stack-name "$1" | jq -r --slurpfile kept "$work/retained" '
    .StackResourceSummaries[] | select($kept[0][.LogicalResourceId] and .PhysicalResourceId and .ResourceStatus != "DELETE_COMPLETE")
    | "  \(.ResourceType) \(.PhysicalResourceId) (\(.LogicalResourceId))"'
}

destroy() {
  local stack found first='' order='' last='' existing='' answer
  found=$(removed_stacks)
  for stack in $stacks; do order="$stack $order"; done
  for stack in $found; do
    if [ "$stack" = "$cluster-assets" ]; then last=$stack; else first="$first $stack"; fi
  done
  for stack in $first $order $last; do
    wait_for_own_stack "$stack"
    [ "$status" != DELETE_COMPLETE ] || continue
    check_deletable "$stack"
    refuse_own_cluster "$stack"
    existing="$existing $stack"
  done
  [ -n "$existing" ] || { say "$cluster has no stacks in account $account, $region" && return; }

  say "This deletes, in account $account, $region:$existing"
  if is_guest; then
    say "The EKS cluster stays, as do the manifests and charts that kac applied. Move the pods off the pools first."
  else
    say "Delete the cluster's LoadBalancer Services and Ingresses first: their load balancers would stay, and block the VPC."
  fi
  if [ -z "$yes" ]; then
    ! runs_karpenter "$cluster-control-plane" || say "Karpenter's NodePools are deleted too, which ends its machines."
    printf "Type the cluster's name to go on: "
    read -r answer || true
    [ "$answer" = "$cluster" ] || die "nothing was deleted; without a terminal, pass --yes"
  fi
  : >"$work/kept"
  at_exit=list_kept # The list is shown after a failure too, as a later run cannot see the deleted stacks.
  for stack in $existing; do
    clear_karpenter "$stack"
    retained "$stack" >"$work/keeping"
    describe "$stack"
    delete_stack "$stack"
    cat "$work/keeping" >>"$work/kept"
  done
  if is_guest; then say "The stacks are deleted, and the EKS cluster $cluster stays."; else say "$cluster is destroyed."; fi
}

list_kept() {
  say "These are kept, and cost money until you delete them:"
  cat "$work/kept"
  manifest '.bucket.value // empty | "  the objects under s3://\(.)/'"$cluster"'/"'
  say "  any volumes, snapshots and load balancers that Kubernetes made"
  ! manifest -e '.bucket.value and .credentialsPath' >/dev/null ||
    say "To use the name $cluster with this bucket again, restore a snapshot or move $cluster/etcd/ away."
}
