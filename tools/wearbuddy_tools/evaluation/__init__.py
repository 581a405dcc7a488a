"""Accuracy. Labels are read here, and never reach the runtime except as feedback."""
