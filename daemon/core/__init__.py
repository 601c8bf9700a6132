"""The control loop, and the state machine that it alone drives."""
