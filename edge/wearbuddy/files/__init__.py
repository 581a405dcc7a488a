"""Text files, read as people really save them."""
