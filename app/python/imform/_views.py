"""Describes arrays to the library. One is copied only if the library cannot read its type."""

import os
from typing import Any

import numpy as np

from imform import _dlpack
from imform._errors import InputError, UsageError
from imform._frameworks import HOST, Framework, framework_of
from imform._library import MAX_RANK, ON_GPU, TYPES, Array

_LONGEST_PATH = 4096


class View:
    """An array as the library sees it, for as long as this lives."""

    def __init__(self, array: Any, framework: Framework) -> None:
        self.array, self.framework = array, framework
        if framework.gpu is None:
            address, name = array.ctypes.data, framework.type_of(array)
            shape, strides = array.shape, array.strides
        else:
            self._capsule, address, name, shape, strides = _dlpack.export(array)
        if name not in TYPES or not 1 <= len(shape) <= MAX_RANK:
            raise UsageError(
                f"an array is {name} {list(shape)}; give integers, floats or complex numbers along "
                f"1 to {MAX_RANK} axes"
            )
        if strides and not any(strides) and min(shape) > 0 and max(shape) > 1:
            raise UsageError("an array repeats one value by broadcasting; make it contiguous")
        self.description = Array(address, TYPES.index(name), len(shape), shape, strides)
        if framework.gpu is not None:
            self.description.residence, self.description.gpu = ON_GPU, framework.gpu


def of_numbers(value: Any) -> View:
    framework = framework_of(value)
    with framework.scope():
        return View(framework.readable(value), framework)


def of_samples(value: Any) -> View:
    """On the host the library converts block by block. On a GPU it reads only floats."""
    framework = framework_of(value)
    with framework.scope():
        array = framework.readable(value)
        if framework.gpu is not None:
            is_complex = framework.type_of(array).startswith("complex")
            array = framework.convert(array, "complex64" if is_complex else "float32")
        return View(array, framework)


def of_mosaic(value: Any) -> View:
    framework = framework_of(value)
    with framework.scope():
        array = framework.readable(value)
        name = framework.type_of(array)
        if "float" in name:
            return View(framework.convert(array, "float32"), framework)
        if "int" not in name or name in ("uint8", "uint16") or 0 in array.shape:
            return View(array, framework)
        low, high = int(array.min()), int(array.max())
        if low < 0 or high > 0xFFFF:
            raise InputError(
                f"the mosaic's integers run from {low} to {high}, beyond 0 to 65535; convert it to "
                "float32, and give white="
            )
        # Every framework has int16, which keeps the low 16 bits.
        view = View(framework.convert(array, "int16"), framework)
    view.description.type = TYPES.index("uint16")
    return view


def contents_of(source: Any) -> Any:
    """A whole file's bytes, or a file object's, as an array; anything else as it is.

    `bytes` may also be a path, but that is short and never holds a zero, as every raw file does.
    """
    if hasattr(source, "read") and not isinstance(source, (os.PathLike, np.ndarray)):
        return np.frombuffer(source.read(), np.uint8)
    is_contents = isinstance(source, bytearray) or (
        isinstance(source, bytes) and (not 0 < len(source) <= _LONGEST_PATH or b"\0" in source)
    )
    return np.frombuffer(source, np.uint8) if is_contents else source


def of_output(out: Any) -> View:
    framework = framework_of(out)
    if framework is HOST and not (
        isinstance(out, np.ndarray) and out.flags.writeable and out.dtype.isnative
    ):
        raise UsageError("out must be a writable NumPy array in native byte order, or a GPU array")
    with framework.scope():
        view = View(out, framework)
    if not view.description.data:
        raise UsageError("out is empty; give it the result's shape")
    return view


def allocate(wanted: Array, framework: Framework) -> View:
    with framework.scope():
        array = framework.empty(tuple(wanted.shape[: wanted.rank]), TYPES[wanted.type])
        return View(array, framework)
