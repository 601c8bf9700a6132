"""`otp demo`: the real daemon, an embedded broker and a scripted teacher."""
