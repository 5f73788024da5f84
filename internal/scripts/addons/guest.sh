#!/bin/bash
# In a cluster that another tool owns, this stands in apply.sh in place of its hooks, which check nothing.
# The applier then touches only what it has made itself, and writes nothing at all if the set names anything else.
# shellcheck disable=SC2154,SC2317,SC2329

# No earlier kac has been in such a cluster.
unset KAC_ADOPT

# is_owners KIND NAMESPACE NAME returns 2 if it cannot tell. kac leaves no mark on an object that is only a name, so there
# the inventory decides. Others often label such a namespace later.
is_owners() {
  if [[ $1 == release ]]; then
    last_revision "$2" "$3" || return 2
    [[ -n $revision && -z $digest ]]
  else
    inspect "$@" || return 2
    [[ -n $created ]] && ! kac_manages && { [[ -n $managers && $1 != Namespace ]] || ! has "$inventory" "$*" || has "$inventory" "foreign $*"; }
  fi
}

# spare_owners LINES fails unless each thing is kac's or is not there.
# A role comes with the line of its service account, and the namespace of that is only named, which changes nothing.
spare_owners() {
  local addon kind namespace name verdict=0
  while read -r -u 4 _ addon _ kind namespace name; do
    if [[ -z $name || $kind == role || "$addon $kind" == '_roles Namespace' ]]; then continue; fi
    is_owners "$kind" "$namespace" "$name"
    case $? in
      1) continue ;;
      0) echo "$kind $name of $addon is in the cluster already, and kac did not make it. Take it out of the input, or have its owner remove it" >&2 ;;
    esac
    verdict=1
  done 4<<<"$1"
  return "$verdict"
}

may_start() {
  inventory=$(read_state '{.data.inventory}') && spare_owners "$wanted"
}

# may_apply_crds ADDON FATE: a chart's CRDs are known only once it is rendered. Helm itself takes over none of its other objects.
may_apply_crds() {
  local lines
  lines=$(objects "$work/crds" | sed "s|^\([^/]*\)/\([^/]*\)/\([^/]*\)/.*|own $1 $2 \1 \2 \3|; s| CustomResourceDefinition | CustomResourceDefinition.apiextensions.k8s.io |; s|  | default |") || return
  spare_owners "$lines"
}
