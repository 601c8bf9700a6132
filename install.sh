#!/bin/bash
# Installs or upgrades otp as a service. Safe to run again: config and learning are kept.
set -euo pipefail
umask 022

SOURCE=$(dirname "$(realpath "$0")")
HOME_DIR=/opt/otp CONFIG=/etc/otp/otp.toml UNIT=/etc/systemd/system/otp.service
BROKER_CONF=/etc/mosquitto/conf.d/otp.conf
PACKAGES=(python3-venv python3-dev gcc pkg-config libsystemd-dev mosquitto mosquitto-clients alsa-utils procps)

fail() {
    echo "install.sh: $1" >&2
    exit "${2:-1}"
}

install_packages() {
    if [ "$(dpkg-query -Wf '${db:Status-Status}\n' "${PACKAGES[@]}" 2>&1 | sort -u)" != installed ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${PACKAGES[@]}"
    fi
}

# Each version has an environment of its own, so the running one is untouched until the new one is whole.
build_release() {
    local python=/usr/bin/python3 sharing=() pins=()
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "otp needs Python 3.11 or later"
    if "$python" -c 'import picamera2' 2>/dev/null; then # Debian builds it against Debian's NumPy
        sharing=(--system-site-packages)
        pins=("numpy==$("$python" -c 'import numpy; print(numpy.__version__)')")
    fi
    "$python" -m venv "${sharing[@]}" "$RELEASE"
    "$RELEASE/bin/pip" install --quiet "${SOURCE}[robot]" "${pins[@]}"
    mkdir -p "$RELEASE/units"
    cp "$SOURCE"/units/* "$RELEASE/units"
}

secret() {
    [ -s "$1" ] || (umask 077 && head -c 18 /dev/urandom | base64 | tr '+/' 'xy' >"$1")
    chown root:otp "$1"
    chmod 640 "$1"
}

open_to_lan() {
    secret /etc/otp/mqtt-password
    secret /etc/otp/web-token
    (umask 077 && echo "otp:$(cat /etc/otp/mqtt-password)" >/etc/mosquitto/otp.passwd)
    mosquitto_passwd -U /etc/mosquitto/otp.passwd
    chown mosquitto: /etc/mosquitto/otp.passwd
    "$RELEASE/bin/python" - "$CONFIG" <<'PYTHON'
import sys
from pathlib import Path

import tomlkit

from daemon.files import write_whole

path = Path(sys.argv[1])
config = tomlkit.parse(path.read_text("utf-8-sig"))
mqtt = config.setdefault("mqtt", {})
if mqtt.get("host", "127.0.0.1") in ("127.0.0.1", "localhost"):
    config["mqtt"].update(user="otp", password_file="mqtt-password")
config.setdefault("web", {})
config["web"].update(host="0.0.0.0", token_file="web-token")
write_whole(path, tomlkit.dumps(config).encode())
PYTHON
    install -m 644 "$SOURCE/units/mosquitto-lan.conf" "$BROKER_CONF"
    systemctl restart mosquitto
}

owner_has_a_listener() {
    grep -rqsE '^\s*(listener|port)\s' /etc/mosquitto/mosquitto.conf /etc/mosquitto/conf.d --include='*.conf' --exclude=otp.conf
}

set_up_broker() {
    if $LAN; then
        open_to_lan
    elif [ ! -e "$BROKER_CONF" ] && ! owner_has_a_listener; then
        install -m 644 "$SOURCE/units/mosquitto-local.conf" "$BROKER_CONF"
        systemctl restart mosquitto
    fi
    systemctl enable --quiet --now mosquitto
}

switch_to() {
    ln -sfn "$1" "$HOME_DIR/next"
    mv -T "$HOME_DIR/next" "$HOME_DIR/current"
    install -m 644 "$1/units/otp.service" "$UNIT"
    install -m 755 "$1/units/otp.sh" /usr/local/bin/otp
    systemctl daemon-reload
    systemctl enable --quiet otp
    systemctl restart otp && sleep 3 && systemctl is-active --quiet otp
}

install_otp() {
    local previous
    previous=$(readlink "$HOME_DIR/current" || true)
    install_packages
    if $LAN && owner_has_a_listener; then
        fail "Mosquitto already has a listener of your own: open it yourself, or remove it and use --lan"
    fi
    mkdir -p "$HOME_DIR" /etc/otp
    RELEASE=$(mktemp -d "$HOME_DIR/release-XXXXXX")
    chmod 755 "$RELEASE"
    trap '[ "$(readlink "$HOME_DIR/current")" = "$RELEASE" ] || rm -rf "$RELEASE"' EXIT
    build_release
    install -Dm 644 "$SOURCE/units/otp.sysusers" /etc/sysusers.d/otp.conf
    systemd-sysusers /etc/sysusers.d/otp.conf
    [ -z "${SUDO_USER:-}" ] || usermod -aG otp "$SUDO_USER"
    install -Dm 644 "$SOURCE/units/60-otp.rules" /etc/udev/rules.d/60-otp.rules
    { udevadm control --reload && udevadm trigger -s gpio -s dma_heap; } 2>/dev/null || true # a container has no udev
    [ -e "$CONFIG" ] || install -m 644 "$SOURCE/otp.toml" "$CONFIG"
    "$RELEASE/bin/otp" check --config "$CONFIG"
    "$RELEASE/bin/otp" models fetch "$HOME_DIR/models" ||
        echo "install.sh: going on without the vision models; get them later with: sudo otp models fetch" >&2
    set_up_broker
    if ! switch_to "$RELEASE"; then
        journalctl -u otp -n 20 --no-pager >&2
        [ -z "$previous" ] || switch_to "$previous"
        fail "the new version did not start${previous:+; the old one is running again}"
    fi
    find "$HOME_DIR" -maxdepth 1 -name 'release-*' ! -path "$RELEASE" -exec rm -rf {} +
    echo "otp is running. Its config is $CONFIG; try: otp doctor"
    if $LAN; then
        echo "Page:   http://$(hostname).local:8737/ with the token $(cat /etc/otp/web-token)"
        echo "Broker: port 1883, user otp, password $(cat /etc/otp/mqtt-password)"
    fi
}

uninstall_otp() {
    systemctl disable --quiet --now otp 2>/dev/null || true
    rm -rf "$HOME_DIR" "$UNIT" /usr/local/bin/otp /etc/udev/rules.d/60-otp.rules /etc/sysusers.d/otp.conf
    if [ -e "$BROKER_CONF" ]; then
        rm -f "$BROKER_CONF" /etc/mosquitto/otp.passwd
        systemctl try-restart mosquitto
    fi
    systemctl daemon-reload
    echo "otp is removed. Its config (/etc/otp), its learning (/var/lib/otp) and its user are kept."
}

LAN=false
case "$*" in
"" | --uninstall) ;;
--lan) LAN=true ;;
*) fail "usage: sudo ./install.sh [--lan | --uninstall]" 2 ;;
esac
[ "$(id -u)" = 0 ] || fail "run it with sudo"
[ -d /run/systemd/system ] || fail "this machine was not booted with systemd; 'make demo' needs none"
cd /
if [ "$*" = --uninstall ]; then uninstall_otp; else install_otp; fi
