"""The HTTP API, and the client with which the commands use it."""
