"""The Python API: `Buddy` in this process, and `connect` to a running service."""
