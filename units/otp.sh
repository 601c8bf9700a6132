#!/bin/bash
export OTP_MODELS="${OTP_MODELS:-/opt/otp/models}"
# In the checkout, the untouched sample config must not hide the service's, unless a daemon runs on it.
if [ -z "${OTP_CONFIG:-}" ] && cmp -s otp.toml /opt/otp/current/units/otp.toml && [ ! -S state/control.sock ]; then
    export OTP_CONFIG=/etc/otp/otp.toml
fi
command=(/opt/otp/current/bin/otp "$@")
# A user who has just joined the otp group is not in it until the next login.
if [ -d /var/lib/otp ] && [ ! -r /var/lib/otp ] && [[ " $(id -nG "$(id -un)") " == *" otp "* ]]; then
    words=("${command[@]//\'/\'\\\'\'}")
    exec sg otp -c "exec $(printf "'%s' " "${words[@]}")"
fi
exec "${command[@]}"
