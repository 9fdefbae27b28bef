"""Reads and writes pictures with libraries that share no code with imform's own."""

from pathlib import Path

import numpy as np
import png
import tifffile
from PIL import Image


def read_picture(path):
    """A PNG, TIFF or JPEG file's own values (uint8, uint16 or float32): [y, x] or [y, x, 3]."""
    with open(path, "rb") as file:
        head = file.read(25)
    if head[:2] in (b"II", b"MM"):
        return tifffile.imread(path)
    if head[1:4] == b"PNG" and head[24] == 16:  # Pillow would cut colour to 8 bits
        width, height, rows, facts = png.Reader(bytes=Path(path).read_bytes()).read()
        values = np.array([np.asarray(row) for row in rows], np.uint16).reshape(height, width, -1)
        return values[..., 0] if facts["planes"] == 1 else values
    with Image.open(path) as picture:
        return np.asarray(picture)


def write_pgm(path, mosaic):
    """A 16-bit PGM, the simplest file that `imform raw --cfa` develops."""
    height, width = mosaic.shape
    Path(path).write_bytes(b"P5 %d %d 65535\n" % (width, height) + mosaic.astype(">u2").tobytes())
