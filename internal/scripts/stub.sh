# shellcheck shell=bash
# Follows lib/aws.sh in a cloud-init boothook. KAC_ASSETS lists S3 keys that end in the object's SHA-256.

fetch_config() {
  s3 "$1" --output "$2.part" && [[ $(sha256 "$2.part") == "${1##*/}" ]] && mv "$2.part" "$2"
}

# cloud-init reads this folder again after its boothooks, from the highest number down.
number=9
for key in $KAC_ASSETS; do
  config=/etc/cloud/cloud.cfg.d/00-kac-$((number--)).cfg
  for ((attempt = 1; attempt <= 40; attempt++)); do
    if [[ -e $config ]] || fetch_config "$key" "$config"; then continue 2; fi
    sleep 3
  done
  echo "kac: cannot fetch $key, or its checksum is wrong" >&2
  rm -f /etc/cloud/cloud.cfg.d/00-kac-*
  signal FAILURE
  exit 1
done
