"""Turns published checkpoints into bundles, without PyTorch."""
