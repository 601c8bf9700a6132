"""Buttons, keys, break beams, lights and sound."""
