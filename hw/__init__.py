"""The robot's body, behind a few small protocols."""
