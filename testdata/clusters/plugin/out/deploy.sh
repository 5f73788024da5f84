#!/usr/bin/env bash
# Deploys the kac bundle in this folder. The script is the same in every bundle: all that it knows
# of the cluster comes from manifest.json. It keeps to bash 3.2, which is what macOS has.
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
set -euf -o pipefail

readonly inline_template_bytes=51200 old_image_days=180 poll_seconds=10

say() { printf '%s\n' "$*"; }
warn() { printf 'warning: %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
misused() { printf 'deploy.sh: %s\nRun "deploy.sh --help" for usage.\n' "$*" >&2; exit 2; }
have() { command -v "$1" >/dev/null; }
need() { have "$1" || die "$1 is not on the PATH"; }
among() { case " $2 " in *" $1 "*) ;; *) return 1 ;; esac; }
without() { local word; for word in $2; do [ "$word" = "$1" ] || printf '%s ' "$word"; done; }
count() { say $#; }
sha256() { if have sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
manifest() { jq -r "$@" "$bundle/manifest.json"; }
entry() { manifest --arg name "$1" ".stacks[] | select(.name == \$name) | $2"; }

# The run works on a copy, so that a compile in the meantime cannot change what was verified.
open_bundle() {
  local here name
  here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
  work=$(mktemp -d "${TMPDIR:-/tmp}/kac.XXXXXXXX") && bundle=$work/bundle
  running='' at_exit=true
  exec 7>&1 9>&2 # A signal can come while a call's output goes to a file.
  trap clean_up EXIT
  trap 'exit 129' HUP && trap 'exit 130' INT && trap 'exit 143' TERM
  mkdir "$bundle" "$work/stacks" "$work/images"
  [ ! -e "$here/.kac-incomplete" ] || die "the bundle is incomplete, as a compile was interrupted; compile again"
  cp "$here/manifest.json" "$bundle"
  [ "$(manifest .formatVersion)" = 1 ] || die "manifest.json is damaged, or in a format that this script does not know; compile again"
  for name in $(manifest '.files | keys | map(split("/")[0]) | unique[]'); do
    cp -R "$here/$name" "$bundle" || die "the bundle is incomplete; compile again"
  done
  manifest '.files | to_entries[] | "\(.value)  \(.key)"' >"$work/hashes"
  if ! (cd "$bundle" && sha256 -c "$work/hashes") >"$work/verdicts" 2>&1; then
    grep -v ': OK$' "$work/verdicts" >&2
    die "the bundle does not match its manifest: a file was edited, or git changed its line ends; compile again"
  fi

  cluster=$(manifest .cluster) region=$(manifest .region) stacks=$(manifest '[.stacks[].name] | join(" ")')
  if [ -z "$credentials" ]; then
    credentials=$(manifest '.credentialsPath // "."')
    case $credentials in /*) ;; *) credentials=$here/$credentials ;; esac
  elif [ ! -d "$credentials" ]; then
    die "there is no folder $credentials"
  fi
  name=$(manifest '.fleetKey // empty')
  [ -z "$name" ] || here=$(dirname "$here")
  outputs=${outputs:-$(dirname "$here")/${name:-$cluster}-outputs.json}
}

# clean_up runs however the script ends. An action names its own last step in $at_exit.
clean_up() {
  [ -z "$running" ] || warn "CloudFormation goes on with ${running% }. Run the script again to wait for that, and to do the rest"
  "$at_exit" || true
  rm -rf "$work"
} >&7 2>&9

# --- Arguments

usage() {
  cat <<'END'
Usage: deploy.sh [deploy] [OPTIONS]     upload, then create or update every stack
       deploy.sh plan [OPTIONS]         show what deploy would do with those options; exit 3 if anything
       deploy.sh drift [--stack NAME]   show what was changed outside CloudFormation; exit 3 if anything
       deploy.sh images                 print an input file that pins the current images
       deploy.sh credentials [OPTIONS]  upload the credentials, and touch no stack
       deploy.sh destroy [--yes]        delete the stacks, and list what stays

  --stack NAME               only that stack; may repeat
  --acknowledge CODE         take a destructive step, by its code in `kac diff`; may repeat
  --parallel N               deploy up to N pools side by side (default: 4)
  --role-arn ARN             the service role that CloudFormation acts as
  --refresh-images[=STACK]   look up the current images, which replaces the machines
  --prune                    delete the stacks of pools and plugins that the bundle no longer has
  --override-policy STACK    lift the stack's policy for this one update
  --replace-credential FILE  let a different CA or key, such as ca.key, replace the one in S3
  --credentials DIR          where the keys are (default: the manifest's credentialsPath)
  --wait                     with credentials, end when every machine has taken up a rotation's step
  --outputs FILE             where to save the stacks' outputs (default: beside the bundle)
  --yes                      destroy without asking

It needs the AWS CLI, jq and curl, and for an EKS cluster's add-ons kubectl and helm.
END
}

parse_arguments() {
  action='' refresh='' prune='' override='' replace='' credentials='' outputs='' yes='' only='' acknowledged='' parallel='' service_role='' await=''
  while [ $# -gt 0 ]; do
    case $1 in
      deploy | plan | drift | images | credentials | destroy)
        [ "${action:-$1}" = "$1" ] || misused "name one action, not both $action and $1"
        action=$1
        ;;
      --refresh-images) refresh="$refresh all" ;;
      --refresh-images=?*) refresh="$refresh ${1#*=}" ;;
      --prune) prune=yes ;;
      --yes) yes=yes ;;
      --wait) await=yes ;;
      --stack | --acknowledge | --parallel | --role-arn | --override-policy | --replace-credential | --credentials | --outputs)
        [[ ${2-} == *[![:space:]]* ]] || misused "$1 needs a value"
        case $1 in
          --stack) only="$only $2" ;;
          --acknowledge) acknowledged="$acknowledged ${2//,/ }" ;;
          --parallel) parallel=$2 ;;
          --role-arn) service_role=$2 ;;
          --override-policy) override="$override $2" ;;
          --replace-credential) replace="$replace $2" ;;
          --credentials) credentials=$2 ;;
          --outputs) outputs=$2 ;;
        esac
        shift
        ;;
      -h | --help) usage && exit ;;
      *) misused "unknown argument: $1" ;;
    esac
    shift
  done
  check_options
}

check_options() {
  local unfit=$refresh$prune$override$outputs$acknowledged$parallel
  case ${action:=deploy} in
    deploy | plan) unfit='' ;;
    drift) unfit=$unfit$service_role ;;
    destroy) unfit=$unfit$only ;;
    *) unfit=$unfit$only$service_role ;;
  esac
  [ -z "$unfit" ] || misused "$action does not take those options"
  [ -z "$await" ] || [ "$action" = credentials ] || misused "--wait goes with credentials"
  [ -z "$only" ] || [ -z "$prune" ] || misused "--prune needs every stack up to date, so it cannot go with --stack"
  [[ ${parallel:=4} =~ ^[1-9][0-9]{0,3}$ ]] || misused "--parallel needs a number from 1 up, not $parallel"
  [[ -z $service_role || $service_role == arn:*:iam::*:role/?* ]] || misused "--role-arn needs a role's ARN, such as arn:aws:iam::111122223333:role/deployer"
}

# choose_stacks holds the names in the arguments against the bundle, and sets $chosen to the stacks to work on, in deploy order.
choose_stacks() {
  local name codes
  for name in $only $override $(without all "$refresh"); do
    among "$name" "$stacks" || misused "the bundle has no stack $name; it has: $stacks"
  done
  chosen=''
  for name in $stacks; do
    ! among "$name" "${only:-$name}" || chosen="$chosen$name "
  done
  for name in $(without all "$refresh"); do
    among "$name" "$chosen" || misused "--refresh-images names $name, which --stack leaves out"
  done
  codes=$(manifest '.destructiveCodes // [] | join(" ")')
  for name in $acknowledged; do
    among "$name" "$codes" || misused "no destructive finding has the code $name; the codes are: $codes"
  done
}

# --- Calls to AWS

# The CLI gives up on these after three tries within seconds, and a deployment that polls for hours will meet them.
readonly passing_errors='\((Throttl[A-Za-z]*|RequestLimitExceeded|TooManyRequestsException|SlowDown|ServiceUnavailable[A-Za-z]*|InternalFailure|InternalError|InternalServerError|ServerException|RequestTimeout|50[0234])\)|Could not connect to the endpoint URL|timeout on endpoint URL|Connection was closed'

# call runs the AWS CLI, and tries again for about three minutes after an error that passes.
call() {
  local pause error code
  for pause in 2 4 8 16 30 60 60 ''; do
    code=0
    { error=$(AWS_PAGER='' aws --region "$region" --output json "$@" </dev/null 2>&1 >&8) || code=$?; } 8>&1
    [[ $code != 0 && -n $pause && $error =~ $passing_errors ]] || break
    sleep $((pause + RANDOM % pause)) # The deployments of a fleet must not all come back at once.
  done
  [ -z "$error" ] || say "$error" >&2
  return "$code"
}

sign_in() {
  local pinned
  account=$(call sts get-caller-identity | jq -r .Account) || die "the AWS CLI cannot sign in"
  pinned=$(manifest '.account // empty')
  [ "${pinned:-$account}" = "$account" ] || die "$cluster belongs in account $pinned, but the AWS CLI is signed in to $account. Nothing was changed"
}

# --- Reading stacks

# describe sets $status, and saves AWS's answer for `described` to query. A missing stack counts as DELETE_COMPLETE.
describe() {
  if ! call cloudformation describe-stacks --stack-name "$1" --query 'Stacks[0]' >"$work/stacks/$1" 2>"$work/error"; then
    grep -q "(ValidationError).*Stack with id $1 does not exist" "$work/error" || die "cannot describe $1: $(cat "$work/error")"
    echo null >"$work/stacks/$1"
  fi
  recall "$1"
}

described() { jq -r "${@:2}" "$work/stacks/$1"; }
recall() { status=$(described "$1" '.StackStatus // "DELETE_COMPLETE"'); }
is_busy() { [[ $status == *_IN_PROGRESS && $status != REVIEW_IN_PROGRESS ]]; }
is_deployed() { ! among "$status" 'DELETE_COMPLETE ROLLBACK_COMPLETE ROLLBACK_FAILED REVIEW_IN_PROGRESS'; }

# mark prints what every operation on a stack changes.
mark() { described "$1" -c '[.StackId, .StackStatus, .StackStatusReason, .LastUpdatedTime]'; }

# wait_for_stack has no time limit, because the CLI's own waiters give up after an hour, and a large pool rolls for longer.
wait_for_stack() {
  local said=''
  describe "$1"
  while is_busy; do
    [ "$status" = "$said" ] || say "$1: $status"
    said=$status
    sleep "$poll_seconds"
    describe "$1"
  done
}

# wait_for_own_stack also stops the run if a stack of that name exists that kac did not write for this cluster.
wait_for_own_stack() {
  local suffix
  wait_for_stack "$1"
  suffix=$(manifest .stackDescriptionSuffix)
  [[ $status == DELETE_COMPLETE || $(described "$1" .Description) == *"$suffix" ]] ||
    die "a stack named $1 exists, and kac did not write it for this cluster"
}

# fetch_template saves the deployed template for `deployed` to query. After a rollback, that is the earlier one.
fetch_template() {
  call cloudformation get-template --stack-name "$1" | jq '.TemplateBody | if type == "string" then fromjson else . end' >"$work/stacks/$1.template" ||
    die "cannot read the template of $1"
}

deployed() { jq -r "${@:2}" "$work/stacks/$1.template"; }
template_of() { say "$bundle/$(entry "$1" .template)"; }
runs_this_template() { deployed "$1" -e --slurpfile new "$(template_of "$1")" '. == $new[0]' >/dev/null; }

# value prints one of the manifest's values: text, or an output of a stack that has been described.
value() {
  local stack
  stack=$(manifest "$1.stack // empty")
  if [ -z "$stack" ]; then
    manifest "$1.value"
  else
    output_of "$stack" "$(manifest "$1.output")"
  fi
}

output_of() {
  described "$1" -e --arg key "$2" '.Outputs[]? | select(.OutputKey == $key).OutputValue' || die "$1 has no output $2; deploy it first"
}

# survey reads the chosen stacks and those that they depend on, so that all that can stop the run does so before its first write.
survey() {
  local stack
  surveyed=$(manifest --arg chosen "$chosen" '
    (reduce (.stacks | reverse[]) as $stack ($chosen | split(" "); if any(.[]; . == $stack.name) then . + $stack.dependsOn else . end)) as $needed
    | [.stacks[].name | select(IN($needed[]))] | join(" ")')
  for stack in $surveyed; do
    wait_for_own_stack "$stack"
    mark "$stack" >"$work/stacks/$stack.surveyed"
    ! is_deployed || fetch_template "$stack"
    if among "$stack" "$chosen"; then
      refuse_stuck "$stack"
    elif ! is_deployed; then
      die "${chosen% } needs $stack, which is not deployed"
    elif ! runs_this_template "$stack"; then
      warn "$stack runs another template than this bundle's, and --stack leaves it so"
    fi
  done
}

refuse_stuck() {
  case $status in
    ROLLBACK_FAILED) ;; # It is deleted and made again.
    UPDATE_ROLLBACK_FAILED) die "$1 is in $status; mend the cause, then run: aws cloudformation continue-update-rollback --region $region --stack-name $1" ;;
    *_FAILED | REVIEW_IN_PROGRESS) die "$1 is in $status; its events in the CloudFormation console say what it needs" ;;
  esac
}

# --- An existing EKS cluster

# Another tool owns the cluster. This part only reads it, and stops the run before its first write if the bundle does not fit.

is_guest() { manifest -e .eks.existing >/dev/null; }

# refuse_own_cluster STACK stops at a control plane that kac made under this name. Nothing acknowledges that.
refuse_own_cluster() {
  [ "$1" != "$(manifest '.eks.existing.stack // empty')" ] || deployed "$1" -e .Parameters.Endpoint >/dev/null ||
    die "nothing was changed: $1 holds a control plane that kac made, and this bundle, with eks.existing, would delete it. Use the bundle that made it"
}

check_existing() {
  local stack
  is_guest || return 0
  stack=$(manifest .eks.existing.stack)
  [ ! -e "$work/stacks/$stack.template" ] || refuse_own_cluster "$stack"
  call eks describe-cluster --name "$cluster" | jq .cluster >"$work/existing" || die "cannot read the EKS cluster $cluster in account $account, $region"
  check_facts
  check_claims
  if manifest -e .eks.existing.needsOIDCProvider >/dev/null && ! cluster_has provider "$(issuer_host)"; then
    die "nothing was changed: roles by IRSA need the cluster's issuer registered with IAM, and it is not. Set eks.oidcProvider to true"
  fi
  # The owner may run the agent from its chart.
  if manifest -e .eks.existing.needsPodIdentityAgent >/dev/null && ! cluster_has add-on eks-pod-identity-agent; then
    warn "the cluster lacks the add-on eks-pod-identity-agent, and without the agent pods get no role by Pod Identity. Name it in eks.addons"
  fi
}

cluster_says() { jq -r "$@" "$work/existing"; }
issuer_host() { cluster_says '.identity.oidc.issuer | ltrimstr("https://")'; }

# check_facts lets the cluster be newer than the input says, so that the owner's upgrade stops no pipeline.
check_facts() {
  local runs stated
  among "$(cluster_says .status)" 'ACTIVE UPDATING' || die "nothing was changed: the EKS cluster $cluster is $(cluster_says .status)"
  manifest --slurpfile cluster "$work/existing" '.eks.existing.facts[] | . as $fact | ($cluster[0] | getpath($fact.path | split("."))) as $actual
    | select($actual == null or (.value // $actual) != $actual) | "  \(.field): the cluster has \($actual // "none")"' >"$work/misfits"
  [ ! -s "$work/misfits" ] || die "nothing was changed: the input does not describe the EKS cluster $cluster"$'\n'"$(cat "$work/misfits")"
  runs=$(cluster_says .version) stated=$(manifest .eks.existing.version)
  [ "${runs#*.}" -ge "${stated#*.}" ] || die "nothing was changed: the cluster runs Kubernetes $runs, and its owner must upgrade it before kubernetes.version can be $stated"
  [ "$runs" = "$stated" ] || warn "the cluster runs Kubernetes $runs, and kubernetes.version is $stated. EKS creates managed node groups only at $runs"
}

# This prints what a template makes that a cluster can have only once.
readonly claims='.Resources[] | .Type as $type | .Properties | {
  "AWS::EKS::AccessEntry": "access-entry \(.PrincipalArn)", "AWS::EKS::Addon": "add-on \(.AddonName)",
  "AWS::EKS::PodIdentityAssociation": "association \(.Namespace)/\(.ServiceAccount)", "AWS::IAM::OIDCProvider": "provider \(.Url)"
}[$type // ""] // empty | sub("^provider .*Ref.*OIDCIssuer.*"; "provider \($issuer)")'

# check_claims refuses what the cluster has, and no deployed stack of the bundle made.
check_claims() {
  local stack kind name issuer
  issuer=$(issuer_host)
  for stack in $surveyed; do
    [ ! -e "$work/stacks/$stack.template" ] || deployed "$stack" --arg issuer "$issuer" "$claims"
  done >"$work/held"
  for stack in $chosen; do
    jq -r --arg issuer "$issuer" "$claims" "$(template_of "$stack")"
  done >"$work/claims"
  : >"$work/taken"
  while read -r kind name; do
    grep -qxF "$kind $name" "$work/held" || ! cluster_has "$kind" "$name" || say "  $kind $name" >>"$work/taken"
  done <"$work/claims"
  [ ! -s "$work/taken" ] || die "nothing was changed: the cluster has these already. Take them out of the input, or have their owner remove them"$'\n'"$(cat "$work/taken")"
}

# cluster_has KIND NAME asks once for each kind.
cluster_has() {
  [ -e "$work/has-$1" ] || list_kind "$1" >"$work/has-$1" || die "cannot tell whether the cluster has the $1 $2"
  grep -qxF "$2" "$work/has-$1"
}

list_kind() {
  case $1 in
    access-entry)
      [ "$(cluster_says .accessConfig.authenticationMode)" != CONFIG_MAP ] ||
        die "nothing was changed: the cluster takes no access entries, which people need, and pools with managed: false or a roleName. Its owner must set the authentication mode API_AND_CONFIG_MAP"
      call eks list-access-entries --cluster-name "$cluster" | jq -r '.accessEntries[]'
      ;;
    add-on) call eks list-addons --cluster-name "$cluster" | jq -r '.addons[]' ;;
    association) call eks list-pod-identity-associations --cluster-name "$cluster" | jq -r '.associations[] | "\(.namespace)/\(.serviceAccount)"' ;;
    provider) call iam list-open-id-connect-providers | jq -r '.OpenIDConnectProviderList[].Arn | sub(".*:oidc-provider/"; "")' ;;
  esac
}

# fact_parameters STACK prints the parameters that the stack takes from the cluster.
fact_parameters() {
  [ "$1" = "$(manifest '.eks.existing.stack // empty')" ] || return 0
  manifest --slurpfile cluster "$work/existing" '.eks.existing.facts[] | select(.parameter) | . as $fact
    | {ParameterKey: .parameter, ParameterValue: ($cluster[0] | getpath($fact.path | split(".")))}'
}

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

# --- Images

refreshes() { among all "$refresh" || among "$1" "$refresh"; }

# choose_images saves each chosen stack's parameters, and sets $node_groups to the stacks whose managed groups are to be refreshed.
choose_images() {
  local stack name pinned
  ! manifest -e 'any(.stacks[].parameters[]; .url)' >/dev/null || need curl
  node_groups=''
  for stack in $chosen; do
    recall "$stack"
    for name in $(entry "$stack" '.parameters | keys[]'); do
      image_parameter "$stack" "$name"
    done >"$work/stacks/$stack.parameters"
    manifest -c --arg stack "$stack" '.images[]? | select(any(.stacks[]; . == $stack))' >"$work/stacks/$stack.image"
    pinned=$(jq -r '.pinned // empty' "$work/stacks/$stack.image")
    [[ $pinned != ami-* ]] || warn_of_age "$stack" "$pinned" "pin a new one with \`deploy.sh images\`"
    refreshes "$stack" && [ ! -s "$work/stacks/$stack.parameters" ] || continue
    if [ -n "$pinned" ]; then
      warn "$stack: its image is pinned to $pinned, so it is not refreshed; \`deploy.sh images\` prints new pins"
    elif [ -s "$work/stacks/$stack.image" ]; then
      current_image "$(jq -r .name "$work/stacks/$stack.image")" "$(cat "$work/stacks/$stack.image")" >"$work/stacks/$stack.release"
      ! is_deployed || node_groups="$node_groups $stack"
    elif is_pool "$stack" || among "$stack" "$refresh"; then
      warn "$stack has no image to refresh: it has no machines, or the input sets their imageID or releaseVersion"
    fi
  done
}

# image_parameter prints the parameter with the stack's present image, or else with the current one.
image_parameter() {
  local stack=$1 name=$2 image
  image=$(described "$stack" --arg name "$name" '.Parameters[]? | select(.ParameterKey == $name).ParameterValue')
  if [ -n "$image" ] && is_deployed && ! refreshes "$stack"; then
    warn_of_age "$stack" "$image" "run with --refresh-images=$stack"
  else
    image=$(current_image "$name" "$(entry "$stack" ".parameters.$name | tojson")")
    say "$stack: $name is $image" >&2
  fi
  jq -n --arg name "$name" --arg image "$image" '{ParameterKey: $name, ParameterValue: $image}'
}

# current_image prints an image's ID, or the name of its release. It asks the publisher once for each name.
current_image() {
  local name=$1 lookup=$2 found=$work/images/$1.id form='^ami-[0-9a-f]+$' field=imageID
  ! jq -e '.field == "release"' <<<"$lookup" >/dev/null || found=$work/images/$1.release form='^[0-9]+\.[0-9]+\.[0-9]+-[0-9a-f]+$' field=releaseVersion
  [ -s "$found" ] || look_up_image "$lookup" >"$found" || die "cannot look up $name; set $field to do without"
  [[ $(cat "$found") =~ $form ]] || die "no image is published for $name in $region; set $field"
  cat "$found"
}

look_up_image() {
  if jq -e .url <<<"$1" >/dev/null; then
    curl -fsSL --retry 3 --max-time 120 "$(jq -r .url <<<"$1")" | jq -r "$(jq -r .query <<<"$1")"
  else
    call ssm get-parameter --name "$(jq -r .ssmParameter <<<"$1")" | jq -r .Parameter.Value
  fi
}

warn_of_age() {
  local stack=$1 image=$2 advice=$3 known=$work/images/$2 days
  if [ ! -e "$known" ] && ! call ec2 describe-images --image-ids "$image" >"$known" 2>"$work/error"; then
    if grep -q '(InvalidAMIID' "$work/error"; then echo '{}' >"$known"; else warn "cannot tell the age of $image: $(cat "$work/error")"; fi
  fi
  days=$(jq -r '.Images[0].CreationDate | if . then (now - (.[:19] + "Z" | fromdateiso8601)) / 86400 | floor else "gone" end' "$known")
  if [ "$days" = gone ]; then
    warn "$stack: its image $image has been withdrawn, so no new machine can start; $advice"
  elif [ "${days:-0}" -ge "$old_image_days" ]; then
    warn "$stack: its image $image is $days days old, and publishers withdraw old ones (Flatcar after nine months); $advice"
  fi
}

# print_images writes JSON, which is also YAML and CUE, and nothing at all unless every image is found.
print_images() {
  local i name image
  ! manifest -e 'any(.images[]?; .url)' >/dev/null || need curl
  for i in $(manifest '.images // [] | keys[]'); do
    name=$(manifest ".images[$i].name")
    image=$(current_image "$name" "$(manifest ".images[$i] | tojson")")
    manifest --arg image "$image" ".images[$i] | {(.name): {(.field): \$image}}"
  done >"$work/pins"
  [ -s "$work/pins" ] || warn "there is nothing to pin: no machine of $cluster runs an image that kac looks up"
  manifest --slurpfile pins "$work/pins" '{images: (reduce $pins[] as $pin ({}; . * $pin))} as $input | if .fleetKey then {clusters: {(.fleetKey): $input}} else $input end'
}

# --- Operations on one stack

readonly unseen_polls=30

# watch notes that an operation has begun on a stack, which must have been described just before that.
watch() {
  mark "$1" >"$work/stacks/$1.before"
  say "$2 0 none" >"$work/stacks/$1.watched"
  running="$running$1 "
}

# has_ended looks at a watched stack once, and sets $wanted to the status of a success.
# A description that still equals the one from before the operation is not believed.
has_ended() {
  local stale said
  read -r wanted stale said <"$work/stacks/$1.watched"
  describe "$1"
  if [ "$(mark "$1")" = "$(cat "$work/stacks/$1.before")" ] && ! must_be_believed "$1" "$stale" "$said"; then
    stale=$((stale + 1)) status="$status, as it was before: CloudFormation shows no sign of the operation"
  elif is_busy; then
    [ "$status" = "$said" ] || say "$1: $status"
    stale=0 said=$status
  else
    stale=$unseen_polls
  fi
  say "$wanted $stale $said" >"$work/stacks/$1.watched"
  [ "$stale" -ge "$unseen_polls" ] && running=$(without "$1" "$running")
}

# Emulators such as moto give no time of an update, so two updates read the same there. That is believed
# once the stack was seen busy, or after a minute.
must_be_believed() {
  [[ $status == UPDATE_* && ($2 -ge 6 || $3 != none) ]] && ! described "$1" -e .LastUpdatedTime >/dev/null
}

# last_events saves the events of the stack's latest operation, oldest first.
last_events() {
  call cloudformation describe-stack-events --stack-name "$1" --max-items 500 | jq '
    .StackEvents | .[:map(.ResourceStatusReason == "User Initiated" and (.ResourceStatus | contains("ROLLBACK") | not)) | index(true)] | reverse' >"$work/events" ||
    echo '[]' >"$work/events"
}

# explain_failure also shows the stack's own events: an export that is in use fails no resource, and is named only there.
explain_failure() {
  last_events "$1"
  jq -r --arg stack "$1" --arg reason "$(described "$1" '.StackStatusReason // ""')" '
    map(select((.ResourceStatus | endswith("FAILED")) or .LogicalResourceId == $stack and (.ResourceStatusReason // "") != ""))
    | . + (if $reason == "" or any(.[]; .ResourceStatusReason == $reason) then [] else [{LogicalResourceId: $stack, ResourceStatusReason: $reason}] end)
    | .[] | "  \(.LogicalResourceId): \(.ResourceStatusReason)"' "$work/events" >&2
  if grep -qi 'stack policy' "$work/events"; then
    warn "the policy guards data. If \`kac diff\` shows what you mean to lose, run again with --override-policy $1"
  fi
  say "error: $1 ended in $status" >&2
}

# An update succeeds even if its clean-up cannot delete an old resource. CloudFormation then forgets the resource.
warn_of_leftovers() {
  last_events "$1"
  jq -r --arg stack "$1" '
    map(select(.ResourceStatus | startswith("DELETE_"))) | group_by([.LogicalResourceId, .PhysicalResourceId])[]
    | select(all(.[]; .ResourceStatus != "DELETE_COMPLETE")) | map(select(.ResourceStatus == "DELETE_FAILED")) | last // empty
    | "warning: \($stack) left \(.ResourceType) \(.PhysicalResourceId) (\(.LogicalResourceId)) behind, so delete it yourself: \(.ResourceStatusReason)"' "$work/events" >&2
}

is_protected() { described "$1" -e .EnableTerminationProtection >/dev/null; }
lacks_protection() { entry "$1" .terminationProtection | grep -qx true && ! is_protected "$1"; }

# protect only warns, as the stack is deployed, and a deployer may lack this one right.
protect() {
  lacks_protection "$1" || return 0
  if call cloudformation update-termination-protection --enable-termination-protection --stack-name "$1" >/dev/null 2>"$work/error"; then
    say "$1: termination protection is on"
  else
    warn "$1 holds data, and its termination protection cannot be turned on: $(cat "$work/error")"
  fi
}

# delete_stack takes a stack that has just been described. Its callers have decided that any protection may go.
delete_stack() {
  if is_protected "$1"; then
    say "$1: lifting its termination protection"
    call cloudformation update-termination-protection --no-enable-termination-protection --stack-name "$1" >/dev/null
    describe "$1"
  fi
  say "$1: deleting"
  call cloudformation delete-stack --stack-name "$1" ${service_role:+--role-arn "$service_role"}
  watch "$1" DELETE_COMPLETE
  until has_ended "$1"; do sleep "$poll_seconds"; done
  [ "$status" = "$wanted" ] || { explain_failure "$1" && exit 1; }
}

is_large() { [ $(($(wc -c <"$1"))) -gt "$inline_template_bytes" ]; }
inline_template() { jq -Rs '{TemplateBody: .}' "$1"; }

# stored_template uploads a template under a key, and prints the argument that names it.
stored_template() {
  [ -n "$bucket" ] || die "${1#"$bundle"/} is too large to deploy before there is a bucket"
  upload "$1" "s3://$bucket/$2"
  manifest --arg path "$bucket/$2" '{TemplateURL: "https://s3.\(.region).\(.dnsSuffix)/\($path)"}'
}

# write_request adds the rest of a stack's arguments to those in $work/template. They are JSON, so that tags need no escaping.
write_request() {
  fact_parameters "$1" >>"$work/stacks/$1.parameters"
  keep_size "$1"
  manifest -a --arg name "$1" --slurpfile template "$work/template" --slurpfile parameters "$work/stacks/$1.parameters" --arg status "$status" --arg role "$service_role" '
    .stacks[] | select(.name == $name) | ($template | add) + {StackName: .name, Capabilities: .capabilities, Parameters: $parameters}
    + {Tags: (.tags | to_entries | map({Key: .key, Value: .value}))}
    + if $role == "" then {} else {RoleARN: $role} end
    + if .policy and $status == "DELETE_COMPLETE" then {StackPolicyBody: (.policy | tojson)} else {} end' >"$work/request"
}

# --- Stacks without facts

# The first release of kac wrote no Metadata.kac. This finds the same facts in the config of a controller or an etcd member,
# which is Ignition with its files as data URLs, or cloud-config with its files as text. Only that release's configs come here.
readonly facts_in_config='
  def unescape: reduce (["%0A", "\n"], ["%20", " "], ["%22", "\""], ["%2F", "/"], ["%3A", ":"], ["%5B", "["]) as [$code, $text] (.; split($code) | join($text));
  def file($path):
    if startswith("{") then
      first(fromjson.storage.files[] | select(.path == $path).contents.source
        | if startswith("data:;base64,") then .[13:] | @base64d else unescape end) // ""
    else (split("- path: \"\($path)\"")[1] // "") | split("\n  - path: ")[0] // "" end;
  def find($pattern): (capture($pattern).value) // null;
  def field($name): find("\"\($name)\": [\\[\\s]*\"v?(?<value>[^\"]+)\"");
  if $role == "etcd-0" then {etcdVersion: file("/etc/kac/downloads") | find("/etcd-v(?<value>[0-9.]+)-linux-")} else
    (file("/etc/kac/kubeadm.yaml") | {
      kubernetesVersion: field("kubernetesVersion"), podCIDR: field("podSubnet"), serviceCIDR: field("serviceSubnet"),
      issuer: find("\"service-account-issuer\",\\s*\"value\": \"(?<value>https://[^\"]+)\"")})
    + {dnsServiceIP: file("/etc/kac/kubelet.yaml") | field("clusterDNS")}
    + {cni: (file("/etc/kac/addons.list") | find("/etc/kac/addons/(?<value>flannel|calico|cilium)[.-]") // "none")}
  end'

# recover_facts adds the facts to the saved template of a stack that has none, if the bundle's has some.
recover_facts() {
  local stack=$1 key role named
  jq -e .Metadata.kac "$(template_of "$stack")" >/dev/null && ! deployed "$stack" -e .Metadata.kac >/dev/null || return 0
  key=$(deployed "$stack" --arg cluster "$cluster" 'first(.. | strings | capture("(?<key>\($cluster)/assets/(controllers|etcd-0)/[0-9a-f]{64})").key)')
  [ -n "$key" ] || return 0
  role=${key%/*} && role=${role##*/}
  named=$(deployed "$stack" 'first(.. | objects | .KAC_BUCKET | strings)') # A bucket that kac made is an import instead.
  if call s3 cp --only-show-errors "s3://${named:-$bucket}/$key" "$work/config" >/dev/null 2>"$work/error"; then
    jq -Rs --arg role "$role" "$facts_in_config" "$work/config"
  else
    warn "$stack does not record its versions and ranges, and its machines' config cannot be read, so only \`kac diff\` can check those: $(cat "$work/error")"
  fi >"$work/facts"
  # A network of the user's own may be installed under one of the names of kac's, so the name proves nothing against "none".
  deployed "$stack" --slurpfile facts "$work/facts" --slurpfile new "$(template_of "$stack")" --arg bucket "$named" --arg own "kac's own" '
    .Metadata.kac = $facts[0] + {bucket: (if $bucket == "" then $own else $bucket end)}
    + {etcdCount: ([.Resources | keys[] | select(test("^Etcd[0-9]+Volume$"))] | length)}
    | if $new[0].Metadata.kac.cni == "none" then del(.Metadata.kac.cni) else . end
    | if .Metadata.kac.issuer == "https://kac-issuer.invalid" then .Metadata.kac += {issuer: null, issuerBucket: $own} else . end' >"$work/recovered"
  cp "$work/recovered" "$work/stacks/$stack.template"
}

# --- Credentials

# each_credential prints the file and the key of all that machines may be given.
each_credential() { manifest '.credentials + .rotation.files | .[] | "\(.file) \(.key)"'; }

# check_credentials stops if a file is neither here nor in S3, or would replace what the cluster depends on.
check_credentials() {
  local file key missing='' present='' absent=''
  moving='' forced=''
  : >"$work/stored"
  [ -z "$bucket" ] || list_keys "$cluster/credentials/" >"$work/stored"
  while read -r file key; do
    if [ -e "$credentials/$file" ]; then
      among "$file" "$present" || present="$present $file"
    else
      absent=$file
      grep -qxF "$key" "$work/stored" || among "$file" "$missing" || missing="$missing $file"
    fi
  done < <(manifest '.credentials[] | "\(.file) \(.key)"')
  [ -z "$missing" ] || die "these are neither in $credentials nor in S3:$missing. Run \`kac credentials init\`, or name the folder with --credentials"
  [ -n "$present" ] || [ -e "$credentials/history" ] || [ -e "$credentials/jwks.json" ] || return 0
  [ ! -e "$credentials/.kac-pending" ] || die "kac was killed while it changed $credentials; \`kac credentials init\` completes that"

  for file in $present; do
    if [[ $file == *.crt ]] && have openssl && ! openssl x509 -checkend $((30 * 86400)) -in "$credentials/$file" >/dev/null; then
      openssl x509 -checkend 0 -in "$credentials/$file" >/dev/null || die "$credentials/$file has expired or is damaged; run \`kac credentials status\`"
      warn "$credentials/$file expires within 30 days; run \`kac credentials status\`"
    fi
  done
  if [ -s "$work/stored" ]; then
    download_credentials
    ! manifest -e .rotation >/dev/null || check_history
    [ -z "$moving" ] || [ -z "$absent" ] || die "a step of a rotation takes the whole folder, and $credentials lacks $absent"
    while read -r file key; do
      [ ! -e "$credentials/$file" ] || [ ! -e "$work/deployed/$key" ] || among "$file" "$replace" ||
        may_replace "$work/deployed/$key" "$credentials/$file" ||
        die "$credentials/$file is not the one in s3://$bucket/$key, and replacing that would break the running cluster. Nothing was uploaded. Use the cluster's own credentials, or if you mean it: --replace-credential $file"
    done < <(each_credential)
  fi
  check_issuer
}

download_credentials() { call s3 cp --only-show-errors --recursive "s3://$bucket/$cluster/credentials/" "$work/deployed/$cluster/credentials/"; }

# may_replace allows no change to a CA's key or a cluster-wide key. A file of trusted certificates or public keys may gain entries after its first.
# In a step of a key's rotation, each side must accept the key that the other uses.
may_replace() {
  local name=${2##*/} rule='.[0][0] == .[1][0] and .[0] - .[1] == []' step=''
  ! among "${name%%.*}" "$moving" || step=yes rule='any(.[0][0] == .[1][]; .) and any(.[1][0] == .[0][]; .)'
  case $name in
    ca.crt | *-ca.crt | sa.pub) { pem_blocks "$1" && pem_blocks "$2"; } | jq -es "$rule" >/dev/null ;;
    encryption-key) same_secret "$1" "$2" || { [ -n "$step" ] && accepts "$1" "$2" && accepts "$2" "$1"; } ;;
    ca.key | *-ca.key | sa.key) same_secret "$1" "$2" || [ -n "$step" ] ;;
    *.login) same_secret "$1" "$2" ;; # No history orders these, so a stale folder would bring back an old password.
    encryption-key.accepted) same_secret "$1" "$2" || [ -n "$step$forced" ] ;;
  esac
}

