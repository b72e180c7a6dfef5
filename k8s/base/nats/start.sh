# Starts NATS with the passwords in the mounted files. It takes them from its
# environment, and parses each value, so they are quoted for it.
set -eu

for user in dispatcher mapper agent-worker submitter approver operator route; do
	password=$(cat "/run/secrets/trawl/nats-$user")
	export "$(echo "$user" | tr a-z- A-Z_)_PASSWORD=\"${password:?nats-$user is empty}\""
done

route() { echo "\"nats://route:$(cat /run/secrets/trawl/nats-route)@$1\""; }
export ROUTES="[$(route nats-0.nats-peers:6222), $(route nats-1.nats-peers:6222), $(route nats-2.nats-peers:6222)]"

exec nats-server --config /etc/nats/nats.conf
