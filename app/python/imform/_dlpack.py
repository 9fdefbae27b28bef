"""Reads where a GPU array lies, from the capsule that the DLPack protocol hands out."""

from ctypes import (
    POINTER,
    PYFUNCTYPE,
    Structure,
    c_char_p,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint64,
    c_void_p,
    py_object,
    pythonapi,
)
from typing import Any, NamedTuple, Protocol

from imform._errors import UsageError

_HOST_DEVICES = (1, 3)  # ordinary and pinned memory
_CUDA_DEVICES = (2, 13)  # device and managed memory
_DEFAULT_STREAM = 1
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class Exporter(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_pointer_in = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))


class Export(NamedTuple):
    capsule: object  # keeps the memory, and as it is left unconsumed, releases it in the end
    address: int
    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes; empty if it is packed


def gpu_of(value: Any) -> int | None:
    """CUDA's number for the GPU that holds it, or None for the host."""
    if not hasattr(value, "__dlpack_device__"):
        return None
    kind, index = value.__dlpack_device__()
    if kind not in _HOST_DEVICES + _CUDA_DEVICES:
        raise UsageError("an array is neither on the host nor on an NVIDIA GPU; move it to either")
    return int(index) if kind in _CUDA_DEVICES else None


def export(array: Any) -> Export:
    """The array's owner makes CUDA's default stream wait for its work. imform waits for that."""
    capsule = array.__dlpack__(stream=_DEFAULT_STREAM)
    tensor = _Tensor.from_address(_pointer_in(capsule, b"dltensor"))
    steps = tensor.strides[: tensor.rank] if tensor.strides else ()
    return Export(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        f"{_KINDS.get(tensor.kind, 'unknown')}{tensor.bits * tensor.lanes}",
        tuple(tensor.shape[: tensor.rank]) if tensor.rank else (),
        tuple(step * tensor.bits // 8 for step in steps),
    )
