"""What is remembered, on disk: frames, notes, the history and the bank."""
