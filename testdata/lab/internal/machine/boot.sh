#!/bin/sh
# The first process of a machine, in its new namespaces: what firmware and an initramfs would do.
# $1 is the machine's folder. The environment holds LAYERS, ADDRESS, ROUTER, HOST, CGROUPS and IGNITION,
# and for a machine with IPv6 also IPV6_ADDRESS and IPV6_ROUTER.
cd "$1" || exit
root=$PWD/root
mkdir -p root boot disk/upper disk/work disk/containerd disk/kubelet
mount -t overlay overlay -o "lowerdir=$LAYERS,upperdir=disk/upper,workdir=disk/work" root
for name in containerd kubelet; do # an overlay cannot hold overlays
	mkdir -p "root/var/lib/$name"
	mount --bind "disk/$name" "root/var/lib/$name"
done

# Only net.* belongs to the machine, so the other kernel settings are read-only.
mount -t proc proc root/proc
mount --bind root/proc/sys root/proc/sys
mount --bind root/proc/sys/net root/proc/sys/net
mount -o remount,bind,ro root/proc/sys
pretend() {
	echo "$2" >"boot/${1##*/}"
	mount --bind "boot/${1##*/}" "root/proc/$1"
}
pretend sys/vm/overcommit_memory 1 # kubelet insists on these four
pretend sys/vm/panic_on_oom 0
pretend sys/kernel/panic 10
pretend sys/kernel/panic_on_oops 1
pretend sys/kernel/random/boot_id "$(cat /proc/sys/kernel/random/uuid)"
pretend cmdline ''
[ ! -e /proc/swaps ] || pretend swaps "$(head -n 1 /proc/swaps)"

mount -t sysfs -o ro sysfs root/sys
mount -t tmpfs -o mode=755 tmpfs root/sys/fs/cgroup
for hierarchy in $CGROUPS; do
	at=root${hierarchy%%:*} controllers=${hierarchy#*:}
	mkdir -p "$at"
	case $controllers in
	'') mount -t cgroup2 cgroup2 "$at" ;;
	name=*) mount -t cgroup -o "none,$controllers" cgroup "$at" ;;
	*) mount -t cgroup -o "$controllers" cgroup "$at" ;;
	esac
done

mount -t tmpfs -o mode=755 tmpfs root/run
mount --bind dev root/dev
device() { [ -e "dev/$1" ] || mknod -m 666 "dev/$1" c "$2" "$3"; }
device null 1 3
device zero 1 5
device full 1 7
device random 1 8
device urandom 1 9
device tty 5 0
device kmsg 1 3 # as null: the host's log and console are not the machine's
device console 1 3
mkdir -p dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts root/dev/pts
ln -sf pts/ptmx dev/ptmx

chroot root ip -batch - <<END
link set lo up
link set eth0 up
address add $ADDRESS/32 dev eth0
route add default via $ROUTER dev eth0 onlink
route add prohibit 169.254.0.0/16
END
if [ -n "$IPV6_ADDRESS" ]; then
	chroot root ip address add "$IPV6_ADDRESS/128" dev eth0 nodad
	chroot root ip -6 route add default via "$IPV6_ROUTER" dev eth0
fi
chroot root hostname "$HOST"

if [ -e config.ign ]; then
	mkdir root/run/sysroot
	mount --bind root root/run/sysroot
	mount -o bind,ro root/usr root/run/sysroot/usr
	mv config.ign root/run/config.ign
	cp "$IGNITION" root/run/ignition-program
	for stage in fetch-offline files; do
		IGNITION_CONFIG_FILE=/run/config.ign chroot root /run/ignition-program -platform file -stage $stage -root /run/sysroot -log-to-stdout
	done
	umount -R root/run/sysroot
fi
if [ -e root/etc/cloud/cloud-init.disabled ]; then
	mount -o bind,ro root/usr root/usr # as on the systems that use Ignition
fi

cd "$root" || exit
mkdir .host
pivot_root . .host
hash -r
umount --lazy /.host
rmdir /.host
mount --make-rshared /
# In a container, its arguments are systemd's kernel command line. These let it run on version 1 of cgroups.
case $CGROUPS in
*\ *) set -- SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1 systemd.unified_cgroup_hierarchy=0 ;;
*) set -- ;;
esac
exec env -i container=lab /lib/systemd/systemd "$@"
