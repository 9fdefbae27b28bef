"""A camera file's samples and what is known about them, without developing it."""

import json
import warnings
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imform import _library, _options, _views
from imform._errors import BY_STATUS, ImformWarning, UsageError
from imform._library import Array, decode, encode, library
from imform._plans import Path
from imform._session import Frame, Session


class RawImage(NamedTuple):
    """The sensor's numbers over its active area, and the file's entry of `imform info --json`."""

    mosaic: NDArray[Any]
    metadata: dict[str, Any]

    @property
    def colours(self) -> NDArray[np.uint8]:
        """The colour of each site: 0 red, 1 green, 2 blue, 3 a fourth."""
        if self.metadata["pattern"] is None:
            raise UsageError("the file is monochrome or already demosaiced, and has no pattern")
        return self._tiled(np.array(self.metadata["pattern"], np.uint8))

    @property
    def black(self) -> NDArray[np.float32]:
        """The black level of each sample."""
        return self._tiled(np.array(self.metadata["black"], np.float32))

    @property
    def options(self) -> dict[str, Any]:
        """Those with which `develop` gives the mosaic the file's levels and colours.

        The picture is then the whole active area, not turned, and without the file's corrections.
        """
        facts, black = self.metadata, np.array(self.metadata["black"])
        if facts["cfa"] is None or (max(black.shape) > 2 and np.ptp(black) > 0):
            raise UsageError("options cannot describe this sensor; develop the file itself")
        levels = tuple(np.broadcast_to(black[:2, :2], (2, 2)).ravel().tolist())
        options = {"cfa": facts["cfa"], "black": levels, "white": facts["white"]}
        colour = {"wb": facts["gains"] or facts["daylight_gains"], "matrix": facts["matrix"]}
        return options | {name: value for name, value in colour.items() if value}

    def _tiled(self, pattern: NDArray[Any]) -> NDArray[Any]:
        y, x = np.ogrid[: self.mosaic.shape[0], : self.mosaic.shape[1]]
        tiled: NDArray[Any] = pattern[y % pattern.shape[0], x % pattern.shape[1]]
        return tiled


class _Samples:
    """Owns the library's memory, for as long as an array over it lives."""

    def __init__(self) -> None:
        self.description, self._free = Array(), library().imform_array_free

    @property
    def __array_interface__(self) -> dict[str, Any]:
        found = self.description
        return {
            "version": 3,
            "data": (found.data, False),
            "shape": tuple(found.shape[: found.rank]),
            "typestr": np.dtype(_library.TYPES[found.type]).str,
        }

    def __del__(self) -> None:
        self._free(self.description)


class _Reader(Session):
    def __init__(self) -> None:
        super().__init__(_library.JOB_INFO)
        self.samples = _Samples()

    def _run(self, frame: Frame) -> None:
        lib, context = self.library, self.context
        status = lib.imform_read_raw(context, self.options, frame.input, self.samples.description)
        if status:
            raise BY_STATUS[status](decode(lib.imform_context_text(context, _library.TEXT_ERROR)))
        frame.answer = decode(lib.imform_context_text(context, _library.TEXT_RESULT))


def read_raw(file: Path | bytearray | BinaryIO, **options: Any) -> RawImage:
    """Decodes a raw file, given by its path, its bytes, or an object with a `read` method.

    The mosaic is [y, x], or [y, x, 3] if the file is already demosaiced, of uint16 or float32. It
    is not cropped or turned, and black is not subtracted.

    Args:
        options: Those of `imform info`, such as `size` and `cfa` for a bare dump.
    """
    source = _views.contents_of(file)
    is_path = isinstance(source, _options.TEXTS)
    reader = _Reader()
    frame = Frame([encode(source)] if is_path else _views.of_mosaic(source), None, [], None)
    reader.call(list(_options.settings(_library.JOB_INFO, options)), frame, keep=False)
    metadata = json.loads(frame.answer)
    for message in metadata["warnings"]:
        warnings.warn(message, ImformWarning, stacklevel=2)
    return RawImage(np.asarray(reader.samples), metadata)
