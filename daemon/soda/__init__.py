"""SODA on a body: tasks, practice and execution."""
