"""The service: config, state, the control loop, its activities and its interfaces."""
