"""Frames from files and cameras: upright, unmirrored and sampled."""
