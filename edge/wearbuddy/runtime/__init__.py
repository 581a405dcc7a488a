"""The owners, and the ways of putting them together."""
