"""The iRobot Create 2: wire format, driver and emulator."""
