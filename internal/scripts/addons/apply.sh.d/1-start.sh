#!/bin/bash
# Makes the cluster of $KUBECONFIG hold the add-ons of this folder, and none that kac applied earlier and the folder lacks.
# Controllers run it, and on EKS the pipeline does, so it keeps to bash 3.2 and needs no jq.
# It reads the file "list", which emit/internal/addonset describes, and each stack value from the variable of its name.
# With $KAC_ADOPT set, its first run takes for kac's what a kac without an inventory may have left unmarked.
# It exits with 75 if another run is at work, and with 1 after a failure, whose words are on standard error.
#
# The ConfigMap kube-system/kac-addons holds:
#   holder, beat   the lock: who has it, and a value that changes while the holder lives
#   inventory      the "own" lines of all that kac has applied and not removed
#   applied        $KAC_WANTED, once all of it is applied
#   kubernetes     the version of the set that was last tried
#   ready          set once the pod network and the cloud controller have been applied
#
# One failure must not hold up the other add-ons, so there is no `set -e`, and each step is checked.
# shellcheck disable=SC2317,SC2329
set -uf -o pipefail
export LC_ALL=C HELM_DRIVER=secret

NL=$'\n'
DATA_KINDS='CustomResourceDefinition|Namespace|PersistentVolume|PersistentVolumeClaim'
# These hold no data and no address, so one that cannot change in place can be made anew.
REPLACEABLE_KINDS=' ClusterRoleBinding ConfigMap CSIDriver DaemonSet Deployment IngressClass Job PriorityClass RoleBinding RuntimeClass StorageClass VolumeAttributesClass '

kube() { kubectl --request-timeout 60s "$@"; }

# apply MANAGER ARGUMENT...
apply() { kube apply --server-side --force-conflicts --field-manager "$@"; }

# apply_file MANAGER FILE leaves kubectl's words in $work/refusal. An object that is being deleted will soon be gone, and kubectl only warns of that.
apply_file() { apply "$1" --filename "$2" 2>"$work/refusal" && ! grep -q 'currently being deleted' "$work/refusal"; }

refused() {
  cat "$work/refusal" >&2
  return 1
}

# has LINES TEXT is true if one of the lines ends in a space and the text.
has() { [[ $1$NL == *" $2$NL"* ]]; }

# escape prints text as it stands between double quotes in JSON and YAML. Nor does the result mean anything to sed, or name a stack value.
escape() {
  local text=$1 code character
  for code in 5c 22 26 5f 7c 7f {0,1}{1,2,3,4,5,6,7,8,9,a,b,c,d,e,f} 10; do
    printf -v character %b "\\x$code"
    text=${text//"$character"/\\u00$code}
  done
  printf %s "$text"
}

# objects FILE prints KIND/NAMESPACE/NAME/JSON for each object of a manifest.
objects() {
  kube patch --local --filename "$1" --type merge --patch '{}' --output 'jsonpath={.kind}/{.metadata.namespace}/{.metadata.name}/{@}{"\n"}'
}