same_secret() { [ "$(tr -d '[:space:]' <"$1")" = "$(tr -d '[:space:]' <"$2")" ]; }

# accepts A B is true if the list beside the secret A holds the secret B.
accepts() { [[ $(cat "$1.accepted" 2>/dev/null) == *"$(tr -d '[:space:]' <"$2")"* ]]; }

pem_blocks() { tr -d '[:space:]' <"$1" | jq -Rs 'split("-----BEGIN")[1:] | map(split("-----END")[0])'; }

# check_issuer holds jwks.json to the rules of sa.pub: AWS takes the word of every key in it, and of no other.
check_issuer() {
  local public found rule='$was - $is == [] and $is - $was == []' name
  [ -e "$credentials/jwks.json" ] && manifest -e .issuer >/dev/null && public=$(value .issuer.bucket 2>/dev/null) || return 0
  for name in jwks.json sa.pub sa.key; do ! among "$name" "$replace" || return 0; done
  found=$(bucket=$public list_keys openid/v1/jwks)
  [ -n "$found" ] || return 0
  call s3 cp --only-show-errors "s3://$public/openid/v1/jwks" "$work/jwks"
  [ ! -e "$credentials/sa.pub" ] || rule='$was - $is == []'
  ! among sa "$moving" || rule='$was - $is != $was'
  jq -es ".[0].keys as \$was | .[1].keys as \$is | $rule" "$work/jwks" "$credentials/jwks.json" >/dev/null ||
    die "$credentials/jwks.json does not list the keys that are published in s3://$public/, and pods would lose their IAM roles. Nothing was uploaded. Use the cluster's own credentials, or if you mean it: --replace-credential jwks.json"
}

