#!/bin/sh
export OTP_MODELS="${OTP_MODELS:-/opt/otp/models}"
exec /opt/otp/current/bin/otp "$@"
