# --- Device plugins

# kac adds one to a cluster whose pools need it, and cannot see what else was installed there. The input need not name it,
# so neither a plugin of the user's nor a pipeline with no way to the cluster fails the deployment.

bundled_devices() { jq -Rrs 'scan(" DaemonSet.apps kube-system kac-([a-z]+)-device-plugin\n")[0]' "$bundle/$(manifest .addonSet.list)"; }

# It is true of a bundle without add-ons too.
has_only_device_plugins() { [ "$(count_addon_steps)" -eq "$(bundled_devices | wc -l)" ]; }

list_daemons() { kubectl get daemonsets --all-namespaces --request-timeout 30s --output json >"$work/daemons" 2>"$work/words"; }

reaches_devices() {
  say "kubectl is not on the PATH" >"$work/words"
  if have kubectl; then
    write_kubeconfig
    ! persist list_daemons || return 0
  fi
  warn "the device plugins are not installed. Deploy where kubectl reaches the cluster, or turn them off under addons. $(cat "$work/words")"
  return 1
}

# yield_devices takes kac's plugin out of this run's list if another offers the device, as two would take turns at the kubelet.
# It leaves kubectl's words in $work/words if it fails. Once kac's plugin is there, it has no say.
yield_devices() {
  local devices device other list
  list=$bundle/$(manifest .addonSet.list) devices=$(bundled_devices)
  [ -z "$devices" ] || list_daemons || return
  for device in $devices; do
    other=$(jq -r --arg device "$device" 'first(.items | select(any(.metadata.name == "kac-\($device)-device-plugin") | not)[]
      | select(any(.metadata.name, .spec.template.spec.containers[].image; test("(^|[^a-z])\($device).*device-plugin"))))
      | .metadata | "\(.namespace)/\(.name)"' "$work/daemons") || return
    [ -n "$other" ] || continue
    warn "the device plugin $other runs already, so kac's is left out. Delete it and deploy again, or keep it with addons: ${device}DevicePlugin: enabled: false"
    grep -Ev "^(own|manifest) $device-device-plugin " "$list" >"$work/list" && cp "$work/list" "$list" || return
  done
}
