"""The `Runtime`, which owns the store and its rules, and the way to run it in one process."""
