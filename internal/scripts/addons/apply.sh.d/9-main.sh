main() {
  local fields
  folder=$(dirname "${BASH_SOURCE[0]}") me=$HOSTNAME-$$-$RANDOM failed=''
  list=$NL$(cat "$folder/list")$NL && work=$(mktemp -d "${TMPDIR:-/tmp}/kac-addons.XXXXXXXX") || exit 1
  wanted=$(grep '^own ' <<<"$list") used=$(grep '^used ' <<<"$list")
  trap 'rm -rf "$work"' EXIT
  may_start || exit 1
  take_lock
  keep_lock </dev/null &>/dev/null &
  trap 'kill $! 2>/dev/null; write_state holder nobody; rm -rf "$work"' EXIT
  inventory=$(read_state '{.data.inventory}') && write_state applied '' kubernetes "$(sed -n 's/^kubernetes //p' <<<"$list")" || exit 1
  adopting=${KAC_ADOPT:-}
  if [[ -n $inventory ]]; then adopting=''; fi

  attempt 'remove what has left the bundle' remove_all_departed
  attempt 'take stock of the cluster' remember "$wanted"
  while read -r -u 3 -a fields; do
    case ${fields[0]:-} in
      manifest | release | crds)
        write_state || exit 1
        echo "applying ${fields[1]}"
        attempt "apply ${fields[1]}" "step_${fields[0]}" "${fields[@]:1}"
        ;;
      ready) mark_ready "${fields[@]:1}" ;;
    esac
  done 3<<<"$list"
  [[ -z $failed ]] && write_state applied "${KAC_WANTED:-yes}"
}

main
