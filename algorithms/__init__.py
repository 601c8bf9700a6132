"""Learning as pure computation: no device, socket, file, clock or thread."""
