"""Simulated worlds, and what the emulators of real bases share."""
