"""A handler for each kind of request: one file each, with the shape of `Handler`."""
