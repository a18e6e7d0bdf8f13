"""Stable sorting on CPUs and GPUs, with NumPy's signatures and results.

>>> import duosort
>>> duosort.sort([3, 1, 2])
array([1, 2, 3])
"""

from ._api import (
    argpartition,
    argsort,
    lexsort,
    partition,
    searchsorted,
    sort,
    sort_by_key,
    topk,
    unique,
)
from ._library import Error
from ._library import version as _version
from ._plans import Run, configure, last_run, release

__version__: str = _version().decode()

__all__ = [
    "Error",
    "Run",
    "argpartition",
    "argsort",
    "configure",
    "last_run",
    "lexsort",
    "partition",
    "release",
    "searchsorted",
    "sort",
    "sort_by_key",
    "topk",
    "unique",
]