# send_credentials records the history first, so that the next run can complete one that was cut short. Machines get theirs last, as it tells them that the rest is there.
send_credentials() {
  local file key
  manifest -e .credentialsPath >/dev/null || return 0
  [ ! -e "$credentials/history" ] || upload "$credentials/history" "s3://$bucket/$(manifest .rotation.history)"
  # What is left of a history that is replaced would keep its keys valid.
  if [ -n "$forced" ]; then
    : >"$work/empty"
    while read -r file key; do
      [ -e "$credentials/$file" ] || [ ! -s "$work/deployed/$key" ] || upload "$work/empty" "s3://$bucket/$key"
    done < <(manifest '.rotation | .files + [{file: "history", key: .history}] | .[] | "\(.file) \(.key)"')
  fi
  publish_issuer
  upload_objects credentials "$credentials" '.credentials + .rotation.files | map(select(.file != "history"))'
  upload_objects histories "$credentials" '.rotation.files // [] | map(select(.file == "history"))' >/dev/null
}

# publish_issuer lets AWS verify service account tokens. IAM reads the documents as the provider is created.
publish_issuer() {
  local public
  manifest -e .issuer >/dev/null || return 0
  public=$(value .issuer.bucket)
  if [ ! -e "$credentials/jwks.json" ]; then
    call s3api head-object --bucket "$public" --key openid/v1/jwks >/dev/null ||
      die "jwks.json is neither in $credentials nor published; run \`kac credentials init\` with the cluster's own credentials"
    return
  fi
  jq --arg url "https://$public.$(manifest .issuer.domain)" '{
    issuer: $url, jwks_uri: ($url + "/openid/v1/jwks"), authorization_endpoint: "urn:kubernetes:programmatic_authorization",
    response_types_supported: ["id_token"], subject_types_supported: ["public"], claims_supported: ["sub", "iss"],
    id_token_signing_alg_values_supported: ([.keys[].alg] | unique)}' "$credentials/jwks.json" >"$work/discovery"
  say "publishing the token issuer's public keys in s3://$public/"
  call s3 cp --only-show-errors --content-type application/json "$credentials/jwks.json" "s3://$public/openid/v1/jwks"
  call s3 cp --only-show-errors --content-type application/json "$work/discovery" "s3://$public/.well-known/openid-configuration"
}

