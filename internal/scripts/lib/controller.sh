# shellcheck shell=bash disable=SC1091
# The duty of a controller. Each runs `kubeadm init` by itself, from the shared keys, against etcd.
source /opt/kac/lib/node.sh
source /opt/kac/lib/addons.sh
source /opt/kac/lib/keys.sh
source /opt/kac/lib/admission.sh

KUBEADM_CONFIG=/etc/kubernetes/kubeadm.yaml

kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$KAC_NODE_IP:6443" --request-timeout 60s "$@"; }

apply() { kube apply --server-side --force-conflicts --field-manager kac "$@"; }

skips() { [[ ,$KAC_SKIP_PHASES, == *,$1,* ]]; }

# Fills in placeholders such as kac-api-host.invalid (KAC_API_HOST), in lower case, since kubeadm refuses capitals.
write_kubeadm_config() {
  local config setting placeholder
  config=$(</etc/kac/kubeadm.yaml)
  for setting in $KAC_KUBEADM_SETTINGS; do
    placeholder=${setting//_/-}
    config=${config//"${placeholder,,}.invalid"/"${!setting,,}"}
  done
  replace "$KUBEADM_CONFIG" <<<"$config"
}

etcd_has_quorum() {
  local endpoint
  for endpoint in ${KAC_ETCD_ENDPOINTS//,/ }; do
    curl --fail --silent --output /dev/null --noproxy '*' --max-time 3 --cacert "$PKI/etcd-ca.crt" \
      --cert "$PKI/etcd-client.crt" --key "$PKI/etcd-client.key" "$endpoint/health" && return
  done
}

# kubeadm's preflight checks run only once, since they refuse a half set-up machine. Its other phases can run again.
initialise() {
  write_kubeadm_config
  patiently etcd etcd_has_quorum
  if [[ ! -e $STATE/checked ]] && ! skips preflight; then
    patiently "kubeadm's checks" kubeadm init phase preflight --config "$KUBEADM_CONFIG"
    touch "$STATE/checked"
  fi
  prepare_bridge
  patiently kubeadm kubeadm init --config "$KUBEADM_CONFIG" --skip-token-print --skip-phases preflight,addon,show-join-command
  if trust_cluster_cas; then restart_clients; fi
  sync
  touch "$STATE/initialised"
}

# The success signal lets a rolling update end the next controller, so it waits until the load balancer uses this one.
takes_traffic() {
  local answer
  answer=$(aws_query elasticloadbalancing 2015-12-01 DescribeTargetHealth "TargetGroupArn=$KAC_TARGET_GROUP" "Targets.member.1.Id=$KAC_INSTANCE") &&
    [[ $answer == *'<State>healthy</State>'* ]]
}

serves_or_has_other_keys() { kube get --raw /readyz || ! has_loaded "$(keys_to_load)"; }

# An API server that cannot decrypt a restored Secret never serves. Its key may be recalled only now, and refresh loads none during a boot.
await_api_server() {
  while patiently "the API server" serves_or_has_other_keys && ! kube get --raw /readyz >/dev/null; do start_with_keys; done
}

controller_start() {
  start_runtime
  start_authenticator
  start_with_keys
  systemctl start kubelet.service
  await_api_server
  start_admitting
  await_serving_certificate
  update_addons
  await_kube_proxy
  await_coredns
  if in_stack && [[ ! -e $STATE/signalled ]]; then patiently "the load balancer" takes_traffic; fi
}
