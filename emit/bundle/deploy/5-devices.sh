# --- Device plugins

# kac adds one to a cluster whose pools need it, and cannot see what else was installed there. Two would take turns at the kubelet.

# refuse_second_device_plugin leaves kubectl's words in $work/words if it fails. Once kac's plugin is there, it has no say.
refuse_second_device_plugin() {
  local devices second
  devices=$(jq -Rrs 'scan(" DaemonSet.apps kube-system kac-([a-z]+)-device-plugin\n")[0]' "$bundle/$(manifest .addonSet.list)")
  [ -n "$devices" ] || return 0
  kubectl get daemonsets --all-namespaces --output json >"$work/daemons" 2>"$work/words" || return 1
  second=$(jq -r --arg devices "$devices" '.items as $all | first($devices | split("\n")[] | . as $device
    | select(any($all[]; .metadata.name == "kac-\($device)-device-plugin") | not)
    | $all[] | select(any(.metadata.name, .spec.template.spec.containers[].image; test("(^|[^a-z])\($device).*device-plugin")))
    | "\(.metadata.namespace)/\(.metadata.name) runs already. Delete it, or keep it with addons: \($device)DevicePlugin: enabled: false")' "$work/daemons")
  [ -n "$second" ] || return 0
  say "the device plugin $second" >"$work/words"
  write_addon_result failed
  die "the stacks are deployed, but the add-ons are not: the device plugin $second"
}
