"""A batch loses nothing: outputs are whole or absent, and inputs are never replaced."""

import ctypes
import os
import resource
import signal
import subprocess

import pytest
from batches import (
    NO_ROOM,
    contents_of,
    files_in,
    freeze_when,
    read_report,
    scene,
    statuses,
    write_raws,
)
from pictures import write_pgm
from PIL import Image

NAMES = [f"{i}.dng" for i in range(4)]
SLOWLY = ("--compress", "small", "--threads", "1", "--device", "cpu")
COMMAND = ("raw", "in", "-o", "out", "--report", "report.json", *SLOWLY)


@pytest.fixture
def whole(imform, tmp_path):
    """Writes the inputs, and gives the pictures of an undisturbed run."""
    write_raws(tmp_path / "in", *NAMES, size=(500, 400))
    imform("raw", "in", "-o", "whole", *SLOWLY)
    return contents_of(tmp_path / "whole")


@pytest.fixture
def caught_writing(program, tmp_path, whole):
    """A run that is frozen in the middle of a picture, after its first and before its last."""

    def in_mid_picture():
        names = files_in(tmp_path / "out")
        return 2 <= len(names) < len(whole) and names[0].startswith(".imform-partial")

    with subprocess.Popen([program, *COMMAND], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            freeze_when(process, in_mid_picture)
            yield process
        finally:
            process.kill()


def test_a_killed_run_is_finished_and_cleared_by_the_next(imform, tmp_path, whole, caught_writing):
    caught_writing.kill()
    caught_writing.wait()
    left = contents_of(tmp_path / "out")
    pictures = {name: left[name] for name in left if name.endswith(".png")}
    assert pictures.items() < whole.items() and len(left) == len(pictures) + 1
    imform(*COMMAND)
    assert contents_of(tmp_path / "out") == whole
    assert read_report(tmp_path)["summary"]["skipped"] == len(pictures)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_tidies_up_and_reports(tmp_path, whole, caught_writing, number):
    caught_writing.send_signal(number)
    caught_writing.send_signal(signal.SIGCONT)
    assert caught_writing.wait() == -number
    left = contents_of(tmp_path / "out")
    assert left.items() < whole.items()
    assert list(statuses(tmp_path).values()) == ["ok"] * len(left) + ["failed"] * (4 - len(left))


def test_two_runs_into_one_folder_both_succeed(imform, tmp_path, whole, caught_writing):
    imform(*COMMAND)
    assert len(files_in(tmp_path / "out")) == len(whole) + 1  # the live run's file is not swept
    caught_writing.send_signal(signal.SIGCONT)
    assert caught_writing.wait() == 0
    assert contents_of(tmp_path / "out") == whole
    assert statuses(tmp_path)["in/3.dng"] == "skipped"


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
@pytest.mark.parametrize("share", [NO_ROOM, 0.5, 1])
def test_a_write_that_finds_no_room_keeps_the_old_picture(imform, tmp_path, name, share):
    write_raws(tmp_path, "a.dng", size=(500, 400))
    imform("raw", "a.dng", "-o", name)
    before = contents_of(tmp_path)
    room = int(share * (len(before[name]) - 1))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = imform("raw", "a.dng", "-o", name, "--overwrite", preexec_fn=limit, status=1)
    assert f"{name}: cannot be written" in done.stderr and "free some space" in done.stderr
    assert contents_of(tmp_path) == before


def obey_permissions():
    """Gives up root's right to ignore them, if it is held, for the program about to start."""
    drop_capability, override, read_anything = 24, 1, 2
    for capability in (override, read_anything):
        ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


def test_forbidden_folders_fail_by_name(imform, tmp_path):
    write_raws(tmp_path / "in", "a.dng", "closed/b.dng", "open/c.dng")
    (tmp_path / "out/open").mkdir(parents=True)
    (tmp_path / "out").chmod(0o555)
    (tmp_path / "in/closed").chmod(0)
    listing = subprocess.run(
        ["ls", tmp_path / "in/closed"], preexec_fn=obey_permissions, capture_output=True
    )
    if listing.returncode == 0:
        pytest.skip("permissions do not bind this user")
    done = imform("raw", "in", "-o", "out", "--recursive", preexec_fn=obey_permissions, status=1)
    (tmp_path / "in/closed").chmod(0o755)
    assert "out/a.png: cannot be written (Permission denied)" in done.stderr
    assert "in/closed: cannot be listed (Permission denied)" in done.stderr
    assert files_in(tmp_path / "out") == ["open/c.png"]


def test_an_input_is_never_replaced(imform, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    Image.fromarray(scene(64, 48).astype("uint16")).save(folder / "a.png")
    write_pgm(folder / "b.pgm", scene(64, 48))
    os.link(folder / "b.pgm", tmp_path / "alias.json")
    (tmp_path / "link").symlink_to("in")
    before = contents_of(folder)
    for arguments, status in [
        (("in/a.png", "-o", "link/a.png"), 2),
        (("in", "-o", "out", "--report", "alias.json"), 2),
        (("in", "-o", "link"), 1),
    ]:
        done = imform("raw", *arguments, "--cfa", "RGGB", "--overwrite", status=status)
        assert ("is not a report" if "--report" in arguments else "is an input") in done.stderr
    after = contents_of(folder)
    assert before.items() < after.items() and "b.png" in after
    assert (tmp_path / "alias.json").read_bytes() == before["b.pgm"]
