"""llama.cpp through its low-level API."""
