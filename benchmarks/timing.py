"""Times two pieces of work side by side, on one core."""

import statistics
import time
from collections.abc import Callable, Mapping

from threadpoolctl import threadpool_limits


def median_seconds(work: Mapping[str, Callable[[], object]], repeats: int = 7) -> dict[str, float]:
    """Each one's median CPU time. They take turns, so that drift in the machine hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for call in work.values():
        call()  # imports and first-use costs; it also loads each library that the limit must reach
    with threadpool_limits(1):
        for _ in range(repeats):
            for name, call in work.items():
                start = time.process_time()
                call()
                times[name].append(time.process_time() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def report(job: str, ours: float, peer_name: str, peer: float) -> None:
    """Print one Markdown row: the job, our time, the peer, its time and the speed-up."""
    print(f"| {job} | {_time(ours)} | {peer_name} | {_time(peer)} | {peer / ours:.2f}× |")


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
