# --- The run

# attempt WHAT COMMAND... adds WHAT to `failed` if it fails. It keeps the warnings of a success out of the failures' words.
attempt() {
  if "${@:2}" 2>"$work/words" </dev/null; then
    cat "$work/words"
  else
    { echo "cannot $1:" && cat "$work/words"; } >&2
    failed+=$1$NL
  fi
}

# mark_ready ADDON...
mark_ready() {
  local addon
  for addon; do
    if has "$failed" "$addon"; then return; fi
  done
  write_state ready yes
}