# --- Rollout

# deploy_stacks deploys the stacks in order, and pools side by side. CloudFormation does the work, so one process
# can begin several operations and look at each in turn. After a failure it begins no more, and sees the others out.
deploy_stacks() {
  local waiting=$1 stack before failed=''
  while [ -n "$waiting$running" ]; do
    for stack in $waiting; do
      if may_start "$stack" "$waiting"; then
        waiting=$(without "$stack" "$waiting")
        start_stack "$stack"
      elif ! is_pool "$stack"; then
        break
      fi
    done
    before=$running
    for stack in $running; do
      has_ended "$stack" || continue
      end_stack "$stack"
      [ "$status" = "$wanted" ] || failed=yes
    done
    if [ -n "$failed" ] && [ -n "$waiting" ]; then
      say "not begun: ${waiting% }"
      waiting=''
    fi
    [ -z "$running" ] || [ "$running" != "$before" ] || sleep "$poll_seconds"
  done
  [ -z "$failed" ] || exit 1
}

is_pool() { [[ $1 == "$cluster"-pool-* ]]; }

# shellcheck disable=SC2086 # the list is split on purpose
may_start() {
  local other
  [ -z "$running" ] || { is_pool "$1" && is_pool "$running" && [ "$(count $running)" -lt "$parallel" ]; } || return 1
  for other in $(entry "$1" '.dependsOn[]?'); do
    ! among "$other" "$running $2" || return 1
  done
}

start_stack() {
  local stack=$1 template
  ready_proxy "$stack"
  wait_for_own_stack "$stack"
  [ "$(mark "$stack")" = "$(cat "$work/stacks/$stack.surveyed")" ] || die "$stack was changed by someone else after this run had checked it; run again"
  if among "$status" 'ROLLBACK_COMPLETE ROLLBACK_FAILED'; then
    say "$stack: its creation failed last time, and such a stack cannot be updated"
    delete_stack "$stack"
  fi
  template=$(template_of "$stack")
  if is_large "$template"; then
    stored_template "$template" "$cluster/templates/$(manifest --arg file "${template#"$bundle"/}" '.files[$file]').json"
  else
    inline_template "$template"
  fi >"$work/template"
  write_request "$stack"
  leave_proxy "$stack"
  if [ "$status" = DELETE_COMPLETE ]; then create_stack "$stack"; else update_stack "$stack"; fi
}

create_stack() {
  check_founding "$1"
  say "$1: creating"
  call cloudformation create-stack --cli-input-json "file://$work/request" >/dev/null
  watch "$1" CREATE_COMPLETE
}

update_stack() {
  local stack=$1
  # The policy has a call of its own, because CloudFormation refuses an update that changes nothing else.
  entry "$stack" '.policy // empty' >"$work/policy"
  if [ -s "$work/policy" ]; then
    call cloudformation set-stack-policy --stack-name "$stack" --stack-policy-body "file://$work/policy"
    describe "$stack"
  fi
  set -- cloudformation update-stack --cli-input-json "file://$work/request"
  if among "$stack" "$override"; then
    warn "$stack: its policy is lifted for this update"
    set -- "$@" --stack-policy-during-update-body '{"Statement":[{"Effect":"Allow","Principal":"*","Action":"Update:*","Resource":"*"}]}'
  fi
  if call "$@" >/dev/null 2>"$work/error"; then
    say "$stack: updating"
    watch "$stack" UPDATE_COMPLETE
  elif grep -q '(ValidationError).*No updates are to be performed' "$work/error"; then
    say "$stack: no changes"
    protect "$stack"
    use_proxy "$stack"
  else
    die "cannot update $stack: $(cat "$work/error")"
  fi
}

# Protection comes only after a success, so that a failed creation can be deleted.
end_stack() {
  if [ "$status" = "$wanted" ]; then
    say "$1: $status"
    [ "$status" = CREATE_COMPLETE ] || warn_of_leftovers "$1"
    protect "$1"
    use_proxy "$1"
  else
    undo_founding "$1"
    explain_failure "$1"
  fi
}

# --- Rotations

# history_of prints the file's lines, each as a list: TIME ID WHAT, and for a step of a rotation POSITION STEP.
history_of() { { [ ! -e "$1" ] || tr -d '\r' <"$1"; } | jq -Rs 'split("\n") | map(split(" ") - [""]) - [[]]'; }

# compare_histories runs jq on $was, a deployed history, and $is, the folder's. $moved lists the keys that have a step in only the folder's.
compare_histories() {
  { history_of "$work/deployed/$1" && history_of "$credentials/history"; } |
    jq -rs '. as [$was, $is] | ($is[$was | length:] | map(select(length > 4)[2]) | unique) as $moved | '"$2"
}

# check_history refuses a folder that is not the deployed one or a successor of it. It sets $moving to the keys whose steps are still to be uploaded.
check_history() {
  local record key verdict override="Nothing was uploaded. If you mean it: --replace-credential history"
  record=$(manifest .rotation.history)
  verdict=$(compare_histories "$record" 'if $is[:$was | length] == $was then "" elif $was[:$is | length] == $is then "older" else "diverged" end')
  # Whoever replaces the CA's key brings another folder altogether.
  if [ -n "$verdict" ] && { among history "$replace" || among ca.key "$replace"; }; then
    forced=yes
    return
  fi
  case $verdict in
    older) die "the credentials in $credentials are older than the deployed ones, and could bring back a key that has been retired. Get the newest copy, as with \`kac credentials unseal\`. $override" ;;
    diverged) die "the credentials in $credentials and the deployed ones were changed apart from each other. Get the deployed copy, and make your change again in that. $override" ;;
  esac
  among history "$replace" || check_steps "$record" "$override"
  moving=$(compare_histories "$record" '$moved | join(" ")')
  for key in $(manifest '.rotation.files[] | select(.file == "history").key'); do
    [ ! -e "$work/deployed/$key" ] || moving="$moving$(compare_histories "$key" '$moved | map(" " + .) | join("")')"
  done
}

