"""SODA: states from babbling, options between them, and tasks over the options."""
