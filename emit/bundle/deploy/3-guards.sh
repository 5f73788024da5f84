# --- Guards

# Given a stack's deployed template, this prints each of $guards that the template $new breaks, with what breaks it.
# The rules are those under "Guards" in kac's manual of pipelines.
readonly guard_rules='
  def at($path): try getpath($path | split(".")) catch null;
  def numbers: tostring | split(".") | map(tonumber);
  def show: if . == null then "none" elif type == "string" then . else tojson end;
  def breaks($was; $is):
    if .rule == "same" then $was != $is
    elif $was == null then false
    elif .rule == "kept" then $was != $is
    else (.limit | numbers) as $limit | ($was | numbers | .[:$limit | length]) as $part
      | if .rule == "atLeast" then $part < $limit else $part > $limit end
    end;
  def is_retained: (if .is then .is.UpdateReplacePolicy else .was.DeletionPolicy end) | IN("Retain", "RetainExceptOnCreate");
  def subjects($old):
    . as $check | if .types | not then {name: $stack, was: $old, is: $new[0]} else
      $old.Resources | to_entries[] | select(IN(.value.Type; $check.types[]) and (IN(.key; $check.except[]?) | not))
      | select(IN(.key; ($check.only // [.key])[]) and ($check.unless and (.value | at($check.unless)) | not))
      | {name: "\($stack) \(.key)", was: .value, is: $new[0].Resources[.key]}
      | select(if .is then .is.Type == .was.Type else $check.rule == "kept" end)
      | select($check.unlessRetained and is_retained | not)
    end;
  . as $old | $guards[] | . as $guard | .checks[] | select((.stack // $stack) == $stack)
  | select(all(.while[]?; . as $path | ($old | at($path)) == ($new[0] | at($path))))
  | subjects($old) as $subject | .paths[] as $path | ($subject.was | at($path)) as $was | ($subject.is | at($path)) as $is
  | select(breaks($was; $is)) | $guard | del(.checks)
  | .detail = $subject.name + if $subject.is then ": \($path): \($was | show) -> \($is | show)" else " is removed" end'

# apply_guards takes a stack, the template that it is to get, and a file of guards.
apply_guards() { deployed "$1" -c --arg stack "$1" --slurpfile new "$2" --slurpfile guards "$3" "$guard_rules"; }

# find_destruction shows each destructive step between the deployed stacks and the bundle, and sets $refused to the codes of
# those that were not acknowledged. Each stack answers for itself, so it does not matter how far an earlier run got.
find_destruction() {
  local stack
  manifest '.guards[]?' >"$work/guards"
  echo '{}' >"$work/nothing"
  for stack in $surveyed; do
    [ -e "$work/stacks/$stack.template" ] || continue
    recover_facts "$stack"
    apply_guards "$stack" "$(template_of "$stack")" "$work/guards"
  done >"$work/findings"
  for stack in $doomed; do
    apply_guards "$stack" "$work/nothing" "$work/guards"
  done >>"$work/findings"
  find_purges >>"$work/findings"
  jq -s --arg codes "$acknowledged" --arg stacks "$override" '
    group_by(.code) | map(.[0] + {details: map(.detail) | unique}
      | .acknowledged = (IN(.code; $codes | split(" ")[]) or IN(.overriddenWith; $stacks | split(" ")[])))' "$work/findings" >"$work/judged"
  jq -r '.[] | "\(if .acknowledged then "acknowledged" else "destructive" end) (\(.code)): \(.message)",
    "  " + .details[], (select(.hint and (.acknowledged | not)) | "  " + .hint)' "$work/judged" >&2
  refused=$(jq -r 'map(select(.acknowledged | not).code) | join(",")' "$work/judged")
}

# check_prerequisites stops --stack from taking a pool past a control plane that stays as it is.
check_prerequisites() {
  local stack
  for stack in $surveyed; do
    ! among "$stack" "$chosen" || continue
    manifest --arg chosen "$chosen" '.prerequisites[]? | select(IN(.of[]; $chosen | split(" ")[])) | {message, checks}' >"$work/prerequisites"
    apply_guards "$stack" "$(template_of "$stack")" "$work/prerequisites" >"$work/unmet"
    [ ! -s "$work/unmet" ] || die "deploy $stack first. $(jq -rs '.[0] | "\(.message) (\(.detail))"' "$work/unmet")"
  done
}

# say_deployed tells how the account stands to this bundle.
say_deployed() {
  local stack same='' other='' missing=''
  for stack in $surveyed; do
    if [ ! -e "$work/stacks/$stack.template" ]; then
      missing="$missing $stack"
    elif runs_this_template "$stack"; then
      same="$same $stack"
    else
      other="$other $stack"
    fi
  done
  [ -z "$same" ] || say "deployed from this bundle:$same"
  [ -z "$other" ] || say "deployed from another bundle:$other"
  [ -z "$missing" ] || say "not deployed:$missing"
}

# New etcd members refuse to start while S3 shows an earlier etcd and no request to restore it, so their stack is not created then.
check_founding() {
  local prefix traces
  prefix=$(entry "$1" '.founding.prefix // empty')
  [ -n "$prefix" ] && [ -n "$bucket" ] || return 0
  traces=$(list_keys "$prefix")
  [ -z "$traces" ] || grep -qxF "$(entry "$1" .founding.unless)" <<<"$traces" ||
    die "s3://$bucket/$prefix holds the traces of an earlier etcd, so new members would not start; ask for a restore as kac's operations manual says, or move that prefix away"
  say "$traces" >"$work/stacks/$1.traces"
}

# If the prefix was empty, what is there came from the members that were just rolled back. It would block the next attempt.
undo_founding() {
  if [ "$status" = ROLLBACK_COMPLETE ] && [ -e "$work/stacks/$1.traces" ] && ! grep -q . "$work/stacks/$1.traces"; then
    call s3 rm --only-show-errors --recursive "s3://$bucket/$(entry "$1" .founding.prefix)" || true
  fi
}
