"""Races duosort against NumPy, and verifies each of its results.

The two take turns, and a ratio is the median over the rounds of NumPy's time over duosort's.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import duosort

Array = NDArray[Any]
Random = np.random.Generator


def uniform(dtype: str, random: Random, count: int) -> Array:
    if dtype[0] == "f":
        return random.random(count).astype(dtype)
    return np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype).copy()


def file_words(path: Path, dtype: str, _: Random, count: int) -> Array:
    return np.fromfile(path, dtype, min(count, path.stat().st_size // np.dtype(dtype).itemsize))


def edges(random: Random, count: int) -> Array:
    """Of an R-MAT graph with 2^22 vertices and Graph 500's odds, the source above the target."""
    keys = np.zeros(count, np.uint64)
    quadrants = np.repeat(np.array([0, 1, 1 << 32, 1 << 32 | 1], np.uint64), [57, 19, 19, 5])
    for _ in range(22):
        keys += keys
        keys += quadrants[random.integers(0, 100, count, np.uint8)]
    return keys


def times(random: Random, count: int) -> Array:
    """Nanoseconds, each at most a few dozen places late."""
    return 1_800_000_000 * 10**9 + 1000 * np.arange(count) - random.integers(0, 32_000, count)


def cells(random: Random, count: int) -> Array:
    return random.integers(0, count // 30 + 1, count, np.uint32)


def time_step(random: Random, count: int) -> Array:
    """Sorted cells, of which 5% have moved to a neighbour in a periodic cube."""
    cell_count = count // 30 + 1
    steps = round(cell_count ** (1 / 3)) ** np.arange(3)
    moves = random.choice([*steps, *-steps], count) * (random.random(count) < 0.05)
    keys: Array = (np.sort(cells(random, count)) + moves) % cell_count
    return keys.astype(np.uint32)


def kinds_of_keys(file: Path | None) -> dict[str, Callable[[Random, int], Array]]:
    files = {f"file {t}": partial(file_words, file, t) for t in ("uint32", "uint64") if file}
    return {
        **{f"uniform {t}": partial(uniform, t) for t in ("uint32", "uint64", "float32", "float64")},
        **files,
        "edges": edges,
        "amounts": lambda random, count: (25 * random.lognormal(0, 1.1, count)).round(2),
        "activations": lambda random, count: random.standard_normal(count, np.float32).clip(0),
        "long tail": lambda random, count: random.lognormal(0, 2, count),
        "times": times,
        "cells": cells,
        "time step": time_step,
        "short": partial(uniform, "uint16"),
        "normal float32": lambda random, count: random.standard_normal(count, np.float32),
    }


class Race(NamedTuple):
    name: str
    make_arguments: Callable[[], tuple[Any, ...]]
    ours: Callable[..., Any]
    theirs: Callable[..., Any]
    repeats: int = 1


def numpy_topk(array: Array, k: int) -> tuple[Array, Array]:
    indices = np.argpartition(array, k)[..., :k]
    indices = np.take_along_axis(indices, np.take_along_axis(array, indices, -1).argsort(), -1)
    return np.take_along_axis(array, indices, -1), indices


def races(count: int, file: Path | None) -> Iterator[Race]:
    def keys(kind: str, length: int = count, seed: int = 0) -> Array:
        return kinds[kind](np.random.default_rng(seed), length)

    def alone(kind: str) -> tuple[Array]:
        return (keys(kind),)

    def rows(kind: str, length: int) -> tuple[Array]:
        return (keys(kind, count - count % length).reshape(-1, length),)

    def two_keys(kind: str, length: int = count) -> tuple[list[Array]]:
        return ([keys(kind, length, seed) for seed in (0, 1)],)

    def ten_keys(*more: object) -> tuple[object, ...]:
        return keys("uniform float64", 10), *more

    kinds = kinds_of_keys(file)
    stable_argsort = partial(np.argsort, kind="stable")
    for kind in kinds:
        yield Race(f"sort {kind}", partial(alone, kind), duosort.sort, np.sort)
        yield Race(f"argsort {kind}", partial(alone, kind), duosort.argsort, stable_argsort)
    for kind in "uniform uint32", "uniform float64":
        yield Race(f"lexsort {kind}", partial(two_keys, kind), duosort.lexsort, np.lexsort)
    for kind in "uniform float32", "uniform float64":
        for length in 3, 10, 32, 100, 1000, 100_000:
            matrix = partial(rows, kind, min(length, count))
            yield Race(f"rows sort {kind} {length}", matrix, duosort.sort, np.sort)
            yield Race(f"rows argsort {kind} {length}", matrix, duosort.argsort, stable_argsort)
    short = partial(Race, repeats=2000)
    yield short("ten sort", ten_keys, duosort.sort, np.sort)
    yield short("ten argsort", ten_keys, duosort.argsort, stable_argsort)
    yield short("ten unique", ten_keys, duosort.unique, np.unique)
    yield short("ten topk", partial(ten_keys, 3), duosort.topk, numpy_topk)
    yield short(
        "ten lexsort", partial(two_keys, "uniform float64", 10), duosort.lexsort, np.lexsort
    )


def timed(
    function: Callable[..., Any], arguments: tuple[Any, ...], repeats: int
) -> tuple[float, Any]:
    start = time.perf_counter()
    for _ in range(repeats):
        result = function(*arguments)
    return (time.perf_counter() - start) / repeats, result


def run(race: Race, rounds: int) -> None:
    arguments = race.make_arguments()
    race.ours(*arguments)  # a plan's first call also maps its scratch
    laps = []
    for _ in range(rounds):
        theirs, expected = timed(race.theirs, arguments, race.repeats)
        ours, result = timed(race.ours, arguments, race.repeats)
        if not np.array_equal(result, expected):
            sys.exit(f"{race.name}: the results differ")
        laps.append((theirs, ours, theirs / ours))
    theirs, ours, ratio = map(statistics.median, zip(*laps))
    unit, scale = ("ms", 1e3) if race.repeats == 1 else ("us", 1e6)
    print(
        f"{race.name:36}{theirs * scale:9.1f} {unit}{ours * scale:9.1f} {unit}{ratio:8.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the races' names")
    parser.add_argument("--count", type=int, default=10**7)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--file", type=Path, help="a large binary, to be read as keys")
    options = parser.parse_args()
    duosort.configure(backend="cpu", threads=options.threads)
    print(f"{'':36}{'NumPy ' + np.__version__:>12}{'duosort':>12}{'ratio':>8}")
    for race in races(options.count, options.file):
        if race.name.startswith(tuple(options.prefixes)):
            run(race, options.rounds)


if __name__ == "__main__":
    main()
