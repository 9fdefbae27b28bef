"""Turns Python values into the command line's texts, by the forms in the option tables."""

import math
import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from imform import _views
from imform._errors import UsageError
from imform._library import Option, decode, encode, library
from imform._views import View

Setting = tuple[bytes, bytes | View | None]
TEXTS = (str, bytes, os.PathLike)

_REPEATABLE = ("preset", "report", "save-stage", "point-target")
_MOSAICS = ("dark-frame", "flat-field")
_ROWS = (tuple, list, np.ndarray)
_NUMBERS = (int, float, np.number, np.bool_)


@cache
def _forms(job: int) -> dict[str, str]:
    """Each option's value as the help shows it, such as "A:B:STEP"; a flag's is empty."""
    forms: dict[str, str] = {}
    option = Option()
    while library().imform_option_at(job, len(forms), option):
        forms[decode(option.name)] = decode(option.value or b"")
    return forms


def _number(value: Any) -> str:
    if value is None:  # an open end, as in pulses=(500, None)
        return ""
    if isinstance(value, (int, np.integer)):
        return str(int(value))
    # A float32 stands for the decimal that it prints as, or a grid might lose its last point.
    text = str(value) if isinstance(value, np.floating) else repr(float(value))
    return text.removesuffix(".0")


def _evenly_spaced(name: str, values: Any, form: str) -> tuple[float, ...]:
    """Stands for all the coordinates of an axis."""
    exact = np.asarray(values, float)
    line, step = np.linspace(exact[0], exact[-1], len(exact), retstep=True)
    if not np.abs(exact - line).max() <= 1e-3 * abs(step):
        raise UsageError(f"{name}: the values are not evenly spaced; give {form}")
    return exact[0], exact[-1], float(step)


def _flattened(value: Any) -> Any:
    is_tensor = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)
    return np.ravel(value.tolist() if is_tensor else value)


def _parts(name: str, value: Any, form: str) -> Any:
    if isinstance(value, (slice, range)):
        if form != "A:B" or value.step not in (None, 1):
            raise UsageError(f"{name}: give {form} as a tuple, not as {value}")
        return value.start, value.stop
    plain = isinstance(value, (tuple, list)) and not any(isinstance(item, _ROWS) for item in value)
    parts = value if plain else _flattened(value)
    usual = 3 if "A:B:STEP" in form else None
    if usual and len(parts) > usual:
        return _evenly_spaced(name, parts, form)
    if (
        usual == len(parts) == 3
        and not plain
        and np.isclose(parts[1] - parts[0], parts[2] - parts[1], atol=0)
    ):
        raise UsageError(
            f"{name}: three values in an array may be coordinates; give a tuple {form}"
        )
    return parts


def _text(name: str, value: Any, form: str) -> str:
    if isinstance(value, (bool, np.bool_)) or (not form and value in (0, 1)):
        if form and "yes|no" not in form:
            raise UsageError(f"{name} takes {form}, not {value}")
        return (("no", "yes") if form else ("false", "true"))[bool(value)]
    if isinstance(value, _NUMBERS):
        return _number(value) + ("K" if name == "wb" else "")
    separator = ":" if ":" in form else "x" if form.startswith("WxH") else ","
    return separator.join(map(_number, _parts(name, value, form)))


def _is_pair(value: Any) -> bool:
    shape = getattr(value, "shape", None)
    return math.prod(np.shape(value) if shape is None else shape) == 2


def _value(name: str, value: Any, form: str) -> bytes | View:
    if isinstance(value, TEXTS):
        return encode(value)
    is_span = ":" in form and isinstance(value, tuple) and len(value) == 2
    try:
        if "FILE" not in form or is_span or (name == "freq" and _is_pair(value)):
            return _text(name, value, form).encode()
        return _views.of_mosaic(value) if name in _MOSAICS else _views.of_numbers(value)
    except (TypeError, ValueError) as error:
        detail = str(error)
        raise UsageError(detail if detail.startswith(name) else f"{name}: {detail}") from None


def settings(job: int, options: Mapping[str, Any]) -> Iterator[Setting]:
    """None, or an empty list, clears an option. The library refuses an unknown name."""
    forms = _forms(job)
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        several = name in _REPEATABLE and isinstance(value, (list, tuple))
        several = several and not any(isinstance(item, _NUMBERS) for item in value)
        if name not in forms or value is None or (several and not value):
            yield encode(name), None
        else:
            for item in value if several else [value]:
                yield name.encode(), _value(name, item, forms[name])
