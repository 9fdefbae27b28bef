"""Camera files that are cut off, change while they are read, or hold zeros; and white levels."""

import json
import os
import re
import resource
import shutil
import subprocess

import makers
import numpy as np
import pytest
import tifffile
from camera import develop, noise, refusal, samples_of
from dng import LONG, write_dng
from test_makers import VARIANTS

FILES = {name: lambda write=write: write()[0] for name, write in VARIANTS.items()} | {
    "arw lossless": lambda: makers.lossless_arw(noise((64, 96), 14), 32),
    "rw2": lambda: makers.rw2(448, 96),
    "mrw": lambda: makers.mrw(noise((40, 64))),
    "coolscan": lambda: makers.coolscan(noise((40, 64, 3), 16), 16),
}


def outcomes(imform, folder, *options, **how):
    imform("raw", folder, "-o", "out", "--device", "cpu", "--report", "r.json", *options, **how)
    files = json.loads((imform.folder / "r.json").read_text())["files"]
    shutil.rmtree(imform.folder / "out", ignore_errors=True)
    return {os.path.basename(file["input"]): file.get("error") for file in files}


def without_workers():
    """The memory shared with a worker counts as a file, so none can be started."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))


@pytest.mark.parametrize("start", [None, without_workers], ids=["worker", "in process"])
@pytest.mark.parametrize("decoder", ["auto", "libraw"])
def test_every_cut_fails(imform, tmp_path, decoder, start):
    (tmp_path / "in").mkdir()
    for name, write in FILES.items():
        data = write()
        (tmp_path / "in" / f"{name} whole.nef").write_bytes(data)
        for lost in (1, 9, *(len(data) * eighths // 8 for eighths in range(1, 8))):
            (tmp_path / "in" / f"{name} less {lost}.nef").write_bytes(data[:-lost])
    found = outcomes(imform, "in", "--decoder", decoder, status=1, preexec_fn=start)
    if decoder == "libraw":  # Before 0.21, it cannot unpack that.
        del found["arw lossless whole.nef"]
    assert {name: error for name, error in found.items() if bool(error) == ("whole." in name)} == {}
    assert "cut short" in found["rw2 less 9.nef"] and "cut short" in found["mrw less 1.nef"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["panasonic_lx7.rw2", "nikon_d2h.nef"])
def test_every_cut_of_a_real_file_fails(imform, tmp_path, real_data, name):
    data = real_data(f"raw/{name}").read_bytes()
    (tmp_path / "in").mkdir()
    for kept in (*(len(data) * percent // 100 for percent in (5, 25, 45, 65, 85, 99)), -100):
        (tmp_path / "in" / f"{kept}{name}").write_bytes(data[:kept])
    assert all(outcomes(imform, "in", status=1).values())


# This rewrites the input's last byte when anything past its first half is first read.
REWRITE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
ssize_t pread64(int from, void *target, size_t size, off64_t offset) {
    struct stat input, read;
    if (!stat(getenv("INPUT"), &input) && !fstat(from, &read) && input.st_ino == read.st_ino &&
        offset + (off64_t)size > input.st_size / 2 && !unlink(getenv("ONCE"))) {
        usleep(20000);
        const int file = open(getenv("INPUT"), O_WRONLY);
        if (pwrite(file, "\1", 1, input.st_size - 1) != 1) abort();
        futimens(file, (struct timespec[]){input.st_atim, input.st_mtim});
    }
    return ((ssize_t (*)(int, void *, size_t, off64_t))dlsym(RTLD_NEXT, "pread64"))(
        from, target, size, offset);
}
"""


