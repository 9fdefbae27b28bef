"""Forms images from camera raw files and radar echoes, on the CPU or an NVIDIA GPU.

Options have the command line's names, with underscores for dashes. `imform raw --help` and
`imform sar --help` list them.
"""

from imform._errors import (
    CancelledError,
    DeviceError,
    Error,
    ImformWarning,
    InputError,
    OutOfMemoryError,
    UsageError,
)
from imform._functions import backproject, develop
from imform._library import version
from imform._plans import Backprojector, Developer, Grid
from imform._raw import RawImage, read_raw

__all__ = [
    "Backprojector",
    "CancelledError",
    "Developer",
    "DeviceError",
    "Error",
    "Grid",
    "ImformWarning",
    "InputError",
    "OutOfMemoryError",
    "RawImage",
    "UsageError",
    "backproject",
    "develop",
    "read_raw",
    "version",
]
