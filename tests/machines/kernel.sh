#!/bin/bash
# Boots Debian's kernel under QEMU, with no network, and runs in_kernel.py. Run as root: make test-kernel
# It needs qemu-system-x86, linux-image-amd64, busybox-static and cpio.
# GPIO_SIM may name a folder with gpio-sim.ko built for that kernel, which Debian leaves out.
set -euo pipefail
SOURCE=$(realpath "$(dirname "$0")/../..")
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
KERNEL=$(find /boot -name 'vmlinuz-*' | sort | tail -n 1)
PYTHON=$(realpath "$SOURCE/.venv/bin/python")
MODULES=$(modprobe -S "${KERNEL#*vmlinuz-}" -a --show-depends virtio_pci 9pnet_virtio 9p | awk '/^insmod/ && !seen[$2]++ {print $2}')

mkdir -p "$WORK"/root/{bin,host}
cp "$(command -v busybox)" "$WORK/root/bin"
for module in $MODULES; do cp "$module" "$WORK/root"; done
cat >"$WORK/root/init" <<INIT
#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in $(echo "$MODULES" | xargs -n 1 basename | xargs); do insmod /\$module; done
mount -t 9p -o trans=virtio,ro,msize=512000,cache=loose host /host
mount -t devtmpfs dev /host/dev; mount -t proc proc /host/proc; mount -t sysfs sys /host/sys
chroot /host /bin/sh -c 'export PATH=/usr/sbin:/usr/bin; modprobe -a uinput evdev configfs
    mount -t configfs none /sys/kernel/config; insmod ${GPIO_SIM:-.}/gpio-sim.ko
    cd $SOURCE && PYTHONPATH=$(echo "$SOURCE"/.venv/lib/*/site-packages) $PYTHON -m tests.machines.in_kernel'
poweroff -f
INIT
chmod +x "$WORK/root/init"
(cd "$WORK/root" && find . | cpio --quiet -o -H newc) >"$WORK/initrd"
timeout 600 qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nic none -nographic -no-reboot -kernel "$KERNEL" \
    -initrd "$WORK/initrd" -append 'console=ttyS0 quiet panic=1' \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null | tee "$WORK/log"
grep -q '^passed' "$WORK/log"
