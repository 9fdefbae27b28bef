"""No output destroys another file, and no lost stream ends a batch."""

import json
import os
import stat
import subprocess

import pytest

GRID = ["--x", "-2:2:1", "--y", "-2:2:1"]


@pytest.fixture
def folder(imform):
    imform("simulate", "raw", "-o", "in/a.dng", "--size", "96x64")
    return imform.folder


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_a_report_replaces_only_a_report(imform, folder, point_target, overwrite):
    imform("raw", "--neutral", "--save-preset", "preset.json")
    imform("sar", *point_target, *GRID, "-o", "y.npy")
    (folder / "index.html").write_text("<!DOCTYPE html><title>Mine</title>")
    for name in ("preset.json", "y.npy.json", "index.html"):
        before = (folder / name).read_bytes()
        done = imform("raw", "in", "-o", "out", "--report", name, *overwrite, status=2)
        assert f"{name}: is already there and is not a report" in done.stderr
        assert (folder / name).read_bytes() == before and not (folder / "out").exists()
    (folder / "run.json").touch()
    for _ in range(2):
        imform("raw", "in", "-o", "out", "--report", "run.json", "--report", "run.html")
    assert json.loads((folder / "run.json").read_text())["summary"]["skipped"] == 1


@pytest.mark.parametrize(
    "outputs",
    [
        "-o y.npy --autofocus --save-correction ./y.npy",
        "-o new/y.npy --autofocus --save-correction here/new/../new/y.npy",
        "-o y.png -o here/y.png",
        "-o y.npy --report ./y.npy.json",
        "-o y.png --report r.json --report ./r.json",
        "-o y.png --report r.json --save-preset ./r.json",
    ],
)
def test_two_outputs_that_are_one_file_are_refused(imform, point_target, outputs):
    (imform.folder / "here").symlink_to(".")
    before = set(imform.folder.iterdir())
    done = imform("sar", *point_target, *GRID, *outputs.split(), "--overwrite", status=2)
    assert "is named twice as an output" in done.stderr
    assert set(imform.folder.iterdir()) == before


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode(imform, folder, mode):
    command = ["raw", "in", "-o", "out", "--report", "run.json", "--overwrite"]
    imform(*command)
    for name in ("out/a.png", "run.json"):
        (folder / name).chmod(mode)
    imform(*command)
    for name in ("out/a.png", "run.json"):
        assert stat.S_IMODE((folder / name).stat().st_mode) == mode


def test_a_pipe_is_never_replaced(imform, folder):
    for name in ("a.png", "run.json"):
        os.mkfifo(folder / name)
    for arguments, status in [
        ("in/a.dng -o a.png", 2),
        ("in/a.dng -o b.png --report run.json", 2),
        ("in -o .", 1),
    ]:
        done = imform("raw", *arguments.split(), "--overwrite", status=status)
        assert "is a pipe" in done.stderr
    assert (folder / "a.png").is_fifo() and (folder / "run.json").is_fifo()


@pytest.mark.parametrize("stream", ["unread pipe", "closed"])
def test_a_batch_outlives_its_standard_error(program, folder, stream):
    (folder / "in" / "0.dng").write_bytes((folder / "in" / "a.dng").read_bytes()[:3000])
    reader, writer = os.pipe()
    os.close(reader)
    line = '"$0" raw in -o out --quality 80 --report run.json'
    line += " 2>&- >&- <&-" if stream == "closed" else ""
    done = subprocess.run(["sh", "-c", line, program], cwd=folder, stderr=writer)
    os.close(writer)
    assert done.returncode == 1 and os.listdir(folder / "out") == ["a.png"]
    summary = json.loads((folder / "run.json").read_text())["summary"]
    assert (summary["done"], summary["failed"]) == (1, 1)


def test_help_that_cannot_be_written_is_a_failure(program):
    with open("/dev/full", "w") as full:
        done = subprocess.run([program, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr
