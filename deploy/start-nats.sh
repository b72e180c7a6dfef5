# Starts NATS for docker-compose.yml, with its store in the directory $1 and the other arguments.
#
# It lowers STORE_LIMIT to what the disk holds. Clients see only that limit, so with a higher
# one the disk would fill up while the alerts and the dispatcher still saw room.
set -eu

store=$1
shift
free=$(df -Pk "$store" | awk 'NR == 2 { print $4 }')
used=$(du -sk "$store" | awk '{ print $1 }')
fits=$(((free + used) / 4 * 3))

wanted=$(echo "$STORE_LIMIT" | awk '
	toupper($0) !~ /^[0-9.]+ *([KMGT]I?B?|B)?$/ { exit 1 }
	{ unit = toupper($0); sub(/^[0-9.]+ */, "", unit); power = unit ~ /^B?$/ ? 0 : index("KMGT", substr(unit, 1, 1)) }
	{ printf "%.0f", $0 * 1024 ^ power / 1024 }
') || {
	echo "STORE_LIMIT must be a size like 20GB, not $STORE_LIMIT." >&2
	exit 1
}
if [ "$wanted" -gt "$fits" ]; then
	echo "The store may take $((fits / 1024)) MB, three quarters of what its disk has for it, and not the $STORE_LIMIT of STORE_LIMIT." >&2
	wanted=$fits
fi
export STORE_LIMIT="${wanted}KB"

exec nats-server --jetstream --store_dir "$store" "$@"
