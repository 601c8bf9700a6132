"""Cues that are held still before the camera."""
