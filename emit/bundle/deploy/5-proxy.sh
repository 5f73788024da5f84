# --- The proxy of EKS's own pods

# A node is not Ready before aws-node has reached EC2, so its variables are set between the control plane and the pools.
# Some pipelines have no way to the cluster's API, and their nodes reach EC2 without the proxy. Those must go on working.

# It is "reached", or why the API is out of reach, once this run has tried.
proxy_api=''

# use_proxy STACK sets the variables of the workloads that are there once that stack is.
use_proxy() {
  local object variable variables
  for object in $(manifest --arg stack "$1" '.eks.proxy.workloads[]? | select(.stack == $stack).object'); do
    variables=()
    for variable in HTTP_PROXY HTTPS_PROXY NO_PROXY; do
      variables+=("$(manifest --arg name "$variable" '.eks.proxy.variables[$name] | if . then "\($name)=\(.)" else "\($name)-" end')")
    done
    say "$object: using the proxy"
    set_variables "$object" "${variables[@]}"
  done
}

# leave_proxy STACK clears the variables of the workloads that only the deployed stack lists. It runs before the update, which forgets them.
leave_proxy() {
  local object
  for object in $(described "$1" '.Outputs[]? | select(.OutputKey == "ProxiedWorkloads").OutputValue'); do
    ! manifest -e --arg object "$object" 'any(.eks.proxy.workloads[]?; .object == $object)' >/dev/null || continue
    say "$object: leaving the proxy"
    set_variables "$object" HTTP_PROXY- HTTPS_PROXY- NO_PROXY-
  done
}

# ready_proxy STACK warns before a pool whose nodes may have no other way to EC2. A deployed pool of that kind shows that they have a way.
# It does not stop: kac cannot see the routes and endpoints of an existing VPC.
ready_proxy() {
  local pools pool
  pools=$(manifest '.eks.proxy.neededBy // [] | join(" ")')
  among "$1" "$pools" || return 0
  for pool in $pools; do
    [ ! -e "$work/stacks/$pool.template" ] || return 0
  done
  [ -n "$proxy_api" ] || use_proxy "$cluster-control-plane" # --stack has left that one out
  [ "${proxy_api:-reached}" = reached ] ||
    warn "$1: aws-node lacks the proxy, as $proxy_api. Unless it has another way to EC2, no node becomes Ready before you set its variables"
}

# set_variables OBJECT CHANGE... leaves a mark in S3. Where that shows earlier variables, a failure may leave them stale, and ends the run.
set_variables() {
  local marked
  marked=$(list_keys "$cluster/proxied")
  if ! have kubectl; then
    proxy_api='kubectl is not on the PATH'
  elif [ "${proxy_api:-reached}" = reached ]; then
    write_kubeconfig
    if try_variables "$@"; then proxy_api=reached; else proxy_api='kubectl has failed'; fi
  fi
  if [ "$proxy_api" = reached ]; then
    [ -n "$marked" ] || upload "$work/nothing" "s3://$bucket/$cluster/proxied"
  elif [ -n "$marked" ] && [ -z "${KAC_PROXY_OPTIONAL:-}" ]; then
    die "cannot set the proxy's variables of $1, as $proxy_api. To go on with those that it has, set KAC_PROXY_OPTIONAL=yes"
  else
    warn "$proxy_api, so this is left to you: kubectl set env --namespace kube-system $*"
  fi
}

# try_variables OBJECT CHANGE... gives a new access entry a while to start working. An object that someone has removed needs nothing.
try_variables() {
  local attempt found
  for attempt in 1 2 3 4 5 6; do
    if found=$(kubectl get --namespace kube-system --request-timeout 10s --ignore-not-found --output name "$1"); then
      [ -n "$found" ] || return 0
      ! kubectl set env --namespace kube-system "$@" >/dev/null || return 0
    fi
    [ "$attempt" -eq 6 ] || sleep $((attempt * poll_seconds))
  done
  return 1
}
