# --- Images

# image_parameter prints the parameter with the stack's present image, or else with the current one.
image_parameter() {
  local stack=$1 name=$2 lookup=$3 image found=$work/images/$2
  image=$(described "$stack" --arg name "$name" '.Parameters[]? | select(.ParameterKey == $name).ParameterValue')
  if [ -n "$image" ] && [ "$status" != DELETE_COMPLETE ] && ! among all "$refresh" && ! among "$stack" "$refresh"; then
    warn_of_age "$stack" "$image"
  else
    [ -s "$found" ] || look_up_image "$lookup" >"$found" || die "cannot look up $name; set imageID to do without"
    image=$(cat "$found")
    [[ $image =~ ^ami-[0-9a-f]+$ ]] || die "no image is published for $name in $region; set imageID"
    say "$stack: $name is $image" >&2
  fi
  jq -n --arg name "$name" --arg image "$image" '{ParameterKey: $name, ParameterValue: $image}'
}

look_up_image() {
  if jq -e .url <<<"$1" >/dev/null; then
    curl -fsSL --retry 3 --max-time 120 "$(jq -r .url <<<"$1")" | jq -r "$(jq -r .query <<<"$1")"
  else
    call ssm get-parameter --name "$(jq -r .ssmParameter <<<"$1")" | jq -r .Parameter.Value
  fi
}

warn_of_age() {
  local stack=$1 image=$2 known=$work/images/$2 days
  if [ ! -e "$known" ] && ! call ec2 describe-images --image-ids "$image" >"$known" 2>"$work/error"; then
    if grep -q InvalidAMIID "$work/error"; then echo '{}' >"$known"; else warn "cannot tell the age of $image: $(cat "$work/error")"; fi
  fi
  days=$(jq -r '.Images[0].CreationDate | if . then (now - (.[:19] + "Z" | fromdateiso8601)) / 86400 | floor else "gone" end' "$known")
  if [ "$days" = gone ]; then
    warn "$stack: its image $image has been withdrawn, so no new machine can start; run with --refresh-images=$stack"
  elif [ "${days:-0}" -ge "$old_image_days" ]; then
    warn "$stack: its image $image is $days days old, and publishers withdraw old ones (Flatcar after nine months); run with --refresh-images=$stack"
  fi
}
