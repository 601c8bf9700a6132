"""SODA as published."""
