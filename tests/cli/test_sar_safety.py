"""A radar job loses nothing, and gives no wrong image without a word."""

import resource

import numpy as np
import pytest
import scipy.io
from batches import NO_ROOM, contents_of, files_in

GRID = ("--x", "-4:4:0.1", "--y", "-4:4:0.1")


@pytest.mark.parametrize("name", ["out/a.npy", "out/a.png", "out/a.tif"])
@pytest.mark.parametrize("share", [NO_ROOM, 1])
def test_a_full_disk_keeps_the_old_image(imform, tmp_path, point_target, name, share):
    command = ("sar", *point_target, *GRID, "-o", name, "--overwrite")
    imform(*command)
    before = contents_of(tmp_path)
    room = share * (len(before[name]) // 2)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = imform(*command, "--window", "none", preexec_fn=limit, status=1)
    assert f"{name}: cannot be written" in done.stderr
    assert contents_of(tmp_path) == before


def test_what_a_killed_run_left_is_cleared(imform, tmp_path, point_target):
    for folder in ("out", "out/reports", "out/maps"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / ".imform-partial-1-0").write_text("half")
    imform("sar", *point_target, *GRID, "-o", "out/a.png", "--explain")
    assert len(files_in(tmp_path / "out")) == 3
    imform("sar", *point_target, *GRID, "-o", "out/a.png", "--report", "out/reports/a.json")
    imform("compare", "out/a.png", "out/a.png", "--diff", "out/maps/a.png")
    assert files_in(tmp_path / "out") == ["a.png", "maps/a.png", "reports/a.json"]


def test_an_output_that_cannot_be_written_stops_the_job_at_once(imform, tmp_path, point_target):
    outputs = ("-o", "a.png", "-o", "track.npy/new/b.png")
    assert "b.png: cannot be written" in imform("sar", *point_target, *outputs, status=1).stderr
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "./samples.npy"], "is an input"),
        (["-o", "track.npy"], "is an input"),
        (["-o", "weights.npy", "--weights", "weights.npy"], "is an input"),
        (["-o", "a.png", "--preset", "p.json", "--report", "p.json"], "is an input"),
        (["-o", "a.npy", "--report", "a.npy.json"], "give the report another name"),
    ],
)
def test_nothing_is_written_over_what_is_needed(imform, tmp_path, point_target, arguments, cause):
    np.save(tmp_path / "weights.npy", np.ones(64))
    (tmp_path / "p.json").write_text("{}")
    before = contents_of(tmp_path)
    assert cause in imform("sar", *point_target, *arguments, "--overwrite", status=2).stderr
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
@pytest.mark.parametrize("lost", [1, 60])
def test_a_mat_file_that_is_cut_short_is_refused(imform, tmp_path, point_target, options, lost):
    path = tmp_path / "samples.mat"
    scipy.io.savemat(path, {"iq": np.load(tmp_path / "samples.npy")}, **options)
    path.write_bytes(path.read_bytes()[:-lost])
    done = imform("sar", path, *point_target[1:], "-o", "a.png", status=1)
    assert "cut short" in done.stderr


def test_sums_that_overflow_are_counted(sar, tmp_path, point_target):
    np.save(tmp_path / "samples.npy", np.full((64, 48), 3e38, np.complex64))
    formed = sar(*point_target, *GRID, "--device", "cpu")
    spoilt = np.count_nonzero(~np.isfinite(formed.image))
    assert spoilt and f"{spoilt} of {formed.image.size} points of the image" in formed.warnings
