"""Runs an operation once for each of its writes, syncs and renames, with that one going wrong."""
