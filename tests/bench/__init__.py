"""Benchmarks. Each module has run(place), which yields Results. See docs/benchmarks.md."""
import statistics
import time
from dataclasses import dataclass


@dataclass
class Result:
    """Our figure beside a peer's from the same run. target is the highest ratio allowed."""
    what: str
    ours: float
    peer_name: str
    peer: float
    unit: str
    target: float = None


def interleave(rounds, **contenders):
    """Calls each contender in turn, round after round, and returns the median of each."""
    figures = {name: [] for name in contenders}
    order = list(contenders)
    for _ in range(rounds + 1):
        for name in order:
            figures[name].append(contenders[name]())
        order = order[1:] + order[:1]
    return {name: statistics.median(values[1:]) for name, values in figures.items()}


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
