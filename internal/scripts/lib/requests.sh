# shellcheck shell=bash
# Judges the two kinds of certificate request that Kubernetes leaves to others: a kubelet's for its serving
# certificate, and an existing host's first. A verdict is the word "approve", or the reason to deny.

REQUEST=$RUN/request.pem

# Whoever asks chooses a request's name, and it may hold line ends. So all free text is escaped.
PENDING='{{range .items}}{{if not .status.conditions}}{{urlquery .metadata.name}} {{.spec.signerName}} {{.spec.request}}'
PENDING+=' {{urlquery .spec.username}} ,{{range .spec.groups}}{{urlquery .}},{{end}}{{"\n"}}{{end}}{{end}}'

request() { openssl req -in "$REQUEST" "$@"; }

# OpenSSL reads the request here and Go where it is signed, so it must have only one reading: nothing
# around its PEM block, and at most one set of extensions.
is_plain() {
  local structure
  [[ $(request | base64 --wrap 0) == "$(base64 --wrap 0 "$REQUEST")" ]] && structure=$(openssl asn1parse -in "$REQUEST") &&
    [[ $structure != *'Extension Request'*'Extension Request'* ]]
}

is_for_node() { is_plain && [[ $(request -noout -subject -nameopt RFC2253) == "subject=CN=system:node:$1,O=system:nodes" ]]; }

# requested_names prints one a line. A name may hold a line end, so it fails unless the extensions are one line of plain names.
requested_names() {
  local text name='(DNS:[A-Za-z0-9.-]+|IP Address:[0-9A-F.:]+)' line=$' *\n *'
  text=$(request -noout -text -reqopt no_header,no_version,no_subject,no_pubkey,no_attributes,no_sigdump) &&
    [[ $text =~ ^\ *Requested\ Extensions:${line}X509v3\ Subject\ Alternative\ Name:$line($name(,\ $name)*)$ ]] &&
    echo "${BASH_REMATCH[1]//, /$'\n'}"
}

# in_full ADDRESS spells an IPv6 address as OpenSSL does: all eight groups, in capitals.
in_full() {
  local address=${1/%::/::0} zeros=:0:0:0:0:0:0 colons
  colons=${address//[^:]/}
  address=${address/::/${zeros:0:2*(8-${#colons})}:}
  echo "${address^^}"
}

# own_names NODE asks the roster and EC2. The Node's addresses prove nothing, since its kubelet can write them.
own_names() {
  local address name answer filter=(Filter.1.Name=instance-id "Filter.1.Value.1=$1")
  while read -r address name; do
    [[ $name == "$1" ]] || continue
    printf '%s\n' "DNS:$name" "IP Address:$address"
    # A host that is an instance gets further names from the cloud controller.
    filter=(Filter.1.Name=private-ip-address "Filter.1.Value.1=$address")
  done <<<"$(hosts)"
  answer=$(aws_query ec2 2016-11-15 DescribeInstances "${filter[@]}" Filter.2.Name=vpc-id "Filter.2.Value.1=$KAC_VPC") || return
  tr '<' '\n' <<<"$answer" | sed -nE 's/^(instanceId|privateDnsName|dnsName|publicDnsName)>/DNS:/p; s/^(privateIpAddress|ipAddress|publicIp)>/IP Address:/p'
  for address in $(tr '<' '\n' <<<"$answer" | sed -n 's/^ipv6Address>//p'); do echo "IP Address:$(in_full "$address")"; done
}

# judge_serving NODE
judge_serving() {
  local names own foreign
  if ! is_for_node "$1" || ! names=$(requested_names); then
    echo "it is not what the kubelet of $1 would ask for"
    return
  fi
  own=$(own_names "$1") || return
  foreign=$(grep -vxF -e "$own" <<<"$names") || (($? == 1)) || return
  if [[ -z $foreign ]]; then echo approve; else echo "$1 does not have ${foreign//$'\n'/, }"; fi
}

# judge_host GROUPS. A host's token is in a group that is named after the host's address.
judge_host() {
  local address name
  while read -r address name; do
    if [[ $1 == *",system:bootstrappers:kac:${address//./-},"* ]] && is_for_node "$name"; then
      echo approve
      return
    fi
  done <<<"$(hosts)"
  echo "the token is not for a host of that name"
}

# judge_requests leaves a request waiting if it cannot tell. A kubelet that is denied asks again.
judge_requests() {
  local requests name signer pem user groups verdict
  requests=$(kube get certificatesigningrequests --output "go-template=$PENDING") || return
  while read -r name signer pem user groups; do
    [[ $name =~ ^[A-Za-z0-9][A-Za-z0-9_.-]*$ ]] || continue
    base64 --decode <<<"$pem" >"$REQUEST" || return
    case "$signer $user $groups" in
    'kubernetes.io/kubelet-serving system:node:'*,system:nodes,*) verdict=$(judge_serving "${user#system:node:}") || continue ;;
    'kubernetes.io/kube-apiserver-client-kubelet '*,system:bootstrappers:kac:*) verdict=$(judge_host "$groups") || continue ;;
    *) continue ;;
    esac
    if [[ $verdict == approve ]]; then
      kube certificate approve "$name"
    else
      say "the request $name of $user is denied: $verdict"
      kube certificate deny "$name"
      # The host may be new.
      hurry_roster
    fi
  done <<<"${requests//%3A/:}"
}
