"""The command line, the demo, and the tools that measure."""
