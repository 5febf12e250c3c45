"""Timing whole processes."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

POSESEARCH = [sys.executable, "-m", "posesearch"]


def seconds(command: list, repeats: int = 1) -> float:
    """Run a command, and return its median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return round(sorted(times)[repeats // 2], 3)


def seconds_and_memory(command: list) -> tuple[float, int]:
    """Run a command; return its wall time, and the most megabytes that any one of its processes held."""
    start, most = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            most = max(most, *(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return round(time.perf_counter() - start, 1), most // 10**6
