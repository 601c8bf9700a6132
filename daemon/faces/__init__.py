"""The ways in and out: MQTT, Home Assistant, the page, buttons and systemd."""
