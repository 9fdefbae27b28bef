"""Plans: objects that keep options, preparations and buffers from one frame to the next."""

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from imform import _library, _options, _views
from imform._dlpack import Exporter
from imform._errors import ImformWarning
from imform._library import encode
from imform._options import TEXTS
from imform._session import Frame, Progress, Session
from imform._views import View

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | Sequence[Path]
OnHost = Path | Sequence[Any] | NDArray[Any] | BinaryIO
_Plan = TypeVar("_Plan", bound="Plan")


class Grid(NamedTuple):
    """The coordinates along each axis of a radar image, in metres."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]


def _names(value: Any) -> list[bytes] | None:
    if isinstance(value, TEXTS):
        return [encode(value)]
    if isinstance(value, (list, tuple)) and all(isinstance(item, TEXTS) for item in value):
        return [encode(item) for item in value]
    return None


class Plan:
    """Use one a thread."""

    _job: int
    _view: Callable[[Any], View]
    _axes: Any = None

    def __init__(self, **options: Any) -> None:
        self._session = Session(self._job)
        if options:
            self.set(**options)

    def set(self, **options: Any) -> None:
        """Changes options, after which the next frame is prepared anew. Arrays are copied.

        None clears an option, and a preset wins over earlier calls. If it raises, nothing changes.
        """
        self._session.call(list(_options.settings(self._job, options)), None, keep=True)

    def cancel(self) -> None:
        """From another thread, makes the call that is running raise CancelledError."""
        self._session.cancel()

    def close(self) -> None:
        """Releases the buffers. A later frame would allocate them again."""
        self._session.call((), None, keep=False)

    def __enter__(self: _Plan) -> _Plan:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def report(self) -> dict[str, Any]:
        """The last frame's stages, devices, times and notes, as in the JSON report."""
        return dict(json.loads(self._session.text(_library.TEXT_REPORT)))

    @property
    def timings(self) -> str:
        """The same as the table that the command prints."""
        return self._session.text(_library.TEXT_TIMINGS)

    def _form(
        self,
        source: Any,
        out: Any,
        output: Paths | None,
        progress: Progress | None,
        once_with: Mapping[str, Any] | None = None,
    ) -> Any:
        settings = list(_options.settings(self._job, once_with)) if once_with else ()
        inputs, outputs = _names(source), [] if output is None else _names(output)
        if outputs is None:
            raise TypeError("output takes the names of files; give an array as out")
        frame = Frame(self._view(source) if inputs is None else inputs, out, outputs, progress)
        try:
            self._session.call(settings, frame, keep=once_with is None)
        finally:
            self._axes = frame.axes
            if frame.answer:  # of explain, verify or point_target
                print(frame.answer, end="")
            for message in frame.warnings:
                warnings.warn(message, ImformWarning, stacklevel=3)
        return frame.result.array if frame.result else np.empty(0)


class Developer(Plan):
    """Develops frame after frame. It takes the options of `develop`, and is called like it."""

    _job = _library.JOB_RAW
    _view = staticmethod(_views.of_mosaic)

    @overload
    def __call__(
        self,
        path_or_array: OnHost,
        *,
        out: NDArray[Any] | None = None,
        output: Path | None = None,
        progress: Progress | None = None,
    ) -> NDArray[Any]: ...

    @overload
    def __call__(
        self,
        path_or_array: OnHost | Exporter,
        *,
        out: Any = None,
        output: Path | None = None,
        progress: Progress | None = None,
    ) -> Any: ...

    def __call__(
        self,
        path_or_array: Any,
        *,
        out: Any = None,
        output: Path | None = None,
        progress: Progress | None = None,
    ) -> Any:
        return self._form(_views.contents_of(path_or_array), out, output, progress)


class Backprojector(Plan):
    """Forms image after image from one geometry. It takes the options of `backproject`."""

    _job = _library.JOB_SAR
    _view = staticmethod(_views.of_samples)

    def __init__(self, positions: OnHost | Exporter | None = None, **options: Any) -> None:
        super().__init__(**options if positions is None else {"positions": positions, **options})

    @overload
    def __call__(
        self,
        samples: OnHost,
        *,
        out: NDArray[np.complex64] | None = None,
        output: Paths | None = None,
        progress: Progress | None = None,
    ) -> NDArray[np.complex64]: ...

    @overload
    def __call__(
        self,
        samples: OnHost | Exporter,
        *,
        out: Any = None,
        output: Paths | None = None,
        progress: Progress | None = None,
    ) -> Any: ...

    def __call__(
        self,
        samples: Any,
        *,
        out: Any = None,
        output: Paths | None = None,
        progress: Progress | None = None,
    ) -> Any:
        return self._form(samples, out, output, progress)

    @property
    def grid(self) -> Grid | None:
        """That of the last image; None before the first, and for a list of voxels."""
        if self._axes is None:
            return None
        return Grid(*(axis.first + axis.step * np.arange(axis.count) for axis in self._axes))
