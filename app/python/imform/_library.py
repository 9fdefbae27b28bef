"""imform/imform.h for ctypes, which releases the GIL for the length of every call."""

import os
import sys
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_ssize_t,
    c_void_p,
    py_object,
)
from functools import cache
from pathlib import Path
from typing import Any

JOB_RAW, JOB_SAR, JOB_INFO = 0, 1, 3
ON_HOST, ON_GPU = 0, 1
MESSAGE_WARNING = 0
TEXT_ERROR, TEXT_RESULT, TEXT_TIMINGS, TEXT_REPORT = range(4)
MAX_RANK = 4
# In the order of imform_type.
TYPES = (
    *("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)


class Array(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", c_size_t * MAX_RANK),
        ("strides", c_ssize_t * MAX_RANK),
        ("residence", c_int),
        ("gpu", c_int),
        ("stream", c_void_p),
        ("reserved", c_void_p * 2),
    )


class Data(Structure):
    """Both imform_input and imform_output."""

    _fields_ = (("files", POINTER(c_char_p)), ("count", c_size_t), ("array", POINTER(Array)))


class Option(Structure):
    _fields_ = tuple((name, c_char_p) for name in ("name", "group", "value", "fallback", "help"))


class Axis(Structure):
    _fields_ = (("first", c_double), ("step", c_double), ("count", c_size_t))


MessageCallback = CFUNCTYPE(None, py_object, c_int, c_char_p)
ProgressCallback = CFUNCTYPE(c_bool, py_object, c_double)
AllocateCallback = CFUNCTYPE(c_bool, py_object, POINTER(Array))

# The result's type, and then the arguments'.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "option_at": (c_bool, c_int, c_size_t, POINTER(Option)),
    "options_create": (c_void_p, c_int),
    "options_destroy": (None, c_void_p),
    "options_set": (c_int, c_void_p, c_char_p, c_char_p),
    "options_set_array": (c_int, c_void_p, c_char_p, POINTER(Array)),
    "options_unset": (c_int, c_void_p, c_char_p),
    "options_inherit": (c_int, c_void_p, c_void_p),
    "options_load": (c_int, c_void_p, c_char_p),
    "options_save": (c_int, c_void_p, c_char_p),
    "options_error": (c_char_p, c_void_p),
    "context_create": (c_void_p,),
    "context_destroy": (None, c_void_p),
    "context_on_message": (None, c_void_p, MessageCallback, py_object),
    "context_on_progress": (None, c_void_p, ProgressCallback, py_object),
    "context_cancel": (None, c_void_p),
    "context_text": (c_char_p, c_void_p, c_int),
    "array_free": (None, POINTER(Array)),
    "read_raw": (c_int, c_void_p, c_void_p, Data, POINTER(Array)),
    "plan_create": (c_void_p, c_void_p, c_void_p),
    "plan_destroy": (None, c_void_p),
    "plan_on_allocate": (None, c_void_p, AllocateCallback, py_object),
    "plan_run": (c_int, c_void_p, Data, Data),
    "plan_grid": (c_bool, c_void_p, POINTER(Axis)),
}


def _find() -> str:
    if named := os.environ.get("IMFORM_LIBRARY"):
        return named
    for folder in sys.modules["imform"].__path__:  # an editable install has two
        if (path := Path(folder, "libimform.so")).exists():
            return str(path)
    raise ImportError(
        f"{Path(__file__).parent} holds imform's sources, but no libimform.so; run `pip install .` "
        "in the checkout and import it from elsewhere, or set IMFORM_LIBRARY to a built one"
    )


@cache
def library() -> CDLL:
    try:
        loaded = CDLL(_find())
    except OSError as error:
        raise ImportError(
            f"imform's library cannot be loaded ({error}); install what it lacks, or build imform "
            "on this machine with pip"
        ) from error
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(loaded, f"imform_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: str | bytes | os.PathLike[Any]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError("a name holds a null character; if it is data, use numpy.frombuffer")
    return encoded


def version() -> str:
    """The library's version, such as "0.1.0"."""
    return decode(library().imform_version())
