"""Each job as one call, which keeps nothing."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from imform._dlpack import Exporter
from imform._plans import Backprojector, Developer, Grid, OnHost, Path, Paths
from imform._session import Progress
from imform._views import contents_of


@overload
def develop(
    path_or_array: OnHost, *, out: NDArray[Any] | None = None, **options: Any
) -> NDArray[Any]: ...


@overload
def develop(path_or_array: OnHost | Exporter, **options: Any) -> Any: ...


def develop(
    path_or_array: Any,
    *,
    out: Any = None,
    output: Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Develops a raw file, or a mosaic [y, x], into a picture [y, x, 3].

    A file is given by its path, its bytes, or an object with a `read` method.

    The picture is uint8, or with `depth=16` or `32` uint16 or float32. That of a GPU array is an
    array of the same kind on the same GPU.

    Args:
        out: An array to fill, in place of a new one.
        output: A .png, .tif or .jpg file to write as well.
        progress: Is called, on another thread, with the fraction done. It may raise to stop.
        options: Those of `imform raw`. A mosaic needs `cfa`, and mostly `black` and `white`.
    """
    return Developer()._form(contents_of(path_or_array), out, output, progress, options)


@overload
def backproject(
    samples: OnHost,
    positions: OnHost | Exporter | None = None,
    *,
    out: NDArray[np.complex64] | None = None,
    return_grid: Literal[False] = False,
    **options: Any,
) -> NDArray[np.complex64]: ...


@overload
def backproject(
    samples: OnHost,
    positions: OnHost | Exporter | None = None,
    *,
    out: NDArray[np.complex64] | None = None,
    return_grid: Literal[True],
    **options: Any,
) -> tuple[NDArray[np.complex64], Grid | None]: ...


@overload
def backproject(
    samples: OnHost | Exporter, positions: OnHost | Exporter | None = None, **options: Any
) -> Any: ...


def backproject(
    samples: Any,
    positions: Any = None,
    *,
    out: Any = None,
    output: Paths | None = None,
    progress: Progress | None = None,
    return_grid: bool = False,
    **options: Any,
) -> Any:
    """Forms a complex64 radar image: [y, x], [z, y, x] for a range of z, or [n] for voxels.

    That of samples on a GPU is an array of the same kind on the same GPU.

    Args:
        samples: An array [pulse, sample] or [scan y, scan x, sample], or one or more files.
        positions: The antenna's, as an array [pulse, 3] or a file, unless the samples' file or the
            options give them.
        out: An array to fill, in place of a new one.
        output: One or more .png, .tif or .npy files to write as well.
        progress: Is called, on another thread, with the fraction done. It may raise to stop.
        return_grid: Return the image and its Grid.
        options: Those of `imform sar`. An array needs `freq`, `fmcw` or `range_step`.
    """
    plan = Backprojector()
    image = plan._form(samples, out, output, progress, {"positions": positions, **options})
    return (image, plan.grid) if return_grid else image
