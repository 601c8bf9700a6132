"""The robot on the broker, and in Home Assistant."""
