# Leads a browser's process group. Standard input is a pipe from the worker,
# which the kernel closes however the worker dies. $1 is the browser's profile.
trap '' HUP TERM
read -r _
kill -TERM 0
sleep 1
rm -rf -- "$1"
kill -KILL 0
