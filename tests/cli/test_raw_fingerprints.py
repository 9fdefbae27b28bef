"""A batch tells its own pictures from those of another source or other options."""

import os
import re
import shutil

import pytest
from batches import contents_of, scene, statuses, write_raws
from dng import write_dng
from PIL import Image


@pytest.mark.parametrize("kind", ["png", "tiff", "jpeg"])
def test_a_second_card_is_not_taken_for_done(imform, tmp_path, kind):
    write_raws(tmp_path, "c1/IMG_1.dng", "c2/IMG_1.dng", "c2/IMG_2.dng")
    options = ("-o", "out", "--format", kind, "--metadata", "none", "--report", "report.json")
    imform("raw", "c1", *options)
    first = contents_of(tmp_path / "out")
    message = imform("raw", "c2", *options, status=1).stderr
    assert "made from another file" in message and "--overwrite" in message
    assert statuses(tmp_path) == {"c2/IMG_1.dng": "failed", "c2/IMG_2.dng": "ok"}
    assert first.items() <= contents_of(tmp_path / "out").items()

    shutil.copytree(tmp_path / "c1", tmp_path / "copy", copy_function=shutil.copyfile)
    assert "warning" not in imform("raw", "copy", *options).stderr
    assert statuses(tmp_path) == {"copy/IMG_1.dng": "skipped"}
    (picture,) = first.values()
    assert re.search(rb"imform fingerprint: [0-9a-f]{16}-[0-9a-f]{16}", picture)
    assert b"IMG_1" not in picture


def test_large_sources_with_one_header_differ(imform, tmp_path):
    samples = scene(1000, 700)
    for card in ("c1", "c2"):
        (tmp_path / card).mkdir()
        write_dng(tmp_path / card / "a.dng", samples)
        samples[400:500] += 1
    imform("raw", "c1", "-o", "out", "--format", "jpeg")
    imform("raw", "c2", "-o", "out", "--format", "jpeg", status=1)


def test_only_options_that_change_the_picture_warn(imform, tmp_path):
    write_raws(tmp_path, "in/a.dng")
    imform("raw", "in", "-o", "out", "--exposure", "0.5")

    def warns(*options):
        return "other options" in imform("raw", "in", "-o", "out", *options).stderr

    same = ("--exposure", "0.50")
    assert not warns(*same, "--threads", 1, "--device", "cpu", "--memory", "64M", "--recursive")
    assert not warns(*same, "--format", "png", "--depth", 8, "--compress", "small", "--no-fuse")
    assert not warns(*same, "--orientation", "upright", "--decoder", "libraw")
    imform("raw", *same, "--save-preset", "p.json")
    assert not warns("--preset", "p.json")
    assert warns()
    for other in (("--depth", 16), ("--neutral",), ("--metadata", "none"), ("--resize", "50%")):
        assert warns(*same, *other)


def test_a_picture_without_a_fingerprint_is_skipped(imform, tmp_path):
    write_raws(tmp_path, "in/a.dng")
    (tmp_path / "out").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "out/a.png")
    assert "warning" not in imform("raw", "in", "-o", "out", "--report", "report.json").stderr
    assert statuses(tmp_path) == {"in/a.dng": "skipped"}


def test_what_is_no_picture_is_not_taken_for_one(imform, tmp_path):
    write_raws(tmp_path, "in/a.dng", "in/b.dng", "in/c.dng")
    (tmp_path / "out/a.png").mkdir(parents=True)
    os.mkfifo(tmp_path / "out/b.png")
    (tmp_path / "out/c.png").touch()
    said = imform("raw", "in", "-o", "out", "--report", "report.json", status=1).stderr
    assert list(statuses(tmp_path).values()) == ["failed", "failed", "skipped"]
    assert "a directory" in said and "a pipe" in said and "c.png is empty" in said


def test_a_bare_picture_cannot_tell_its_source(imform, tmp_path):
    write_raws(tmp_path, "c1/a.dng", "c2/a.dng")
    assert "warning" not in imform("raw", "c1", "-o", "out", "--format", "rgb").stderr
    assert "cannot tell" in imform("raw", "c2", "-o", "out", "--format", "rgb").stderr
