"""Stopwatches for calls and for commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

LIGHTKEEPER = Path(sys.executable).with_name("lightkeeper")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # of the process and its children together
    cpu_seconds: float

    @property
    def peak(self) -> str:
        return f"peak {self.peak_mb:,.0f} MB"


def p95(values: Sequence[float]) -> float:
    return float(np.percentile(values, 95))


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def milliseconds_of(calls: Iterable[Callable[[], object]]) -> list[float]:
    """The time of each call but the first, which warms up."""
    return [1000 * seconds_of(call) for call in calls][1:]


def run_lightkeeper(store_url: str, *arguments: object) -> Run:
    return run_program([LIGHTKEEPER, *arguments], LIGHTKEEPER_DB=store_url)


def run_program(command: Sequence[object], **environment: str) -> Run:
    """The whole program, with its start. Its memory is sampled every 50 ms."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak, used = time.perf_counter(), 0, _cpu_of_children()
        process = subprocess.Popen(
            list(map(str, command)), env=os.environ | environment, stdout=output, stderr=output
        )
        while process.returncode is None:
            peak = max(peak, resident_bytes(process.pid))
            try:
                process.wait(0.05)
            except subprocess.TimeoutExpired:
                continue
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command[:2]} failed:\n{output.read()[-2000:]}")
    return Run(seconds, peak / 1e6, _cpu_of_children() - used)


def _cpu_of_children() -> float:
    """Of those that have ended."""
    times = os.times()
    return times.children_user + times.children_system


def resident_bytes(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0
