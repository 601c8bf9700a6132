"""Cameras, pictures and video."""
