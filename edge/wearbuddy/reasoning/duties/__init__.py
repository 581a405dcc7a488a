"""The kinds of work for idle time: one file each, with the shape of `Duty`."""
