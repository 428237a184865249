"""Spreads numpy work over threads. No thread outlives the call."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(4, os.cpu_count() or 1)  # more only wait for memory and for the interpreter's lock
# OpenBLAS gives a product of more multiplications to threads of its own, and on a busy machine each takes milliseconds.
SMALL_PRODUCT = 1 << 18


def results(task: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
    """In the order of `items`, each as soon as it is ready."""

    def run(item: Item) -> Result:
        with np.errstate(all="ignore"):  # splats can hold any bit pattern, and numpy keeps this per thread
            return task(item)

    if len(items) < 2:
        yield from map(run, items)
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(run, items)
    finally:
        pool.shutdown(cancel_futures=True)


def each(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(results(task, items))
