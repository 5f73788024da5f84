# shellcheck shell=bash
# Keeps the machine's copy of its role's credentials.

have_credentials() {
  local name
  for name in $KAC_CREDENTIALS; do [[ -s $CREDENTIALS/$name ]] || return; done
}

# fetch_credentials changes nothing unless it gets a whole set in which keys and certificates match.
fetch_credentials() {
  local name fresh=$RUN/credentials
  in_stack || {
    have_credentials
    return
  }
  install -d -m 700 "$fresh" "$CREDENTIALS" || return
  for name in $KAC_CREDENTIALS; do
    s3 "$KAC_CREDENTIALS_PREFIX/$name" --output "$fresh/$name" || return
  done
  for name in $KAC_CREDENTIALS; do
    [[ $name == *.key && -e $fresh/${name%.key}.crt ]] || continue
    if [[ $(openssl pkey -pubout -in "$fresh/$name") != "$(openssl x509 -noout -pubkey -in "$fresh/${name%.key}.crt")" ]]; then
      say "$name does not belong to ${name%.key}.crt"
      return 1
    fi
  done
  for name in $KAC_CREDENTIALS; do
    if differs "$fresh/$name" "$CREDENTIALS/$name"; then replace "$CREDENTIALS/$name" <"$fresh/$name" || return; fi
  done
  rm -r "$fresh"
}
