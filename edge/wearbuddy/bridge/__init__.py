"""The link between a device and a GPU host. docs/host.md specifies the protocol."""
