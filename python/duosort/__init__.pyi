# A result lies where its input does, and has its type. These overloads say so to a type checker.

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._api import Fields
from ._api import sort_by_key as sort_by_key
from ._api import unique as unique
from ._device import DeviceArray
from ._library import Error as Error
from ._plans import Run as Run
from ._plans import configure as configure
from ._plans import last_run as last_run
from ._plans import release as release

_Scalar = TypeVar("_Scalar", bound=np.generic)
_Device = TypeVar("_Device", bound=DeviceArray)
_Axis: TypeAlias = SupportsIndex | None
_Side: TypeAlias = Literal["left", "right"]
_Indices: TypeAlias = NDArray[np.intp]

__version__: str

@overload
def sort(
    a: _Device,
    axis: _Axis = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> _Device: ...
@overload
def sort(
    a: NDArray[_Scalar],
    axis: _Axis = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> NDArray[_Scalar]: ...
@overload
def sort(
    a: ArrayLike,
    axis: _Axis = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> NDArray[Any]: ...
@overload
def argsort(
    a: _Device,
    axis: _Axis = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> _Device: ...
@overload
def argsort(
    a: ArrayLike,
    axis: _Axis = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> _Indices: ...
@overload
def topk(
    a: _Device, k: SupportsIndex, axis: _Axis = -1, descending: bool = False
) -> tuple[_Device, _Device]: ...
@overload
def topk(
    a: NDArray[_Scalar], k: SupportsIndex, axis: _Axis = -1, descending: bool = False
) -> tuple[NDArray[_Scalar], _Indices]: ...
@overload
def topk(
    a: ArrayLike, k: SupportsIndex, axis: _Axis = -1, descending: bool = False
) -> tuple[NDArray[Any], _Indices]: ...
@overload
def partition(
    a: _Device, kth: ArrayLike, axis: _Axis = -1, kind: str = "introselect", order: Fields = None
) -> _Device: ...
@overload
def partition(
    a: NDArray[_Scalar],
    kth: ArrayLike,
    axis: _Axis = -1,
    kind: str = "introselect",
    order: Fields = None,
) -> NDArray[_Scalar]: ...
@overload
def partition(
    a: ArrayLike, kth: ArrayLike, axis: _Axis = -1, kind: str = "introselect", order: Fields = None
) -> NDArray[Any]: ...
@overload
def argpartition(
    a: _Device, kth: ArrayLike, axis: _Axis = -1, kind: str = "introselect", order: Fields = None
) -> _Device: ...
@overload
def argpartition(
    a: ArrayLike, kth: ArrayLike, axis: _Axis = -1, kind: str = "introselect", order: Fields = None
) -> _Indices: ...
@overload
def lexsort(keys: _Device | Sequence[_Device], axis: SupportsIndex = -1) -> _Device: ...
@overload
def lexsort(keys: ArrayLike | Sequence[ArrayLike], axis: SupportsIndex = -1) -> _Indices: ...
@overload
def searchsorted(a: _Device, v: _Device, side: _Side = "left", sorter: None = None) -> _Device: ...
@overload
def searchsorted(
    a: ArrayLike,
    v: complex | str | bytes | np.generic,
    side: _Side = "left",
    sorter: ArrayLike | None = None,
) -> np.intp: ...
@overload
def searchsorted(
    a: ArrayLike,
    v: NDArray[Any] | list[Any] | tuple[Any, ...],
    side: _Side = "left",
    sorter: ArrayLike | None = None,
) -> _Indices: ...
@overload
def searchsorted(
    a: ArrayLike, v: ArrayLike, side: _Side = "left", sorter: ArrayLike | None = None
) -> Any: ...
