"""Develops small generated frames on one device, for the tests of the camera stages."""

import numpy as np
import tifffile
from dng import write_dng

MEASURED = ("--neutral", "--tone", "linear", "--depth", "16")
WHOLE = (0, 0, 48, 64)  # the area of an opcode


def flat(level, size=(48, 64)):
    return np.full((*size, *np.shape(level)), level)


def within(picture, expected, levels=2):
    return np.abs(picture - np.asarray(expected)).max() <= levels


class Studio:
    """`said` is what the last run printed."""

    def __init__(self, imform, device):
        self.imform, self.device, self.folder, self.said = imform, device, imform.folder, ""

    def run(self, *arguments, status=0):
        options = ("--device", self.device, "--quiet", "--overwrite")
        self.said = self.imform("raw", *arguments, *options, status=status).stderr
        return self.said

    def develop_file(self, path, *options):
        self.run(path, "-o", "out.tif", *options)
        return tifffile.imread(self.folder / "out.tif").astype(float)

    def develop(self, samples, *options, **file):
        """With the default look. Keywords describe the DNG file."""
        return self.develop_file(write_dng(self.folder / "in.dng", samples, **file), *options)

    def measure(self, samples, *options, **file):
        """In linear light, from 0 to 65535."""
        return self.develop(samples, *MEASURED, *options, **file)
