"""Running a job on the device, on a host, or on a host with a fall-back. docs/host.md specifies the protocol."""
