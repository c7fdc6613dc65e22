#!/bin/sh
# sandbox.sh EMPTY-FOLDER DEB ARGS... runs install.sh ARGS in a copy-on-write view of this machine.
# Start it in new mount and process namespaces: all that it writes is then in memory, and ends with it.
set -eu
[ $$ = 1 ]
top=$1 deb=$2
shift 2
mount -t tmpfs tmpfs "$top"
mkdir "$top/upper" "$top/work" "$top/view"
mount -t overlay overlay -o "lowerdir=/,upperdir=$top/upper,workdir=$top/work" "$top/view"
mount -t proc proc "$top/view/proc"
mount --rbind /dev "$top/view/dev"
# An empty /run hides the machine's systemd from the package's scripts.
mount -t tmpfs tmpfs "$top/view/run"
mount -t tmpfs tmpfs "$top/view/tmp"
cp "$deb" "$top/view/tmp/package.deb"
cp "$(dirname "$0")/install.sh" "$top/view/tmp"
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin chroot "$top/view" sh /tmp/install.sh "$@"
