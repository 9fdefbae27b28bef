"""Runs `imform raw` for measurement, in the tests of camera input."""

import numpy as np
import tifffile

LINEAR = ("--neutral", "--tone", "linear", "--device", "cpu", "--quiet", "--overwrite")


def develop(imform, path, *options):
    """The linear 16-bit picture, as integers, and what the program said."""
    output = imform.folder / "developed.tif"
    done = imform("raw", path, "-o", output, *LINEAR, *options)
    return tifffile.imread(output).astype(int), done.stderr


def samples_of(imform, path, *options):
    """A mosaic's decoded samples, unchanged."""
    picture, _ = develop(imform, path, "--cfa", "mono", "--black", 0, "--white", 65535, *options)
    return np.atleast_3d(picture)[..., 0]


def refusal(imform, path, *options):
    """The message for a file that fails, which must name it and leave no picture."""
    message = imform("raw", path, "-o", "refused.png", "--quiet", *options, status=1).stderr
    assert path.name in message
    assert not (imform.folder / "refused.png").exists()
    assert all(line.startswith("imform: ") for line in message.splitlines()), message
    return message


def noise(shape, bits=12):
    """Samples whose differences have every size."""
    random = np.random.default_rng(bits)
    return random.integers(0, 1 << bits, shape) >> random.integers(0, bits, shape)