# check_steps lets each key move by one step, once the machines have taken up the one before. Some steps cannot come too early: a first one,
# a recall of old encryption keys, and a step back to where each machine is or has just been.
# A first step after backing out may bring another key, so the steps between count too.
check_steps() {
  local what verdict early=''
  compare_histories "$1" '$moved[] as $what | ($was | map(select(.[2] == $what) | .[3] | tonumber)) as $trail
    | ($trail[-1] // 0) as $from | ($is | map(select(.[2] == $what))[$trail | length:]) as $steps | $steps[-1] as $step
    | (($step[3] | tonumber) - $from) as $move
    | $what + " " + if $move > 1 then "ahead" elif $move < 0 and $from % 3 == 0 then "final" elif $move < -1 then "behind"
      elif $trail == [] then "free" elif $move == 1 or $step[4] == "retire" then "gated"
      elif any($steps[]; (.[3] | tonumber) < $from) and $from % 3 == 1 and any($trail[]; . > $from) then "gated" else "free" end' >"$work/steps"
  while read -r what verdict; do
    case $verdict in
      ahead) die "$credentials is more than one step ahead in the rotation of $what, and each step must reach the machines before the next. Undo one with \`kac credentials rotate $what --back\`. Nothing was uploaded" ;;
      behind) die "$credentials is more than one step back in the rotation of $what, and each step must reach the machines before the next. Redo one with \`kac credentials rotate $what\`. Nothing was uploaded" ;;
      final) die "$credentials goes back on a rotation of $what whose last step is deployed. Redo that step with \`kac credentials rotate $what\`. Nothing was uploaded" ;;
      gated) early="$early $what" ;;
    esac
  done <"$work/steps"
  [ -n "$early" ] || return 0
  find_laggards
  [ -s "$work/laggards" ] || return 0
  cat "$work/laggards" >&2
  die "the next step of$early comes too early: those machines have not taken up the deployed credentials. Try again in a few minutes, or undo the step with \`kac credentials rotate KEY --back\`. $2"
}

