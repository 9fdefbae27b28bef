"""A context, its options and a plan, and one frame's passage through them."""

import sys
import threading
from collections.abc import Callable, Sequence
from ctypes import c_char_p, pointer
from functools import partial
from typing import Any

from imform import _library, _views, _workers
from imform._errors import BY_STATUS, OutOfMemoryError, UsageError
from imform._frameworks import HOST
from imform._library import Array, Axis, Data, decode, library
from imform._options import Setting
from imform._views import View

Progress = Callable[[float], object]


def _data(files: Sequence[bytes], array: Array | None) -> Data:
    names = (c_char_p * len(files))(*files) if files else None
    return Data(names, len(files), pointer(array) if array else None)


class Frame:
    """What one call hands in, and what its callbacks leave."""

    def __init__(
        self, source: View | list[bytes], out: Any, files: list[bytes], progress: Progress | None
    ) -> None:
        self.source, self.progress = source, progress
        self.framework = source.framework if isinstance(source, View) else HOST
        self.result = None if out is None else _views.of_output(out)
        self.warnings: list[str] = []
        self.error: BaseException | None = None
        self.answer = ""
        self.axes: Any = None
        gpu = self.framework.gpu
        wanted = Array() if gpu is None else Array(residence=_library.ON_GPU, gpu=gpu)
        self.output = _data(files, self.result.description if self.result else wanted)
        self.input = (
            _data((), source.description) if isinstance(source, View) else _data(source, None)
        )


def _hear(frame: Frame, kind: int, text: bytes) -> None:
    if kind == _library.MESSAGE_WARNING:
        frame.warnings.append(decode(text))


def _advance(frame: Frame, fraction: float) -> bool:
    try:
        if frame.progress and not frame.error:
            frame.progress(fraction)
    except BaseException as error:
        frame.error = error
    return not frame.error


def _allocate(frame: Frame, wanted: Any) -> bool:
    try:
        frame.result = _views.allocate(wanted.contents, frame.framework)
        wanted.contents.data = frame.result.description.data
    except BaseException as error:
        frame.error = error
    return not frame.error


_HEAR = _library.MessageCallback(_hear)
_ADVANCE, _NO_PROGRESS = _library.ProgressCallback(_advance), _library.ProgressCallback()
_ALLOCATE = _library.AllocateCallback(_allocate)


def _change(options: int, function: Callable[..., int], *arguments: Any) -> None:
    if status := function(options, *arguments):
        raise BY_STATUS[status](decode(library().imform_options_error(options)))


class Session:
    """Its methods that start with an underscore run on a worker."""

    context = options = plan = None

    def __init__(self, job: int) -> None:
        self.library, self.job = library(), job
        self.busy = threading.Lock()
        self.context = self.library.imform_context_create()
        self.options = self.library.imform_options_create(job)
        if not (self.context and self.options):
            raise OutOfMemoryError("out of memory")

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if self.context and not is_finalizing():
            destroy = partial(_destroy, self.plan, self.options, self.context)
            if self.plan:  # it may select a GPU for the thread
                _workers.post(destroy)
            else:
                destroy()

    def call(self, settings: Sequence[Setting], frame: Frame | None, *, keep: bool) -> None:
        """Applies the settings, runs the frame, and unless it is to be kept releases the plan."""
        _workers.call(partial(self._work, settings, frame, keep), self.cancel)

    def cancel(self) -> None:
        self.library.imform_context_cancel(self.context)

    def text(self, kind: int) -> str:
        with self:
            return decode(self.library.imform_context_text(self.context, kind))

    def __enter__(self) -> None:
        if not self.busy.acquire(blocking=False):
            raise UsageError("the plan is busy with another call; use one plan a thread")

    def __exit__(self, *exception: object) -> None:
        self.busy.release()

    def _work(self, settings: Sequence[Setting], frame: Frame | None, keep: bool) -> None:
        with self:
            try:
                if settings:
                    self._apply(settings)
                if frame:
                    self._run(frame)
            finally:
                if not keep:
                    self.library.imform_plan_destroy(self.plan)
                    self.plan = None

    def _apply(self, settings: Sequence[Setting]) -> None:
        """Builds new options beside the old ones, so that a failure changes nothing."""
        lib = self.library
        new, kept = (lib.imform_options_create(self.job) for _ in range(2))
        try:
            if not (new and kept):
                raise OutOfMemoryError("out of memory")
            _change(kept, lib.imform_options_inherit, self.options)
            for name, value in settings:
                if value is None:
                    _change(kept, lib.imform_options_unset, name)
                elif isinstance(value, View):
                    _change(new, lib.imform_options_set_array, name, value.description)
                else:
                    _change(new, lib.imform_options_set, name, value)
            _change(new, lib.imform_options_load, None)
            _change(new, lib.imform_options_inherit, kept)
            if path := dict(settings).get(b"save-preset"):
                _change(new, lib.imform_options_save, path)
            lib.imform_plan_destroy(self.plan)
            self.plan, self.options, new = None, new, self.options
        finally:
            lib.imform_options_destroy(new)
            lib.imform_options_destroy(kept)

    def _run(self, frame: Frame) -> None:
        lib, context = self.library, self.context
        self.plan = self.plan or lib.imform_plan_create(context, self.options)
        if not self.plan:
            raise OutOfMemoryError("out of memory")
        lib.imform_context_on_message(context, _HEAR, frame)
        lib.imform_context_on_progress(context, _ADVANCE if frame.progress else _NO_PROGRESS, frame)
        lib.imform_plan_on_allocate(self.plan, _ALLOCATE, frame)
        status = lib.imform_plan_run(self.plan, frame.input, frame.output)
        frame.answer = decode(lib.imform_context_text(context, _library.TEXT_RESULT))
        if frame.error:
            raise frame.error
        if status:
            raise BY_STATUS[status](decode(lib.imform_context_text(context, _library.TEXT_ERROR)))
        axes = _Axes()
        frame.axes = axes if lib.imform_plan_grid(self.plan, axes) else None


_Axes = Axis * 3


def _destroy(plan: int | None, options: int | None, context: int | None) -> None:
    library().imform_plan_destroy(plan)
    library().imform_options_destroy(options)
    library().imform_context_destroy(context)
