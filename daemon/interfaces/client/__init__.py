"""Reaching a running robot: over MQTT, or through its local socket."""