# list_machines prints the ID or name of each machine that is running or can run again, and where it belongs. The pools that have left the bundle count too.
list_machines() {
  call ec2 describe-instances --filters "Name=tag:aws:cloudformation:stack-name,Values=$cluster-*" Name=instance-state-name,Values=pending,running,stopping,stopped |
    jq -c --arg cluster "$cluster" '.Reservations[].Instances[] | (.Tags | map({key: .Key, value: .Value}) | from_entries) as $tags
      | $tags["aws:cloudformation:stack-name"] as $stack | ($tags["aws:cloudformation:logical-id"] // "") as $group
      | select(if $stack == $cluster + "-etcd" then $group | test("^Etcd[0-9]+Group$")
        else $tags["kubernetes.io/cluster/" + $cluster] and ($group | test("^(Controller)?Group$")) end) | [.InstanceId, $stack]'
  manifest -c '.hosts[]? | [.name, "an existing host"]'
}

# find_laggards writes a line to $work/laggards for each machine whose report is not of the credentials in $work/deployed.
find_laggards() {
  local keys='' key
  list_machines >"$work/machines"
  rm -rf "$work/reports" && mkdir "$work/reports"
  call s3 cp --only-show-errors --recursive "s3://$bucket/$(manifest .rotation.reports)" "$work/reports/"
  for key in $(manifest '.rotation.history, (.credentials + .rotation.files | .[] | select(.file != "history").key)'); do
    [ ! -e "$work/deployed/$key" ] || keys="$keys $key"
  done
  # shellcheck disable=SC2086 # a list of keys
  (cd "$work/deployed" && sha256 $keys) | jq -Rs 'split("\n") - [""] | map({key: sub(".*/"; ""), value: .[:64]}) | from_entries' >"$work/digests"
  { (cd "$work/reports" && grep -r '' .) || true; } | jq -Rrs --slurpfile machines "$work/machines" --slurpfile digests "$work/digests" '
    reduce (split("\n")[] | capture("^[^:]*:(?<id>[^:]*):(?<line>.*)")) as $r ({}; .[$r.id] += [$r.line]) | . as $reports
    | if $machines == [] then "  no machine of the cluster was found" else $machines[] as [$id, $place] | ($reports[$id] // []) as $lines
    | ($lines | map(capture("^(?<value>[0-9a-f]{64})  (?<key>[a-z0-9.-]+)")) | from_entries) as $has
    | [$has + {history: $has.history} | to_entries[] | select(($digests[0][.key] // .value) != .value).key] as $others
    | if $lines == [] then "it has sent no report" elif $has == {} then $lines[0][:200] | gsub("[^ -~]"; "?")
      elif $others != [] then "it has another " + ($others | join(", ")) else empty end | "  \($id) (\($place)): \(.)" end' >"$work/laggards"
}

# await_machines is `credentials --wait`. Machines report only once a rotation has begun.
await_machines() {
  local said='' tries=0
  download_credentials
  history_of "$work/deployed/$(manifest .rotation.history)" | jq -e 'any(.[]; length > 4)' >/dev/null ||
    { say "no key has been rotated, so there is nothing to wait for" && return; }
  find_laggards
  while [ -s "$work/laggards" ]; do
    [ "$(cat "$work/laggards")" = "$said" ] || { said=$(cat "$work/laggards") && say "waiting for:" && say "$said"; }
    [ $((tries += 1)) -le 90 ] || die "the credentials are uploaded, but those machines have not taken them up in an hour"
    sleep $((tries <= 36 ? poll_seconds : 60))
    find_laggards
  done
  say "every machine has taken up the credentials"
}

# --- S3

upload() {
  local key
  key=$(manifest '.kmsKeyARN // empty')
  if [ -n "$key" ]; then set -- "$@" --sse aws:kms --sse-kms-key-id "$key"; else set -- "$@" --sse AES256; fi
  call s3 cp --only-show-errors "$@" >&2
}

list_keys() { call s3api list-objects-v2 --bucket "$bucket" --prefix "$1" --query 'Contents[].Key' | jq -r '.[]?'; }

# upload_objects NAME FOLDER [FILTER] uploads a list of the manifest's, as far as the folder has them. Unchanged ones go too, in case the KMS key is new.
upload_objects() {
  local list=$1 from=$2 file key count=0
  while read -r file key; do
    [ -e "$from/$file" ] || continue
    mkdir -p "$work/$list/${key%/*}"
    cp "$from/$file" "$work/$list/$key"
    count=$((count + 1))
  done < <(manifest "${3:-.$list} | .[] | \"\\(.file) \\(.key)\"")
  [ "$count" -gt 0 ] || return 0
  say "uploading $count $list to s3://$bucket/$cluster/$list/"
  upload --recursive "$work/$list" "s3://$bucket/"
}

# --- Add-ons

# addons/apply.sh does the work. Controllers run it, and on EKS this script does. Either way the result goes to one key in S3:
#   STATE SET VALUES STAMP, then the words of a failure. See docs/pipelines.md.

# A controller may be busy with a chart's hooks, or be waiting for the lock of one that has died.
readonly addon_silence_seconds=1800

# read_addon_result leaves it in $work/result, which is empty if there is none.
read_addon_result() {
  local key keys
  : >"$work/result"
  [ -n "$bucket" ] || return 0
  key=$(manifest .addonSet.resultKey) && keys=$(list_keys "$key")
  ! grep -qxF "$key" <<<"$keys" || call s3 cp --only-show-errors "s3://$bucket/$key" "$work/result"
}

# write_addon_result STATE
write_addon_result() {
  { say "$1 $addon_set $addon_values 0" && cat "$work/words"; } >"$work/result"
  upload "$work/result" "s3://$bucket/$(manifest .addonSet.resultKey)"
}

# read_addon_values exports each stack value under its name, and sets $addon_values to the hash of them all.
read_addon_values() {
  local name text
  : >"$work/values"
  for name in $(manifest '[.addonSet.values[].stack] | unique[]'); do describe "$name"; done
  for name in $(manifest '.addonSet.values | keys[]'); do
    text=$(value ".addonSet.values.$name" && echo .) # The dot keeps a value's last line ends.
    export "$name=${text%?.}"
    say "$name=${!name}" >>"$work/values"
  done
  addon_values=$(sha256 "$work/values")
  addon_values=${addon_values#\\} addon_values=${addon_values%% *}
}

# await_addons bears with failures for a while, as an add-on may need another's pods. Then the next failure is the verdict.
await_addons() {
  local waited=0 line='' before state set values
  say "waiting for the controllers to apply the add-ons"
  while :; do
    before=$line
    read_addon_result
    read -r line <"$work/result" || true
    read -r state set values _ <<<"$line"
    [ "$state $set $values" != "applied $addon_set $addon_values" ] || break
    # A controller that cannot learn which set is current names none.
    if among "$state" 'failed waiting' && among "$set" "$addon_set -" && [ "$waited" -ge "${KAC_ADDON_PATIENCE:-120}" ] &&
      { [ "$state" = waiting ] || [ "$line" != "${before:-$line}" ]; }; then
      grep -vxF "$line" "$work/result" >&2 || true
      die "the stacks are deployed, but the add-ons are not. The controllers go on trying; the earlier bundle takes the change back"
    fi
    [ "$waited" -lt "$addon_silence_seconds" ] || die "no controller has reported on the add-ons; see \`journalctl -u kac-addons\` on one"
    sleep "$poll_seconds"
    waited=$((waited + poll_seconds))
  done
}

write_kubeconfig() {
  local server ca
  server=$(value .eks.endpoint) && ca=$(value .eks.certificateAuthority) || exit
  export KUBECONFIG=$work/kubeconfig
  (umask 077 && manifest --arg server "$server" --arg ca "$ca" '{
    apiVersion: "v1", kind: "Config", "current-context": "kac", contexts: [{name: "kac", context: {cluster: "kac", user: "kac"}}],
    clusters: [{name: "kac", cluster: {server: $server, "certificate-authority-data": $ca}}],
    users: [{name: "kac", user: {exec: {apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws",
      args: ["eks", "get-token", "--output", "json", "--cluster-name", .cluster, "--region", .region]}}}]}' >"$KUBECONFIG")
}

count_addon_steps() { grep -Ec '^(manifest|release|crds|purge) ' "$bundle/$(manifest .addonSet.list)"; }

has_addons() { count_addon_steps >/dev/null; }

# sets_prefix prints where the bucket keeps each list that was ever deployed, under its hash.
sets_prefix() { manifest '.addonSet.list as $list | .assets[]? | select(.file == $list).key | rtrimstr(split("/")[-1])'; }

# An EKS cluster that has never had a list is from a kac that kept no inventory. The upload erases that sign, so a mark
# stands for it until the applier has adopted the add-ons.
mark_for_adoption() {
  local prefix lists
  prefix=$(sets_prefix)
  manifest -e .eks >/dev/null && [ -n "$prefix" ] && [ -e "$work/stacks/$cluster-control-plane.template" ] && ! has_only_device_plugins || return 0
  lists=$(list_keys "$prefix")
  [ -n "$lists" ] || upload "$work/nothing" "s3://$bucket/$cluster/addons/adopt"
}

# persist COMMAND... gives new access entries, custom resource types and webhooks a few minutes to start working.
persist() {
  local waited=0 pause=0
  until "$@"; do
    [ "$waited" -lt "${KAC_ADDON_PATIENCE:-120}" ] || return
    pause=$((pause + poll_seconds))
    waited=$((waited + pause))
    say "not all add-ons are applied; trying again in $pause seconds"
    sleep "$pause"
  done
}

# needs_cluster follows read_addon_result: a result in S3 is the sign that the cluster may hold add-ons to keep up or remove.
needs_cluster() { [ -s "$work/result" ] || ! has_only_device_plugins; }

# check_addon_tools stops the run before it changes a stack.
check_addon_tools() {
  applies_addons && manifest -e '.eks and .addonSet.resultKey' >/dev/null || return 0
  if ! have kubectl; then
    read_addon_result
    ! needs_cluster || need kubectl
  fi
  ! manifest -e 'any(.addons[]?; .release)' >/dev/null || need helm
}

# try_applier ADOPT leaves the words of a failure in $work/words.
try_applier() {
  yield_devices && KAC_ADOPT=$1 KAC_WANTED="$addon_set $addon_values" "$BASH" "$bundle/$(manifest .addonSet.applier)" </dev/null 2>"$work/words"
}

run_applier() {
  local adopt
  read_addon_result
  needs_cluster || { has_addons && reaches_devices; } || return 0
  adopt=$(list_keys "$cluster/addons/adopt")
  write_kubeconfig
  say "a pipeline is applying the add-ons, or was interrupted" >"$work/words"
  write_addon_result waiting
  if ! persist try_applier "$adopt"; then
    write_addon_result failed
    cat "$work/words" >&2
    die "the stacks are deployed, but the add-ons are not. The earlier bundle takes the change back"
  fi
  : >"$work/words"
  [ -z "$adopt" ] || call s3 rm --only-show-errors "s3://$bucket/$adopt"
  if has_addons; then write_addon_result applied; else call s3 rm --only-show-errors --recursive "s3://$bucket/$cluster/addons/"; fi
}

# Controllers apply the add-ons that their stack names. On EKS the add-ons belong to no stack, so --stack leaves them.
applies_addons() { [ -z "$only" ] || { among "$cluster-control-plane" "$chosen" && ! manifest -e .eks >/dev/null; }; }

# Existing hosts have the set in their configs, and report to nobody.
apply_addons() {
  manifest -e .addonSet.resultKey >/dev/null && applies_addons || return 0
  addon_set=$(manifest '.files[.addonSet.list]')
  read_addon_values
  if manifest -e .eks >/dev/null; then run_applier; else await_addons; fi
}

# compare_lists SET PROGRAM [JQ ARGUMENT]... gives the program the rows of that set's list as $old, the bundle's as $new, and
# the "own" rows that have left as $departed.
compare_lists() {
  : >"$work/list"
  [ -z "${1#-}" ] || call s3 cp --only-show-errors "s3://$bucket/$(sets_prefix)$1" "$work/list"
  jq -Rs . "$work/list" >"$work/earlier"
  jq -Rrs --slurpfile earlier "$work/earlier" "${@:3}" '
    def rows: split("\n") | map(split(" "));
    rows as $new | ($earlier[0] | rows) as $old
    | [$old[] | select(.[0] == "own" and (.[3:] | IN($new[] | (select(.[0] == "own")[3:], select(.[0] == "used")[1:])) | not))] as $departed
    | '"$2" "$bundle/$(manifest .addonSet.list)"
}

# find_purges prints a finding, as the guards do, for each add-on whose data this deployment would delete.
find_purges() {
  local set
  manifest -e .addonSet.resultKey >/dev/null && grep -q '^purge ' "$bundle/$(manifest .addonSet.list)" || return 0
  [ -n "$bucket" ] && [ -e "$work/stacks/$cluster-control-plane.template" ] && applies_addons || return 0
  read_addon_result
  read -r _ set _ <"$work/result" || true
  compare_lists "$set" '$new[] | select(.[0] == "purge") | . as $purge | select((IN($old[]) | not) or any($departed[]; .[1:3] == [$purge[1], "data"]))
    | {code: "addon-data-deleted", message: "purgeAddons deletes CRDs, namespaces, volumes and claims, with all that is in them.", detail: "add-on \(.[1])"}'
}

# plan_addons compares the bundle's list with the one that was last applied.
plan_addons() {
  local state set
  manifest -e .addonSet.resultKey >/dev/null && [ -n "$bucket" ] || return 0
  read_addon_result
  read -r state set _ <"$work/result" || has_addons || return 0
  [ "$state $set" != "applied $(manifest '.files[.addonSet.list]')" ] || return 0
  differs=yes
  compare_lists "$set" '
    def steps: . as $rows | map(select(.[0] | IN("manifest", "release", "crds")) | (.[1] + ".yaml") as $file | . + [$rows[] | select(.[0] == "file" and .[2] == $file)]);
    ($departed[] | select(.[2] == "remove" or (.[2] == "data" and (["purge", .[1]] | IN($new[])))) | "add-on \(.[1]): \(.[3]) \(.[5:] | join(" ")) would be uninstalled"),
      (($new | steps) - (if $state == "applied" then $old | steps else [] end) | .[] | "add-on \(.[1]): would be applied")' --arg state "$state"
}

# --- Device plugins

# kac adds one to a cluster whose pools need it, and cannot see what else was installed there. The input need not name it,
# so neither a plugin of the user's nor a pipeline with no way to the cluster fails the deployment.

bundled_devices() { jq -Rrs 'scan(" DaemonSet.apps kube-system kac-([a-z]+)-device-plugin\n")[0]' "$bundle/$(manifest .addonSet.list)"; }

# It is true of a bundle without add-ons too.
has_only_device_plugins() { [ "$(count_addon_steps)" -eq "$(bundled_devices | wc -l)" ]; }

list_daemons() { kubectl get daemonsets --all-namespaces --request-timeout 30s --output json >"$work/daemons" 2>"$work/words"; }

reaches_devices() {
  say "kubectl is not on the PATH" >"$work/words"
  if have kubectl; then
    write_kubeconfig
    ! persist list_daemons || return 0
  fi
  warn "the device plugins are not installed. Deploy where kubectl reaches the cluster, or turn them off under addons. $(cat "$work/words")"
  return 1
}

# yield_devices takes kac's plugin out of this run's list if another offers the device, as two would take turns at the kubelet.
# It leaves kubectl's words in $work/words if it fails. Once kac's plugin is there, it has no say.
yield_devices() {
  local devices device other list
  list=$bundle/$(manifest .addonSet.list) devices=$(bundled_devices)
  [ -z "$devices" ] || list_daemons || return
  for device in $devices; do
    other=$(jq -r --arg device "$device" 'first(.items | select(any(.metadata.name == "kac-\($device)-device-plugin") | not)[]
      | select(any(.metadata.name, .spec.template.spec.containers[].image; test("(^|[^a-z])\($device).*device-plugin"))))
      | .metadata | "\(.namespace)/\(.name)"' "$work/daemons") || return
    [ -n "$other" ] || continue
    warn "the device plugin $other runs already, so kac's is left out. Delete it and deploy again, or keep it with addons: ${device}DevicePlugin: enabled: false"
    grep -Ev "^(own|manifest) $device-device-plugin " "$list" >"$work/list" && cp "$work/list" "$list" || return
  done
}

# --- Karpenter's machines

# No stack holds them, and only Karpenter ends them. So they go before it loses its role, or the nodes that it runs on.

runs_karpenter() { [ -e "$work/stacks/$1.template" ] && deployed "$1" -e '.Resources.KarpenterQueue and .Outputs.KarpenterInstanceProfile' >/dev/null; }

# leave_karpenter is for a deployment that turns it off.
leave_karpenter() {
  local stack=$cluster-control-plane
  among "$stack" "$chosen" && runs_karpenter "$stack" || return 0
  ! jq -e .Resources.KarpenterQueue "$(template_of "$stack")" >/dev/null || return 0
  # A node class that is left would wait for ever for a controller with no role.
  retire_karpenter || die "no stack was changed, as Karpenter's NodePools and node classes are not gone. Run again where kubectl reaches the cluster"
  refuse_stranding
}

# retire_karpenter has it drain and end the machines of the classes that name the stack's instance profile. Other classes may
# be another tool's. It fails if kubectl does.
retire_karpenter() {
  local known profile objects
  have kubectl && manifest -e .eks >/dev/null || return 1
  write_kubeconfig
  known=$(kubectl get --request-timeout 30s --ignore-not-found --output name customresourcedefinition/nodepools.karpenter.sh) || return 1
  [ -n "$known" ] || return 0
  profile=$(output_of "$cluster-control-plane" KarpenterInstanceProfile) || return 1
  objects=$(kubectl get nodepools.karpenter.sh,nodeclaims.karpenter.sh,ec2nodeclasses.karpenter.k8s.aws --output json | jq -r --arg profile "$profile" '
    [.items[] | select(.spec.instanceProfile == $profile).metadata.name] as $classes | .items[]
    | select(IN((.spec.template.spec // .spec).nodeClassRef.name // .metadata.name; $classes[]))
    | "\(.kind).\(.apiVersion | split("/")[0])/\(.metadata.name)"') || return 1
  [ -n "$objects" ] || return 0
  say "waiting for Karpenter to drain and end its machines"
  # shellcheck disable=SC2086 # each word is an object
  kubectl delete --ignore-not-found --timeout 20m $objects
}

refuse_stranding() {
  local machines
  machines=$(call ec2 describe-instances --filters "Name=tag:eks:eks-cluster-name,Values=$cluster" Name=tag-key,Values=karpenter.sh/nodepool \
    Name=instance-state-name,Values=pending,running,stopping,stopped | jq -r '[.Reservations[].Instances[].InstanceId] | join(" ")') ||
    die "cannot ask EC2 for Karpenter's machines"
  [ -n "$machines" ] || return 0
  if [ -n "${KAC_LEAVE_KARPENTER:-}" ]; then
    warn "Karpenter's machines run on, and cost money until you end them: $machines"
  else
    die "Karpenter's machines would be left running. Delete its NodePools, and whatever makes them anew or keeps nodes from draining. If they are" \
      "another Karpenter's, set KAC_LEAVE_KARPENTER=yes. If none runs any more: aws ec2 terminate-instances --region $region --instance-ids $machines"
  fi
}

karpenter_asked=''

# clear_karpenter STACK comes before destroy deletes each stack. It looks a second time before the control plane goes: with
# a NodePool left, Karpenter answers the loss of a pool with new machines.
clear_karpenter() {
  runs_karpenter "$cluster-control-plane" || return 0
  if [ -z "$karpenter_asked" ]; then
    karpenter_asked=yes
    retire_karpenter || warn "kubectl has not deleted Karpenter's NodePools and node classes, so its launch templates may stay"
    refuse_stranding
  elif [ "$1" = "$cluster-control-plane" ]; then
    refuse_stranding
  fi
}

# --- Managed node groups

# A managed group's template names no image, so no update of its stack would bring a new one. EKS is asked instead.

# is_behind sets $group, $release and $version for a stack of $node_groups, and says which release it runs.
is_behind() {
  local present
  group=$(output_of "$1" NodegroupName) || exit 1
  call eks describe-nodegroup --cluster-name "$cluster" --nodegroup-name "$group" >"$work/group" || die "cannot read the node group of $1"
  release=$(cat "$work/stacks/$1.release") present=$(jq -r .nodegroup.releaseVersion "$work/group") version=$(jq -r .nodegroup.version "$work/group")
  if [ "$present" = "$release" ]; then
    say "$1: its node group runs the current release, $release"
    return 1
  fi
  say "$1: its node group goes from release $present to $release"
}

refresh_node_groups() {
  local stack group release version update
  for stack in $node_groups; do
    is_behind "$stack" || continue
    # Without the version, EKS would take a pool that is held back to the cluster's.
    update=$(call eks update-nodegroup-version --cluster-name "$cluster" --nodegroup-name "$group" --kubernetes-version "$version" --release-version "$release" | jq -r .update.id)
    while call eks describe-update --name "$cluster" --nodegroup-name "$group" --update-id "$update" >"$work/update" || die "cannot follow the update of $group"; do
      case $(jq -r .update.status "$work/update") in
        InProgress) sleep "$poll_seconds" ;;
        Successful) break ;;
        *) die "the node group of $stack was not updated: $(jq -r '.update | [.status, .errors[]?.errorMessage] | join(": ")' "$work/update")" ;;
      esac
    done
  done
}

# keep_size STACK adds the desired size of a deployed stack's group to its parameters. It asks at the last moment, as an autoscaler may be at work.
keep_size() {
  local stack=$1 name size
  name=$(entry "$stack" '.desiredSize.parameter // empty')
  [ -n "$name" ] && [ -e "$work/stacks/$stack.template" ] || return 0
  entry "$stack" .desiredSize >"$work/size"
  if deployed "$stack" -e --slurpfile new "$(template_of "$stack")" --slurpfile size "$work/size" \
    '. as $old | all($size[0].resetBy[] | split("."); . as $path | ($old | getpath($path)) == ($new[0] | getpath($path)))' >/dev/null; then
    size=$(described "$stack" --arg name "$name" '.Parameters[]? | select(.ParameterKey == $name).ParameterValue')
  elif read_size "$stack" >"$work/present" 2>"$work/error"; then
    size=$(jq --slurpfile size "$work/size" '[([., $size[0].min] | max), $size[0].max] | min' "$work/present")
    say "$stack: its node group's desired size will be $size"
  else
    size=''
    warn "$stack: its node group goes to its least size, as the present one cannot be read: $(cat "$work/error")"
  fi
  [ -z "$size" ] || jq -n --arg name "$name" --arg size "$size" '{ParameterKey: $name, ParameterValue: $size}' >>"$work/stacks/$stack.parameters"
}

read_size() {
  local group
  group=$(output_of "$1" NodegroupName) && call eks describe-nodegroup --cluster-name "$cluster" --nodegroup-name "$group" | jq -e .nodegroup.scalingConfig.desiredSize
}

# --- The proxy of EKS's own pods

# A node is not Ready before aws-node has reached EC2, so its variables are set between the control plane and the pools.
# Some pipelines have no way to the cluster's API, and their nodes reach EC2 without the proxy. Those must go on working.

# It is "reached", or why the API is out of reach, once this run has tried.
proxy_api=''

# use_proxy STACK sets the variables of the workloads that are there once that stack is.
use_proxy() {
  local object variable variables
  for object in $(manifest --arg stack "$1" '.eks.proxy.workloads[]? | select(.stack == $stack).object'); do
    variables=()
    for variable in HTTP_PROXY HTTPS_PROXY NO_PROXY; do
      variables+=("$(manifest --arg name "$variable" '.eks.proxy.variables[$name] | if . then "\($name)=\(.)" else "\($name)-" end')")
    done
    say "$object: using the proxy"
    set_variables "$object" "${variables[@]}"
  done
}

# leave_proxy STACK clears the variables of the workloads that only the deployed stack lists. It runs before the update, which forgets them.
leave_proxy() {
  local object
  for object in $(described "$1" '.Outputs[]? | select(.OutputKey == "ProxiedWorkloads").OutputValue'); do
    ! manifest -e --arg object "$object" 'any(.eks.proxy.workloads[]?; .object == $object)' >/dev/null || continue
    say "$object: leaving the proxy"
    set_variables "$object" HTTP_PROXY- HTTPS_PROXY- NO_PROXY-
  done
}

# ready_proxy STACK warns before a pool whose nodes may have no other way to EC2. A deployed pool of that kind shows that they have a way.
# It does not stop: kac cannot see the routes and endpoints of an existing VPC.
ready_proxy() {
  local pools pool
  pools=$(manifest '.eks.proxy.neededBy // [] | join(" ")')
  among "$1" "$pools" || return 0
  for pool in $pools; do
    [ ! -e "$work/stacks/$pool.template" ] || return 0
  done
  [ -n "$proxy_api" ] || use_proxy "$cluster-control-plane" # --stack has left that one out
  [ "${proxy_api:-reached}" = reached ] ||
    warn "$1: aws-node lacks the proxy, as $proxy_api. Unless it has another way to EC2, no node becomes Ready before you set its variables"
}

# set_variables OBJECT CHANGE... leaves a mark in S3. Where that shows earlier variables, a failure may leave them stale, and ends the run.
set_variables() {
  local marked
  marked=$(list_keys "$cluster/proxied")
  if ! have kubectl; then
    proxy_api='kubectl is not on the PATH'
  elif [ "${proxy_api:-reached}" = reached ]; then
    write_kubeconfig
    if try_variables "$@"; then proxy_api=reached; else proxy_api='kubectl has failed'; fi
  fi
  if [ "$proxy_api" = reached ]; then
    [ -n "$marked" ] || upload "$work/nothing" "s3://$bucket/$cluster/proxied"
  elif [ -n "$marked" ] && [ -z "${KAC_PROXY_OPTIONAL:-}" ]; then
    die "cannot set the proxy's variables of $1, as $proxy_api. To go on with those that it has, set KAC_PROXY_OPTIONAL=yes"
  else
    warn "$proxy_api, so this is left to you: kubectl set env --namespace kube-system $*"
  fi
}

# try_variables OBJECT CHANGE... gives a new access entry a while to start working. An object that someone has removed needs nothing.
try_variables() {
  local attempt found
  for attempt in 1 2 3 4 5 6; do
    if found=$(kubectl get --namespace kube-system --request-timeout 10s --ignore-not-found --output name "$1"); then
      [ -n "$found" ] || return 0
      ! kubectl set env --namespace kube-system "$@" >/dev/null || return 0
    fi
    [ "$attempt" -eq 6 ] || sleep $((attempt * poll_seconds))
  done
  return 1
}

# --- Removed stacks

# removed_stacks prints the cluster's stacks that the bundle does not have, newest first.
removed_stacks() {
  call cloudformation describe-stacks | jq -r --slurpfile m "$bundle/manifest.json" '
    .Stacks | map(select(.StackStatus != "DELETE_COMPLETE" and (.StackName | startswith($m[0].cluster + "-"))
      and (.Description // "" | endswith($m[0].stackDescriptionSuffix))))
    | sort_by(.CreationTime) | reverse | (map(.StackName) - [$m[0].stacks[].name])[]'
}

is_prunable() { is_pool "$1" || [[ $1 == "$cluster"-plugin-* || $1 == "$cluster"-addons ]]; }

# find_removed sets $removed, and $doomed to those of them that this run is to delete.
find_removed() {
  local stack
  removed='' doomed=''
  if [ -z "$only" ] && ! removed=$(removed_stacks); then
    [ -z "$prune" ] || die "cannot list the account's stacks"
    warn "cannot list the account's stacks, to find those of removed pools"
  fi
  for stack in $removed; do
    if [ -z "$prune" ] || ! is_prunable "$stack"; then continue; fi
    wait_for_stack "$stack"
    [ "$status" != DELETE_COMPLETE ] || continue
    check_deletable "$stack"
    doomed="$doomed $stack"
  done
}

# check_deletable stops the run if AWS would refuse to delete a described stack, since by then others would be gone.
# kac protects the stacks that hold data, and lifts only that protection.
check_deletable() {
  local guarded
  fetch_template "$1"
  if is_protected "$1" && ! deployed "$1" -e --slurpfile m "$bundle/manifest.json" 'IN(.Resources[].Type; $m[0].dataTypes[]?)' >/dev/null; then
    die "nothing was deleted, as someone has protected $1. To lift that: aws cloudformation update-termination-protection --region $region --stack-name $1 --no-enable-termination-protection"
  fi
  # EKS itself is asked if it may be, since the setting can be changed by hand.
  if deployed "$1" -e 'any(.Resources[]; .Type == "AWS::EKS::Cluster")' >/dev/null && call eks describe-cluster --name "$cluster" >"$work/cluster" 2>/dev/null; then
    guarded=$(jq '.cluster.deletionProtection == true' "$work/cluster")
  fi
  guarded=$(deployed "$1" --argjson eks "${guarded:-null}" '[.Resources | to_entries[] | select(.value
    | (.DeletionPolicy // "" | startswith("Retain") | not) and if .Type == "AWS::EKS::Cluster" and $eks != null then $eks else
      IN(.Properties | .DeletionProtection, .DeletionProtectionEnabled, .DisableApiTermination,
        (.LoadBalancerAttributes[]? | select(.Key == "deletion_protection.enabled").Value); true, "true", "ACTIVE") end).key] | join(", ")')
  [ -z "$guarded" ] || die "nothing was deleted, as deletion protection is on for $guarded in $1. Turn it off (for EKS, eks.deletionProtection) and deploy that first"
}

warn_of_removed() {
  local stack
  for stack in $removed; do
    if ! is_prunable "$stack"; then
      warn "$stack is no longer in the bundle. It may hold data, so only destroy deletes it"
    elif [ -z "$prune" ]; then
      warn "$stack is no longer in the bundle, and is still running; --prune deletes it"
    fi
  done
}

prune_stacks() {
  local stack
  warn_of_removed
  for stack in $doomed; do
    wait_for_stack "$stack"
    [ "$status" = DELETE_COMPLETE ] || delete_stack "$stack"
  done
}

# --- Deploy

# find_bucket describes the stack that makes the buckets, if there is one, and leaves bucket empty until it exists.
find_bucket() {
  bucket=$(manifest '.bucket.value // empty') bucket_stack=$(manifest '.bucket.stack // .issuer.bucket.stack // empty')
  [ -n "$bucket_stack" ] || return 0
  wait_for_own_stack "$bucket_stack"
  among "$status" 'DELETE_COMPLETE ROLLBACK_COMPLETE ROLLBACK_FAILED' ||
    [ "$(described "$bucket_stack" --arg key "$(manifest .bucket.output)" 'any(.Outputs[]?; .OutputKey == $key)')" = false ] ||
    bucket=$(value .bucket)
}

# prepare is all that deploy and plan read and check before they act.
prepare() {
  local stack
  find_bucket
  survey
  say_deployed
  check_existing
  find_removed
  find_destruction
  check_prerequisites
  for stack in $chosen; do
    [ -e "$work/stacks/$stack.template" ] || check_founding "$stack"
  done
}

deploy() {
  [ -w "$(dirname "$outputs")" ] || die "cannot write $outputs; choose another place with --outputs"
  say "deploying $cluster to account $account, $region"
  prepare
  [ -z "$refused" ] || die "nothing was changed. If you mean to do that, run again with --acknowledge $refused"
  check_addon_tools
  check_credentials
  choose_images

  leave_karpenter
  upload_all
  deploy_stacks "$(without "$bucket_stack" "$chosen")"
  save_outputs
  refresh_node_groups
  apply_addons
  if [ -n "$only" ]; then
    say "deployed ${chosen% }, and left the rest of $cluster as it is"
    return
  fi
  prune_stacks
  say "$cluster is deployed. For a kubeconfig: kac kubeconfig INPUT --outputs $outputs"
}

# upload_all deploys the stack of the buckets, and fills them. With --stack, they may not exist yet.
upload_all() {
  if [ -n "$bucket_stack" ]; then
    ! among "$bucket_stack" "$chosen" || deploy_stacks "$bucket_stack"
    recall "$bucket_stack"
    is_deployed || return 0
  fi
  bucket=$(value .bucket)
  mark_for_adoption
  upload_objects assets "$bundle"
  send_credentials
}

save_outputs() {
  local stack
  for stack in $stacks; do
    among "$stack" "$surveyed" || describe "$stack"
    described "$stack" 'values | {StackName, StackId, Parameters, Outputs}'
  done >"$work/outputs"
  jq -s '{Stacks: .}' "$work/outputs" >"$outputs"
  say "saved the stacks' outputs in $outputs"
}

upload_credentials() {
  manifest -e .credentialsPath >/dev/null || die "an EKS cluster has no credentials"
  [ -d "$credentials" ] || die "there is no folder $credentials"
  find_bucket
  [ -n "$bucket" ] || die "$cluster is not deployed in account $account, $region"
  check_credentials
  send_credentials
  [ -z "$await" ] || await_machines
}

# --- Destroy

# retained prints the resources that will outlive the stack. It reads the deployed template, which may differ from the bundle's.
retained() {
  deployed "$1" '.Resources | with_entries(select(.value.DeletionPolicy // "Delete" | . != "Delete"))' >"$work/retained"
  [ "$(jq length "$work/retained")" -gt 0 ] || return 0
  call cloudformation list-stack-resources --stack-name "$1" | jq -r --slurpfile kept "$work/retained" '
    .StackResourceSummaries[] | select($kept[0][.LogicalResourceId] and .PhysicalResourceId and .ResourceStatus != "DELETE_COMPLETE")
    | "  \(.ResourceType) \(.PhysicalResourceId) (\(.LogicalResourceId))"'
}

destroy() {
  local stack found first='' order='' last='' existing='' answer
  found=$(removed_stacks)
  for stack in $stacks; do order="$stack $order"; done
  for stack in $found; do
    if [ "$stack" = "$cluster-assets" ]; then last=$stack; else first="$first $stack"; fi
  done
  for stack in $first $order $last; do
    wait_for_own_stack "$stack"
    [ "$status" != DELETE_COMPLETE ] || continue
    check_deletable "$stack"
    refuse_own_cluster "$stack"
    existing="$existing $stack"
  done
  [ -n "$existing" ] || { say "$cluster has no stacks in account $account, $region" && return; }

  say "This deletes, in account $account, $region:$existing"
  if is_guest; then
    say "The EKS cluster stays, as do the manifests and charts that kac applied. Move the pods off the pools first."
  else
    say "Delete the cluster's LoadBalancer Services and Ingresses first: their load balancers would stay, and block the VPC."
  fi
  if [ -z "$yes" ]; then
    ! runs_karpenter "$cluster-control-plane" || say "Karpenter's NodePools are deleted too, which ends its machines."
    printf "Type the cluster's name to go on: "
    read -r answer || true
    [ "$answer" = "$cluster" ] || die "nothing was deleted; without a terminal, pass --yes"
  fi
  : >"$work/kept"
  at_exit=list_kept # The list is shown after a failure too, as a later run cannot see the deleted stacks.
  for stack in $existing; do
    clear_karpenter "$stack"
    retained "$stack" >"$work/keeping"
    describe "$stack"
    delete_stack "$stack"
    cat "$work/keeping" >>"$work/kept"
  done
  if is_guest; then say "The stacks are deleted, and the EKS cluster $cluster stays."; else say "$cluster is destroyed."; fi
}

list_kept() {
  say "These are kept, and cost money until you delete them:"
  cat "$work/kept"
  manifest '.bucket.value // empty | "  the objects under s3://\(.)/'"$cluster"'/"'
  say "  any volumes, snapshots and load balancers that Kubernetes made"
  ! manifest -e '.bucket.value and .credentialsPath' >/dev/null ||
    say "To use the name $cluster with this bucket again, restore a snapshot or move $cluster/etcd/ away."
}

# --- Drift

# drift asks about all stacks before it waits for any, as each answer takes minutes.
drift() {
  local stack asked='' drifted='' unknown=''
  say "looking for drift of $cluster in account $account, $region"
  for stack in $chosen; do
    wait_for_own_stack "$stack"
    if is_deployed; then
      call cloudformation detect-stack-drift --stack-name "$stack" | jq -r .StackDriftDetectionId >"$work/stacks/$stack.detection"
      asked="$asked $stack"
    else
      say "$stack: is not deployed"
      drifted=yes
    fi
  done
  for stack in $asked; do
    await_detection "$stack"
    if jq -e '.StackDriftStatus == "DRIFTED"' "$work/detection" >/dev/null; then
      say "$stack: has drifted"
      list_drift "$stack"
      drifted=yes
    elif jq -e '.DetectionStatus == "DETECTION_COMPLETE"' "$work/detection" >/dev/null; then
      say "$stack: in sync"
    fi
    if jq -e '.DetectionStatus == "DETECTION_FAILED"' "$work/detection" >/dev/null; then
      warn "$stack was not checked in full: $(jq -r .DetectionStatusReason "$work/detection")"
      unknown="$unknown $stack"
    fi
  done
  [ -z "$drifted" ] || exit 3
  [ -z "$unknown" ] || die "no drift was found, but there may be some in:$unknown"
  say "no drift"
}

await_detection() {
  while :; do
    call cloudformation describe-stack-drift-detection-status --stack-drift-detection-id "$(cat "$work/stacks/$1.detection")" >"$work/detection"
    jq -e '.DetectionStatus == "DETECTION_IN_PROGRESS"' "$work/detection" >/dev/null || return 0
    sleep "$poll_seconds"
  done
}

list_drift() {
  call cloudformation describe-stack-resource-drifts --stack-name "$1" --stack-resource-drift-status-filters MODIFIED DELETED | jq -r '
    .StackResourceDrifts[] | "  \(.LogicalResourceId) (\(.ResourceType)) was \(.StackResourceDriftStatus | ascii_downcase)",
    (.PropertyDifferences[]? | "      \(.PropertyPath): \(.ExpectedValue) -> \(.ActualValue)")'
}

# --- Plan

plan() {
  local stack group release version
  say "planning $cluster in account $account, $region"
  prepare
  choose_images
  differs='' change_set=kac-plan-${work##*.} planning='' parked=''
  at_exit=drop_change_set
  for stack in $chosen; do
    recall "$stack"
    if is_deployed; then plan_update "$stack"; else plan_creation "$stack"; fi
  done
  for stack in $node_groups; do
    ! is_behind "$stack" || differs=yes
  done
  [ -n "$only" ] || plan_all_addons
  warn_of_removed
  for stack in $doomed; do
    say "$stack: would be deleted"
    list_resources - "$work/stacks/$stack.template"
    differs=yes
  done
  [ -z "$refused" ] || warn "a deployment would be refused without --acknowledge $refused"
  [ -z "$differs$refused" ] || { say "$cluster differs from this bundle. Nothing was changed" && exit 3; }
  say "no changes"
}

list_resources() {
  jq -r --arg sign "$1" '.Resources | to_entries[]
    | "  \($sign) \(.key) (\(.value.Type))\(if $sign == "-" and (.value.DeletionPolicy // "" | startswith("Retain")) then ", retained" else "" end)"' "$2"
}

# A change set for a new stack would only list the template's resources. It would also make an empty stack,
# which blocks deployments while it is there, and fail on imports from the other new stacks.
plan_creation() {
  if [ "$status" = DELETE_COMPLETE ]; then say "$1: would be created"; else say "$1: is in $status, and would be deleted and created again"; fi
  list_resources + "$(template_of "$1")"
  differs=yes
}

plan_update() {
  local stack=$1 reason
  make_change_set "$stack"
  reason=$(jq -r 'select(.Status != "CREATE_COMPLETE") | .StatusReason // .Status' "$work/changes")
  drop_change_set
  case $reason in
    '')
      say "$stack: would be updated"
      list_changes
      differs=yes
      ;;
    *"didn't contain changes"* | *'No updates are to be performed'*) say "$stack: no changes" ;;
    *)
      [[ -n $differs && $reason == *'No export named'* ]] || die "cannot plan $stack: $reason"
      say "$stack: would be updated, and has no change set until the stacks before it are deployed: $reason"
      ;;
  esac
  if lacks_protection "$stack"; then
    say "$stack: would get termination protection"
    differs=yes
  fi
}

list_changes() {
  jq -r '[.Changes[]?.ResourceChange] | if . == [] then "  only its outputs or settings change" else .[]
    | ([.Details[]?.Target | .Name // .Attribute] | unique | if . == [] then "" else ": " + join(", ") end) as $what
    | ({True: " is replaced", Conditional: " may be replaced"}[.Replacement // ""] // "") as $fate
    | "  \({Add: "+", Remove: "-"}[.Action] // if $fate == "" then "~" else "!" end) \(.LogicalResourceId) (\(.ResourceType))\($fate)\($what)" end' "$work/changes"
}

# make_change_set leaves AWS's answer in $work/changes.
make_change_set() {
  local stack=$1 template
  template=$(template_of "$stack")
  if ! is_large "$template"; then
    inline_template "$template"
  elif runs_this_template "$stack"; then
    echo '{"UsePreviousTemplate": true}'
  else
    parked=$cluster/templates/$change_set.json
    stored_template "$template" "$parked"
  fi >"$work/template"
  jq -n --arg name "$change_set" '{ChangeSetName: $name, ChangeSetType: "UPDATE"}' >>"$work/template"
  write_request "$stack"
  planning=$stack
  if call cloudformation create-change-set --cli-input-json "file://$work/request" >/dev/null 2>"$work/error"; then
    await_change_set || die "cannot read the change set of $stack"
  else
    planning=''
    jq -Rs '{StatusReason: ltrimstr("\n") | rtrimstr("\n")}' "$work/error" >"$work/changes"
  fi
}

await_change_set() {
  while call cloudformation describe-change-set --stack-name "$planning" --change-set-name "$change_set" >"$work/changes" || return; do
    among "$(jq -r .Status "$work/changes")" 'CREATE_PENDING CREATE_IN_PROGRESS' || return 0
    sleep 2
  done
}

# drop_change_set also runs after an interrupt, when the change set may still be in the making and cannot be deleted yet.
drop_change_set() {
  local version
  if [ -n "$planning" ]; then
    await_change_set || true
    call cloudformation delete-change-set --stack-name "$planning" --change-set-name "$change_set" >/dev/null ||
      warn "the change set $change_set of $planning is left behind"
  fi
  if [ -n "$parked" ] && [ -n "$bucket" ]; then
    # In a bucket with versions, a plain deletion would only hide the object.
    version=$(call s3api head-object --bucket "$bucket" --key "$parked" | jq -r '.VersionId // empty') || true
    call s3api delete-object --bucket "$bucket" --key "$parked" ${version:+--version-id "$version"} >/dev/null ||
      warn "s3://$bucket/$parked is left behind"
  fi
  planning='' parked=''
}

plan_all_addons() {
  among "$cluster-control-plane" "$chosen" || return 0
  recall "$cluster-control-plane"
  if ! is_deployed; then
    manifest '.addons[]? | "\(.file): would be applied"'
  else
    plan_addons
  fi
}

# --- Main

parse_arguments ${1+"$@"}
need jq
need aws
open_bundle
choose_stacks
# Public images are the same in every account.
[ "$action" = images ] || sign_in
case $action in
  deploy) deploy ;;
  plan) plan ;;
  drift) drift ;;
  images) print_images ;;
  credentials) upload_credentials ;;
  destroy) destroy ;;
esac
