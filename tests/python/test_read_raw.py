"""Files as bytes, and imform.read_raw."""

import gc
import io
import os
from pathlib import Path

import imform
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = [pytest.mark.unsanitized, pytest.mark.filterwarnings("error")]


@pytest.fixture
def chart(command):
    command("simulate raw -o chart.dng --size 96x64 --cfa GBRG --noise 1")
    return Path("chart.dng")


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, io.BytesIO])
@pytest.mark.parametrize("decoder", [{}, {"decoder": "libraw"}])
def test_a_files_bytes_develop_as_the_file(chart, wrap, decoder):
    expected = imform.develop(chart, **decoder)
    assert_array_equal(imform.develop(wrap(chart.read_bytes()), **decoder), expected)
    assert_array_equal(imform.Developer(**decoder)(wrap(chart.read_bytes())), expected)


def test_bytes_keep_their_metadata_and_may_still_be_a_path(chart):
    picture = imform.develop(chart.read_bytes(), output="a.jpg")
    assert b"Simulated camera" in Path("a.jpg").read_bytes()
    assert_array_equal(imform.develop(os.fsencode(chart)), picture)


def test_bytes_that_are_no_whole_file(chart):
    for read in (imform.develop, imform.read_raw):
        with pytest.raises(imform.InputError, match="copy it again"):
            read(chart.read_bytes()[:5000])
        with pytest.raises(imform.Error):
            read(b"")


def test_the_mosaic_and_its_metadata(chart):
    mosaic, metadata = raw = imform.read_raw(chart)
    assert mosaic.dtype == np.uint16 and mosaic.tobytes() in chart.read_bytes()
    assert (mosaic.shape, metadata["cfa"], metadata["make"]) == ((64, 96), "GBRG", "imform")
    assert raw.colours[62:, :2].tolist() == [[1, 2], [0, 1]]
    assert raw.black.shape == (64, 96) and 0 < raw.black.max() < metadata["white"]
    difference = imform.develop(mosaic, **raw.options).astype(int) - imform.develop(chart)
    assert np.abs(difference).max() <= 1
    row = imform.read_raw(chart.read_bytes()).mosaic[5]
    gc.collect()
    assert_array_equal(row, mosaic[5])


def test_a_dump_is_read_with_its_options(mosaic):
    options = {"size": (94, 70), "cfa": "mono", "white": 4095}
    assert_array_equal(imform.read_raw(mosaic.tobytes(), **options).mosaic, mosaic)
