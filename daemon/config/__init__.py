"""The config: its file, its model, and changes made while running."""
