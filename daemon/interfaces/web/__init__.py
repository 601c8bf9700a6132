"""HTTP: the teaching page, and the local socket that the command line uses."""
