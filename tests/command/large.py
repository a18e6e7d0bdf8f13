"""large.py DUOSORT FOLDER: sorts 800 MB in place with --memory 200M, under `ulimit -v 600000`."""

import subprocess
import sys
from pathlib import Path

import numpy as np

COUNT = 100_000_000
SPREAD = np.uint64(2**64 // COUNT)


def main(duosort, folder):
    path = Path(folder) / "large.npy"
    # The factor shares no divisor with the count, so these are the first multiples of SPREAD.
    np.save(path, np.arange(COUNT, dtype="u8") * np.uint64(61_803_399) % np.uint64(COUNT) * SPREAD)
    script = 'ulimit -v 600000 && exec "$0" sort --verbose --memory 200M "$1" "$1"'
    subprocess.run(["sh", "-c", script, duosort, path], check=True)
    assert np.array_equal(np.load(path), np.arange(COUNT, dtype="u8") * SPREAD)
    assert list(Path(folder).iterdir()) == [path]

    # The default bound leaves room for the program's own addresses.
    keys = np.random.default_rng(0).random(12_000_000)
    np.save(path, keys)
    script = 'ulimit -v 70000 && exec "$0" sort "$1" "$1"'
    subprocess.run(["sh", "-c", script, duosort, path], check=True)
    assert np.array_equal(np.load(path), np.sort(keys))


if __name__ == "__main__":
    main(*sys.argv[1:])
