"""The few things that imform asks of the libraries that own arrays: NumPy, PyTorch and CuPy."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from imform import _dlpack
from imform._errors import UsageError


class Framework:
    """An unknown one, whose GPU arrays are taken just as they are."""

    def __init__(self, gpu: int | None) -> None:
        self.gpu = gpu

    def scope(self) -> AbstractContextManager[Any]:
        """On any thread: the array's GPU, and the stream that was the caller's."""
        return nullcontext()

    def readable(self, array: Any) -> Any:
        """The array itself, unless the library cannot follow its layout."""
        return array

    def type_of(self, array: Any) -> str:
        return str(getattr(array, "dtype", "")).rpartition(".")[2]

    def convert(self, array: Any, dtype: str) -> Any:
        if self.type_of(array) not in (dtype, ""):
            raise UsageError(f"a GPU array holds {self.type_of(array)}; convert it to {dtype}")
        return array

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        raise UsageError("only PyTorch's and CuPy's GPU arrays can be made here; give one as out=")


class NumPy(Framework):
    def readable(self, array: Any) -> Any:
        if np.ma.is_masked(array):
            raise UsageError("an array has masked values; fill them in")
        array = np.asarray(_resolved(array) if _is_tensor(array) else array)
        dtype = array.dtype
        if dtype.kind not in "buifc":
            raise UsageError(f"an array holds {dtype}; give numbers")
        wanted = np.dtype({"?": "B", "g": "d", "G": "D"}.get(dtype.char, dtype.char))
        # To the library, strides that are all zero mean a packed array.
        plain = dtype == wanted and array.flags.aligned and any(array.strides)
        return array if plain else np.array(array, wanted, order="C")

    def type_of(self, array: Any) -> str:
        return _NAMES[array.dtype.char]

    def convert(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, copy=False)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)


class PyTorch(Framework):
    def __init__(self, gpu: int) -> None:
        super().__init__(gpu)
        self.torch = sys.modules["torch"]
        self.stream = self.torch.cuda.current_stream(gpu)

    @contextmanager
    def scope(self) -> Iterator[None]:
        with self.torch.cuda.device(self.gpu), self.torch.cuda.stream(self.stream):
            yield

    def readable(self, array: Any) -> Any:
        return _resolved(array).contiguous()

    def convert(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.torch, dtype))

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=f"cuda:{self.gpu}")


class CuPy(Framework):
    def __init__(self, gpu: int) -> None:
        super().__init__(gpu)
        self.cupy = sys.modules["cupy"]
        with self.cupy.cuda.Device(gpu):
            self.stream = self.cupy.cuda.get_current_stream()

    @contextmanager
    def scope(self) -> Iterator[None]:
        with self.cupy.cuda.Device(self.gpu), self.stream:
            yield

    def readable(self, array: Any) -> Any:
        return self.cupy.ascontiguousarray(array)

    def convert(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, copy=False)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.cupy.empty(shape, dtype)


HOST = NumPy(None)
_NAMES = {code: np.dtype(code).name for code in np.typecodes["All"]}  # dtype.name is slow


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_tensor(value: Any) -> bool:
    return _is_instance(value, "torch", "Tensor")


def _resolved(tensor: Any) -> Any:
    """A tensor may only note that its values are to be conjugated or negated."""
    return tensor.detach().resolve_conj().resolve_neg()


def framework_of(value: Any) -> Framework:
    gpu = None if isinstance(value, np.ndarray) else _dlpack.gpu_of(value)
    if gpu is None:
        return HOST
    if _is_tensor(value):
        return PyTorch(gpu)
    return CuPy(gpu) if _is_instance(value, "cupy", "ndarray") else Framework(gpu)
