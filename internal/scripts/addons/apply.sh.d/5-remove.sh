# --- Removing

# uninstall NAMESPACE NAME. Helm would delete all that the release's record lists. So a release with data
# first becomes one of the same objects and hooks without it or, if those cannot be applied, an empty one.
uninstall() {
  local chart=$work/chart
  last_revision "$1" "$2" || return
  if [[ -z $digest ]]; then return; fi
  protect_data "$1" "$2" || return
  if [[ -n $protected ]]; then
    rm -rf "$chart" && mkdir -p "$chart/templates" && helm get manifest "$2" --namespace "$1" >"$work/manifest" &&
      helm get hooks "$2" --namespace "$1" >"$chart/objects" && unblock "$1" "$2" || return
    objects "$work/manifest" | grep -Ev "^($DATA_KINDS)/" | sed "s|^[^{]*|---\\$NL|" >>"$chart/objects"
    printf 'apiVersion: v2\nname: leaving\nversion: 1.0.0\n' >"$chart/Chart.yaml"
    echo '{{ .Files.Get "objects" }}' >"$chart/templates/objects.yaml"
    if ! upgrade "$1" "$2" "$chart" leaving --no-hooks; then
      : >"$chart/objects"
      upgrade "$1" "$2" "$chart" leaving --no-hooks || return
    fi
  fi
  helm uninstall "$2" --namespace "$1"
}

# is_wanted_elsewhere KIND NAME is true if the set has the object under a namespace that means nothing for its kind, or has something in it.
is_wanted_elsewhere() {
  local kind namespace name
  while read -r _ _ _ kind namespace name; do
    if [[ "$kind $name" == "$1 $2" || "Namespace $namespace" == "$1 $2" ]]; then return; fi
  done <<<"$wanted"
  return 1
}

# remove ADDON FATE KIND NAMESPACE NAME
remove() {
  case $3 in
    release) uninstall "$4" "$5" ;;
    role) inspect ServiceAccount "$4" "$5" && { [[ -z $created ]] || kube annotate "ServiceAccount/$5" --namespace "$4" eks.amazonaws.com/role-arn-; } ;;
    *)
      inspect "$3" "$4" "$5" || return
      if [[ -z $created ]] || { [[ -z $home ]] && is_wanted_elsewhere "$3" "$5"; }; then return; fi
      if [[ -n $release && "$2 $release" != "data $1" ]] || { [[ $2 != data && -n $managers ]] && ! kac_manages; }; then
        echo "$3 $5 stays, as it has another owner"
      elif [[ $3 == EC2NodeClass.karpenter.k8s.aws ]]; then
        # It stays until its machines have drained, and they may start to only once their NodePool names another class.
        kube delete "$3/$5" --ignore-not-found --wait=false
      else
        kube delete "$3/$5" --namespace "$4" --ignore-not-found --timeout 60s
      fi
      ;;
  esac
}

# remove_departed FATE goes backwards and stops at a failure, so that a controller outlives the objects that it must finalize.
remove_departed() {
  local line lines='' addon fate kind namespace name
  while read -r line; do lines=$line$NL$lines; done <<<"$inventory"
  while read -r -u 3 line; do
    read -r _ addon fate kind namespace name <<<"$line"
    if [[ $fate != "$1" ]] || has "$wanted$NL$used" "$kind $namespace $name"; then continue; fi
    if [[ $fate == data && $list != *"${NL}purge $addon$NL"* ]]; then continue; fi
    if has "$(grep -vxF "$line" <<<"$inventory")" "$kind $namespace $name"; then
      echo "$kind $name stays, as $addon shares it with another add-on"
    else
      echo "removing $kind $name of $addon"
      write_state && remove "$addon" "$fate" "$kind" "$namespace" "$name" || return
    fi
    forget "$line" || return
  done 3<<<"$lines"
}

# Removing comes first: a renamed release needs its objects back, and a broken webhook must go before anything can be applied.
remove_all_departed() { remove_departed remove && remove_departed data; }
