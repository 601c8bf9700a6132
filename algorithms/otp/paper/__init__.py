"""The published version of OTP, for `profile = "paper"`."""
