#!/bin/sh
# Usage: k8s/new-secrets.sh DIR
#
# Fills DIR with the files of the Secret that the manifests mount. It changes no
# file that is there already. Put your model's key in llm-api-key, what
# agents may type in secrets.json, and any named API tokens in api-tokens.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 DIR" >&2 && exit 2; }
umask 077
mkdir -p "$1"
cd "$1"

for name in nats-dispatcher nats-mapper nats-agent-worker nats-submitter nats-approver nats-operator nats-route redis-password profile-key api-token; do
	[ -e $name ] || od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >$name
done
[ -e llm-api-key ] || : >llm-api-key
[ -e api-tokens ] || : >api-tokens
[ -e secrets.json ] || echo '{}' >secrets.json
