"""The owners as supervised processes. The parent is the hub: every call between workers goes through it."""