def test_a_file_that_is_rewritten_meanwhile_fails(imform, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "rewrite.so", "-ldl"]
    subprocess.run(command, input=REWRITE, text=True, check=True)
    path = write_dng(tmp_path / "a.dng", noise((200, 300)))
    hooks = {"LD_PRELOAD": tmp_path / "rewrite.so", "INPUT": path, "ONCE": tmp_path / "once"}
    env = os.environ | hooks | {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    for decoder in ("auto", "libraw"):
        hooks["ONCE"].touch()
        done = imform("raw", path, "-o", "a.png", "--decoder", decoder, env=env, status=1)
        assert "changed while it was read" in done.stderr
        assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize("rows", [slice(0, 1), slice(20, 31), slice(53, 64), slice(0, 64)])
def test_empty_rows_are_counted(imform, tmp_path, rows):
    samples = 300 + noise((64, 96), 8)
    samples[rows] = 0
    _, said = develop(imform, write_dng(tmp_path / "a.dng", samples, black=256))
    assert f"{rows.stop - rows.start} of its 64 rows" in said and f"row {rows.start} on" in said


def test_nikons_white_level_is_the_nominal_one(imform, tmp_path):
    (tmp_path / "a.nef").write_bytes(FILES["nef lossless 12"]())
    assert re.search(r"white +4095\n", imform("info", "a.nef").stdout)


@pytest.mark.parametrize("bits", [8, 16])
def test_a_coolscans_grey_is_grey(imform, tmp_path, bits):
    (tmp_path / "a.nef").write_bytes(makers.coolscan(np.full((40, 64, 3), 64 << bits - 8), bits))
    picture, _ = develop(imform, "a.nef", "--color", "camera", "--wb", "none")
    assert np.abs(picture - 16420).max() < 50


@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2", "<i4", "<i8", "<f4", "<f8"])
@pytest.mark.parametrize("order", "CF")
def test_a_mosaic_in_a_npy_file(imform, tmp_path, kind, order):
    samples = noise((300, 34), 8)
    np.save(tmp_path / "a.npy", np.asarray(samples, kind, order=order))
    assert np.array_equal(samples_of(imform, "a.npy"), samples)


def test_a_npy_file_that_is_no_mosaic(imform, tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.ones((32, 48), np.uint16))
    assert "--cfa" in refusal(imform, path) and "--size" not in refusal(imform, path)
    np.save(path, np.ones((5, 32, 48), np.uint16))
    assert "[5, 32, 48]" in refusal(imform, path, "--cfa", "RGGB")


def test_zeros_that_decode_to_other_values_get_a_warning(imform, tmp_path):
    samples = 300 + noise((400, 300), 8)
    samples[100:] = 0
    table = np.arange(4096) + 200
    path = write_dng(tmp_path / "a.dng", samples, linearization=table, white=4295)
    assert "runs of zeros" in develop(imform, path, "--decoder", "libraw")[1]


def test_options_that_do_not_apply_get_a_warning(imform, tmp_path):
    path = write_dng(tmp_path / "a.dng", 1 + noise((32, 48, 3)))
    said = develop(imform, path, "--packing", "u8", "--stride", 99, "--offset", 8)[1]
    assert all(f"--{name} is not used" in said for name in ("packing", "stride", "offset"))
    assert "give one level" in develop(imform, path, "--black", "1,2,3,4")[1]
    assert develop(imform, path, "--black", "1")[1] == ""


def test_a_makers_further_frames_get_a_warning(imform, tmp_path):
    tags = makers.mosaic_tags("PENTAX", "PENTAX K-1", (40, 64), 16, 1)
    places = {273: (LONG, 1024), 279: (LONG, 2 * 40 * 64)}
    data = makers.tiff(tags | {330: (LONG, tags | places)}, b"", offsets=lambda _: places)
    (tmp_path / "a.pef").write_bytes(data.ljust(1024) + noise((40, 64)).astype("<u2").tobytes())
    assert "2 frames" in develop(imform, "a.pef")[1]


def test_a_mosaic_in_a_tiff_is_turned_as_its_tag_says(imform, tmp_path):
    samples = noise((32, 48), 16).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", samples, extratags=[(274, "H", 1, 6)])
    assert np.array_equal(samples_of(imform, "a.tif"), np.rot90(samples, -1))
