"""Simulated bodies and their worlds."""
