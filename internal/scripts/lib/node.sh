# shellcheck shell=bash disable=SC2034
# What controllers and workers share: the container runtime, and the kubelet's trust.

PKI=/etc/kubernetes/pki

start_runtime() {
  need iptables iptables
  # Both may be built into the kernel.
  modprobe --all --quiet overlay br_netfilter || true
  sysctl --quiet --ignore --load=/etc/sysctl.d/50-kac.conf
  swapoff --all || true
  mkdir -p /etc/kubernetes/manifests
  if [[ -e $RUN/just-installed ]]; then systemctl restart containerd.service; else systemctl start containerd.service; fi
  rm -f "$RUN/just-installed"
}

# trust_cluster_cas puts all trusted CAs into the kubeconfigs, and is true if that changed one.
trust_cluster_cas() {
  local config cas changed=1
  cas=$(base64 --wrap 0 "$CREDENTIALS/ca.crt")
  for config in /etc/kubernetes/*.conf; do
    if grep -qs certificate-authority-data: "$config" && ! grep -qF "data: $cas" "$config"; then
      sed -i "s|certificate-authority-data: .*|certificate-authority-data: $cas|" "$config"
      changed=0
    fi
  done
  return "$changed"
}
