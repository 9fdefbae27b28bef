"""What is said of a camera that the LibRaw in use does not know."""

import numpy as np
import pytest
import tifffile


def write_nef(path, model):
    """Enough of Nikon's uncompressed format for LibRaw."""
    samples = np.random.default_rng(0).integers(100, 4000, (64, 96), np.uint16)
    tags = [
        (271, "s", 0, "NIKON CORPORATION"),
        (272, "s", 0, f"NIKON {model}"),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
    ]
    tifffile.imwrite(path, samples, photometric="cfa", extratags=tags, metadata=None)


@pytest.fixture
def libraw(imform):
    return imform("--version").stdout.splitlines()[1]


@pytest.mark.parametrize(
    ("model", "since"), [("D850", 0), ("Z 6_2", 21), ("Z 8", 22), ("Z 99", 99)]
)
def test_an_unknown_camera_gets_the_version_and_the_remedy(imform, libraw, model, since):
    write_nef(imform.folder / "a.nef", model)
    messages = imform("raw", "a.nef", "-o", "a.png").stderr
    unknown = int(libraw.split(".")[1]) < since
    assert (f"{libraw} does not know the Nikon {model}" in messages) == unknown
    assert ("build imform with a newer LibRaw" in messages) == unknown


def test_its_new_compression_is_not_taken_for_damage(imform, libraw, real_data):
    whole = real_data("raw/nikon_d2h.nef").read_bytes()
    noise = np.random.default_rng(0).bytes(1_000_000)
    contents = whole[:-1_000_000].replace(b"NIKON D2H", b"NIKON Z99") + noise
    (imform.folder / "a.nef").write_bytes(contents)
    message = imform("raw", "a.nef", "-o", "a.png", status=1).stderr
    assert f"cannot be unpacked: {libraw} does not know the Nikon Z99" in message
