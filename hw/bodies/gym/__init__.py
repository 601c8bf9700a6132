"""Gymnasium environments as bodies."""
