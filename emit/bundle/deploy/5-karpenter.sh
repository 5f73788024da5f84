# --- Karpenter's machines

# No stack holds them, and only Karpenter ends them. So they go before it loses its role, or the nodes that it runs on.

runs_karpenter() { [ -e "$work/stacks/$1.template" ] && deployed "$1" -e '.Resources.KarpenterQueue and .Outputs.KarpenterInstanceProfile' >/dev/null; }

# leave_karpenter is for a deployment that turns it off.
leave_karpenter() {
  local stack=$cluster-control-plane
  among "$stack" "$chosen" && runs_karpenter "$stack" || return 0
  ! jq -e .Resources.KarpenterQueue "$(template_of "$stack")" >/dev/null || return 0
  # A node class that is left would wait for ever for a controller with no role.
  retire_karpenter || die "no stack was changed, as Karpenter's NodePools and node classes are not gone. Run again where kubectl reaches the cluster"
  refuse_stranding
}

# retire_karpenter has it drain and end the machines of the classes that name the stack's instance profile. Other classes may
# be another tool's. It fails if kubectl does.
retire_karpenter() {
  local known profile objects
  have kubectl && manifest -e .eks >/dev/null || return 1
  write_kubeconfig
  known=$(kubectl get --request-timeout 30s --ignore-not-found --output name customresourcedefinition/nodepools.karpenter.sh) || return 1
  [ -n "$known" ] || return 0
  profile=$(output_of "$cluster-control-plane" KarpenterInstanceProfile) || return 1
  objects=$(kubectl get nodepools.karpenter.sh,nodeclaims.karpenter.sh,ec2nodeclasses.karpenter.k8s.aws --output json | jq -r --arg profile "$profile" '
    [.items[] | select(.spec.instanceProfile == $profile).metadata.name] as $classes | .items[]
    | select(IN((.spec.template.spec // .spec).nodeClassRef.name // .metadata.name; $classes[]))
    | "\(.kind).\(.apiVersion | split("/")[0])/\(.metadata.name)"') || return 1
  [ -n "$objects" ] || return 0
  say "waiting for Karpenter to drain and end its machines"
  # shellcheck disable=SC2086 # each word is an object
  kubectl delete --ignore-not-found --timeout 20m $objects
}

refuse_stranding() {
  local machines
  machines=$(call ec2 describe-instances --filters "Name=tag:eks:eks-cluster-name,Values=$cluster" Name=tag-key,Values=karpenter.sh/nodepool \
    Name=instance-state-name,Values=pending,running,stopping,stopped | jq -r '[.Reservations[].Instances[].InstanceId] | join(" ")') ||
    die "cannot ask EC2 for Karpenter's machines"
  [ -n "$machines" ] || return 0
  if [ -n "${KAC_LEAVE_KARPENTER:-}" ]; then
    warn "Karpenter's machines run on, and cost money until you end them: $machines"
  else
    die "Karpenter's machines would be left running. Delete its NodePools, and whatever makes them anew or keeps nodes from draining. If they are" \
      "another Karpenter's, set KAC_LEAVE_KARPENTER=yes. If none runs any more: aws ec2 terminate-instances --region $region --instance-ids $machines"
  fi
}

karpenter_asked=''

# clear_karpenter STACK comes before destroy deletes each stack. It looks a second time before the control plane goes: with
# a NodePool left, Karpenter answers the loss of a pool with new machines.
clear_karpenter() {
  runs_karpenter "$cluster-control-plane" || return 0
  if [ -z "$karpenter_asked" ]; then
    karpenter_asked=yes
    retire_karpenter || warn "kubectl has not deleted Karpenter's NodePools and node classes, so its launch templates may stay"
    refuse_stranding
  elif [ "$1" = "$cluster-control-plane" ]; then
    refuse_stranding
  fi
}
