# --- Managed node groups

# A managed group's template names no image, so no update of its stack would bring a new one. EKS is asked instead.

# is_behind sets $group, $release and $version for a stack of $node_groups, and says which release it runs.
is_behind() {
  local present
  group=$(output_of "$1" NodegroupName) || exit 1
  call eks describe-nodegroup --cluster-name "$cluster" --nodegroup-name "$group" >"$work/group" || die "cannot read the node group of $1"
  release=$(cat "$work/stacks/$1.release") present=$(jq -r .nodegroup.releaseVersion "$work/group") version=$(jq -r .nodegroup.version "$work/group")
  if [ "$present" = "$release" ]; then
    say "$1: its node group runs the current release, $release"
    return 1
  fi
  say "$1: its node group goes from release $present to $release"
}

refresh_node_groups() {
  local stack group release version update
  for stack in $node_groups; do
    is_behind "$stack" || continue
    # Without the version, EKS would take a pool that is held back to the cluster's.
    update=$(call eks update-nodegroup-version --cluster-name "$cluster" --nodegroup-name "$group" --kubernetes-version "$version" --release-version "$release" | jq -r .update.id)
    while call eks describe-update --name "$cluster" --nodegroup-name "$group" --update-id "$update" >"$work/update" || die "cannot follow the update of $group"; do
      case $(jq -r .update.status "$work/update") in
        InProgress) sleep "$poll_seconds" ;;
        Successful) break ;;
        *) die "the node group of $stack was not updated: $(jq -r '.update | [.status, .errors[]?.errorMessage] | join(": ")' "$work/update")" ;;
      esac
    done
  done
}

# keep_size STACK adds the desired size of a deployed stack's group to its parameters. It asks at the last moment, as an autoscaler may be at work.
keep_size() {
  local stack=$1 name size
  name=$(entry "$stack" '.desiredSize.parameter // empty')
  [ -n "$name" ] && [ -e "$work/stacks/$stack.template" ] || return 0
  entry "$stack" .desiredSize >"$work/size"
  if deployed "$stack" -e --slurpfile new "$(template_of "$stack")" --slurpfile size "$work/size" \
    '. as $old | all($size[0].resetBy[] | split("."); . as $path | ($old | getpath($path)) == ($new[0] | getpath($path)))' >/dev/null; then
    size=$(described "$stack" --arg name "$name" '.Parameters[]? | select(.ParameterKey == $name).ParameterValue')
  elif read_size "$stack" >"$work/present" 2>"$work/error"; then
    size=$(jq --slurpfile size "$work/size" '[([., $size[0].min] | max), $size[0].max] | min' "$work/present")
    say "$stack: its node group's desired size will be $size"
  else
    size=''
    warn "$stack: its node group goes to its least size, as the present one cannot be read: $(cat "$work/error")"
  fi
  [ -z "$size" ] || jq -n --arg name "$name" --arg size "$size" '{ParameterKey: $name, ParameterValue: $size}' >>"$work/stacks/$stack.parameters"
}

read_size() {
  local group
  group=$(output_of "$1" NodegroupName) && call eks describe-nodegroup --cluster-name "$cluster" --nodegroup-name "$group" | jq -e .nodegroup.scalingConfig.desiredSize
}
