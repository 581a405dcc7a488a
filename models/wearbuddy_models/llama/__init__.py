"""llama.cpp through its low-level API."""

import os

# A thread that spins while it waits for another uses up its share of a busy core. OpenMP reads this as llama.cpp loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
