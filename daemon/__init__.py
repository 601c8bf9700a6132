"""The service: config, state, control loop, commands and their faces."""
