"""Pioneer robots (P2OS, AROS, ARCOS): wire format, driver and emulator."""
