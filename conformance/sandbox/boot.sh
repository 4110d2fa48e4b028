# shellcheck shell=bash
# The first process of a sandbox, in new mount, PID, network and UTS namespaces.
# $1 is an empty folder. Nothing is written before the root is an overlay.
set -euo pipefail
umask 022
mount --make-rprivate /
mount -t tmpfs -o mode=755 sandbox "$1"
cd "$1"
mkdir upper work root
mount -t overlay -o "lowerdir=/,upperdir=upper,workdir=work" sandbox root
mount --rbind /dev root/dev
cd root
mkdir .old
pivot_root . .old
cd /
mount -t proc proc /proc
umount -l /.old
rmdir /.old

mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts /dev/pts
for dir in /home /run /srv /opt; do mount -t tmpfs -o mode=755 sandbox $dir; done
mount -t tmpfs -o mode=700 sandbox /root
mount -t tmpfs -o mode=1777 sandbox /tmp
mount -t tmpfs -o mode=1777 sandbox /dev/shm
# The kernel's settings are the machine's: none can be changed from here.
mount --bind -o ro /proc/sys /proc/sys
if [ -d /proc/sys/kernel/yama ]; then
	mount -t tmpfs -o mode=755 sandbox /proc/sys/kernel/yama
	echo 1 >/proc/sys/kernel/yama/ptrace_scope
fi

# Whatever this machine is like, the sandbox is a fresh one without people.
sed -i -E '/^root:|(nologin|false)$/!d; /^bothy-host:|:\/home\//d' /etc/passwd
sed -i -E '/^bothy-host:/d; s/:[^:]*$/:/' /etc/group
rm -rf /etc/shadow /etc/gshadow /etc/subuid /etc/subgid /etc/sudoers.d/* /etc/profile.d/* /etc/hosts /etc/resolv.conf \
	/etc/bothy-host /var/lib/bothy-host /etc/systemd/system/bothy-host* /usr/local/bin/claude /etc/claude-code
pwconv
chown 0:0 /usr/local /usr/local/bin
chmod 755 /usr/local /usr/local/bin
echo '127.0.0.1 localhost sandbox' >/etc/hosts
hostname sandbox
ip link set lo up

echo ready
read -r || true # bash reaps orphans meanwhile; when it exits, the kernel kills the rest
