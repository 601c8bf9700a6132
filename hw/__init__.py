"""Sensors, controls and bodies. Nothing here knows about learning."""
