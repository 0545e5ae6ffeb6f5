#!/bin/sh
# Run in new network, mount and UTS namespaces, which become the host `near`. It adds the host
# `far`, whose monotonic clock is an hour ahead, and runs the arguments with $LOGIN as their ssh.
set -e
mount -t tmpfs none /run
printf '127.0.0.1 localhost\n10.77.0.1 near\n10.77.0.2 far\n' > /run/hosts
mount --bind /run/hosts /etc/hosts
mount -t sysfs none /sys
hostname near
ip netns add far
ip link add wire type veth peer name wire netns far
ip address add 10.77.0.1/24 dev wire
ip -n far address add 10.77.0.2/24 dev wire
for link in lo wire; do
  ip link set $link up
  ip -n far link set $link up
done
# The kernel takes up to a second to report the carrier, without which UCX ignores a link.
until ip link show wire | grep -q 'state UP' && ip -n far link show wire | grep -q 'state UP'; do
  sleep 0.05
done

cat > "$LOGIN" <<'SCRIPT'
#!/bin/sh
while [ "$1" != far ]; do shift; done
shift
exec ip netns exec far unshare --uts --time --monotonic 3600 --fork \
  sh -c "hostname far; export LD_PRELOAD=$FAR_PRELOAD; $*"
SCRIPT
chmod +x "$LOGIN"
exec "$@"
