"""What a type checker must make of the package. This is for mypy, and is never run."""

from typing import Any, assert_type

import numpy as np
import pyopencl.array
from numpy.typing import NDArray

import duosort


def results(keys: NDArray[np.float32], on_device: pyopencl.array.Array) -> None:
    assert_type(duosort.sort(keys), NDArray[np.float32])
    assert_type(duosort.sort([3, 1]), NDArray[Any])
    assert_type(duosort.argsort(keys, descending=True), NDArray[np.intp])
    assert_type(duosort.lexsort((keys, keys)), NDArray[np.intp])
    assert_type(duosort.topk(keys, 3), tuple[NDArray[np.float32], NDArray[np.intp]])
    assert_type(duosort.searchsorted(keys, 0.5), np.intp)
    assert_type(duosort.sort(on_device), pyopencl.array.Array)
    duosort.sort_by_key(on_device, on_device)
    duosort.sort_by_key([3, 1])  # type: ignore[arg-type]
