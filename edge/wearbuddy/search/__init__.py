"""Finding frames and notes in memory."""
