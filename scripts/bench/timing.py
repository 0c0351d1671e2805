# SPDX-License-Identifier: BSD-2-Clause
"""Times commands and functions against each other, in turns, by the CPU time that they use."""

import resource
from collections.abc import Callable


def cpu_time() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def best_times(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = cpu_time()
            job()
            best[index] = min(best[index], cpu_time() - start)
    return best
