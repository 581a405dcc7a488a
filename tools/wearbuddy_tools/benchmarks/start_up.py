"""`wearbuddy --help` against importing the libraries that draw it."""

import statistics
import subprocess
import sys
import time

from wearbuddy_tools.benchmarks.result import Result


def bench_help() -> Result:
    def run(*arguments: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        return 1000 * (time.perf_counter() - start)

    rounds = [(run("-m", "wearbuddy_tools", "--help"), run("-c", "import typer, rich")) for _ in range(9)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    return Result("help", ours, bare, "ms", "importing typer and rich", {"times_bare": round(ours / bare, 2)})
