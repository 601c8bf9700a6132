"""The ways in and out: MQTT, the page, the command line, buttons, signals and systemd."""
