#!/usr/bin/env bash
# Becomes the systemd of a Debian root. Run it as the first process of new namespaces, as board.py does.
#
#   boot.sh FOLDER DEBIAN_ROOT WHEELS
#
# FOLDER/own is laid over the root. What the board writes stays in memory, and goes with its namespaces.
set -euo pipefail
[[ $$ == 1 ]] || { echo "boot.sh would change this machine's own mounts." >&2 && exit 1; }

mkdir "$1/memory"
mount -t tmpfs tmpfs "$1/memory"
cd "$1/memory"
cp -a ../own upper
mkdir root work
mount -t overlay overlay -o "lowerdir=$2,upperdir=upper,workdir=work" root
cd root
mount --bind -o ro "$3" srv/wheels

# The kernel's settings are this machine's too, so the board may only read them.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup

mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev
mkdir dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

pivot_root . mnt
umount --lazy /mnt
mount --make-rshared /
exec setpriv --bounding-set -sys_time,-sys_module,-sys_rawio,-syslog,-audit_control,-audit_read \
    env -i container=edged-test /usr/lib/systemd/systemd
