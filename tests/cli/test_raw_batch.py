"""Which files `imform raw` finds, what it calls their pictures, and what it reports."""

import os
import resource

import numpy as np
import pytest
from batches import contents_of, files_in, read_report, scene, statuses, write_raws
from pictures import read_picture, write_pgm

REPORT = ("--report", "report.json")


def test_names_of_any_kind_are_found_and_other_files_counted(imform, tmp_path):
    stems = ["-dash", "IMG_1", "a.b", "née à Noël", "x\udcff"]
    write_raws(tmp_path / "in", *(stem + ".DnG" for stem in stems), "below/c.dng")
    for name in ("IMG_1.JPG", "IMG_1.xmp", "._IMG_1.DnG", ".DS_Store"):
        (tmp_path / "in" / name).write_bytes(b"other")
    table = imform("raw", "in", "-o", "out", *REPORT).stderr
    assert files_in(tmp_path / "out") == [stem + ".png" for stem in stems]
    assert "4 other files passed over" in table and "--recursive" in table
    assert read_report(tmp_path)["summary"]["passed_over"] == 4


def test_a_name_with_a_dash_follows_two_dashes(imform, tmp_path):
    write_raws(tmp_path, "-a.dng")
    assert "put -- before" in imform("raw", "-a.dng", "-o", "out", status=2).stderr
    imform("raw", "-o", "-out", "--", "-a.dng")
    assert files_in(tmp_path / "-out") == ["-a.png"]


def test_subdirectories_are_mirrored_once_despite_links(imform, tmp_path):
    write_raws(tmp_path, "in/a.dng", "in/real/deep/b.dng", "elsewhere/c.dng")
    for link, target in [("alias", "real"), ("real/up", ".."), ("self", "self")]:
        (tmp_path / "in" / link).symlink_to(target)
    (tmp_path / "in/far").symlink_to("../elsewhere")
    (tmp_path / "in/d.dng").symlink_to("a.dng")
    imform("raw", "in/", "-o", "out", "--recursive")
    assert files_in(tmp_path / "out") == ["a.png", "d.png", "far/c.png", "real/deep/b.png"]


def test_an_output_folder_inside_the_input_is_not_read(imform, tmp_path):
    (tmp_path / "in").mkdir()
    write_pgm(tmp_path / "in/a.pgm", scene(64, 48))
    for _ in range(2):
        imform("raw", "in", "-o", "in/out", "--recursive", "--cfa", "RGGB")
    assert files_in(tmp_path / "in") == ["a.pgm", "out/a.png"]


def test_clashing_names_each_get_a_picture_whatever_the_order(imform, tmp_path):
    names = ["x/c.dng", "x/c.nef", "x/d.dng", "y/d.dng", "x/e.dng", "x/f.dng", "z/x/f.dng"]
    write_raws(tmp_path, *names)
    imform("raw", "x", "y", "z/x", "-o", "first", "--device", "cpu")
    imform("raw", *reversed(names), "./x/e.dng", "-o", "second", "--device", "cpu")
    pictures = contents_of(tmp_path / "first")
    assert list(pictures)[:5] == ["c.dng.png", "c.nef.png", "d.x.png", "d.y.png", "e.png"]
    assert len(set(pictures.values())) == len(names)
    assert contents_of(tmp_path / "second") == pictures


def test_out_is_a_directory_for_several_inputs(imform, tmp_path):
    write_raws(tmp_path, "a.dng", "b.dng")
    imform("raw", "a.dng", "b.dng", "-o", "out.png")
    assert files_in(tmp_path / "out.png") == ["a.png", "b.png"]
    assert "is not a directory" in imform("raw", "a.dng", "b.dng", "-o", "b.dng", status=2).stderr


def test_a_directory_without_raws_is_an_error(imform, tmp_path):
    write_raws(tmp_path, "in/below/a.dng", "b.dng")
    message = imform("raw", "in", "b.dng", "-o", "out", status=1).stderr
    assert "in: holds no raw files" in message and "--recursive" in message
    assert files_in(tmp_path / "out") == ["b.png"]


def test_unreadable_files_are_named_and_stop_nothing(imform, tmp_path):
    folder = tmp_path / "in"
    write_raws(folder, "a.dng", "cut.dng", "z.dng")
    os.truncate(folder / "cut.dng", 3000)
    (folder / "empty.cr2").touch()
    (folder / "gopro.gpr").write_bytes(bytes(5000))
    (folder / "lost.nef").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.arw")
    done = imform("raw", "in", "missing.dng", "-o", "out", "--quiet", *REPORT, status=1)
    assert files_in(tmp_path / "out") == ["a.png", "z.png"]
    entries = read_report(tmp_path)["files"]
    assert [entry["input"] for entry in entries] == sorted(entry["input"] for entry in entries)
    failures = [entry for entry in entries if entry["status"] == "failed"]
    assert len(failures) == 6 and "6 of 8 files failed" in done.stderr
    for entry in failures:
        assert entry["error"].startswith(entry["input"] + ": ") and entry["error"] in done.stderr


def test_a_second_run_skips_and_overwrite_replaces(imform, tmp_path):
    write_raws(tmp_path / "in", "a.dng", "b.dng")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.png").write_bytes(b"mine")
    assert "1 done, 1 skipped" in imform("raw", "in", "-o", "out", *REPORT).stderr
    assert statuses(tmp_path) == {"in/a.dng": "skipped", "in/b.dng": "ok"}
    assert "--overwrite" in imform("raw", "in/a.dng", "-o", "out/a.png", status=2).stderr
    assert (tmp_path / "out/a.png").read_bytes() == b"mine"
    imform("raw", "in", "-o", "out", "--overwrite")
    assert read_picture(tmp_path / "out/a.png").shape == (48, 64, 3)


def write_mixed_sizes(folder):
    sizes = [(64, 48), (900, 700), (31, 17), (400, 1100), (640, 480), (64, 48), (1000, 200)]
    names = [f"{i}.dng" for i in range(len(sizes))]
    for name, size in zip(names, sizes, strict=True):
        write_raws(folder, name, size=size)
    return names


@pytest.mark.parametrize("limit", [("--threads", 1), ("--threads", 4), ("--memory", "4M")])
def test_a_batch_gives_the_pictures_of_single_runs(imform, tmp_path, limit, device):
    if "--memory" in limit:  # So small a budget would itself move the GPU's encoding to the CPU.
        device += ",encode=cpu"
    for name in write_mixed_sizes(tmp_path / "in"):
        imform("raw", f"in/{name}", "-o", "single", "--device", device)
    imform("raw", "in", "-o", "batch", "--device", device, *limit)
    assert contents_of(tmp_path / "batch") == contents_of(tmp_path / "single")


def link_copies(folder, count):
    for i in range(1, count):
        os.link(folder / "0.dng", folder / f"{i}.dng")


@pytest.mark.usefixtures("gpu")
def test_pinned_buffers_give_the_same_picture(imform, tmp_path):
    write_raws(tmp_path / "in", "0.dng", size=(1600, 1200))
    link_copies(tmp_path / "in", 60)
    imform("raw", "in", "-o", "out", "--device", "gpu", "--threads", 2, "--format", "jpeg")
    imform("raw", "in/0.dng", "-o", "one.jpg", "--device", "gpu")
    assert set(contents_of(tmp_path / "out").values()) == {(tmp_path / "one.jpg").read_bytes()}


def devices_used(entry):
    return {row["device"] for row in entry["stages"]}


@pytest.mark.usefixtures("gpu")
def test_auto_moves_a_long_batch_to_the_gpu(imform, tmp_path):
    write_raws(tmp_path / "in", "0.dng", size=(3000, 2000))
    link_copies(tmp_path / "in", 80)
    options = ("--threads", 1, "--demosaic", "best", "--format", "jpeg")
    imform("raw", "in", "-o", "out", *options, *REPORT)
    assert "gpu" in devices_used(read_report(tmp_path)["files"][-1])
    first, last = (read_picture(tmp_path / "out" / name) for name in ("0.jpg", "9.jpg"))
    assert np.abs(first.astype(int) - last).mean() < 0.5


def test_auto_keeps_small_work_on_the_cpu_and_says_why(imform, tmp_path):
    write_raws(tmp_path, "a.dng")
    assert "would not repay" in imform("raw", "a.dng", "-o", "a.png", *REPORT).stderr
    assert devices_used(read_report(tmp_path)["files"][0]) == {"cpu"}


def test_auto_does_long_work_without_a_gpu_and_says_why(imform, tmp_path):
    write_raws(tmp_path / "in", "0.dng", size=(3000, 2000))
    link_copies(tmp_path / "in", 400)
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = imform("raw", "in", "--explain", "--threads", 1, env=hidden)
    assert "GPU 0 is not usable" in done.stdout and " gpu " not in done.stdout


def test_the_summary_tells_the_bound_and_the_steady_state(imform, tmp_path):
    write_raws(tmp_path / "in", "0.dng", size=(400, 300))
    link_copies(tmp_path / "in", 6)
    slow = ("--compress", "small", "--demosaic", "fast", "--threads", 2)
    table = imform("raw", "in", "-o", "out", *slow, *REPORT).stderr
    report = read_report(tmp_path)
    summary = report["summary"]
    assert (summary["done"], summary["files_at_once"]) == (6, 2)
    assert summary["bound_by"] == max(summary["spent_ms"], key=summary["spent_ms"].get)
    assert 0 < summary["first_file_ms"] < report["wall_ms"] and summary["steady_files_per_s"] > 0
    encoding = sum(entry["stages"][-1]["ms"] for entry in report["files"])
    assert summary["spent_ms"]["encoding"] + summary["spent_ms"]["disk"] >= 0.99 * encoding
    for words in (f"bounded by {summary['bound_by']}", "first file after", "steady state"):
        assert words in table


def test_explain_needs_no_output_and_writes_nothing(imform, tmp_path):
    write_raws(tmp_path, "a.dng")
    for output in ((), ("-o", "out")):
        plan = imform("raw", "a.dng", "--explain", *output, *REPORT).stdout
        assert all(word in plan for word in ("decode", "demosaic", "encode", "cpu", "memory"))
    assert os.listdir(tmp_path) == ["a.dng"]


@pytest.mark.parametrize("memory", ["3M", "1G"])
def test_lanes_share_the_queue(imform, tmp_path, memory):
    """Also the test for ThreadSanitizer: files this small get no OpenMP threads."""
    for i in range(24):
        write_raws(tmp_path / "in", f"{i}.dng", size=(40 + i * 37 % 200, 120), matrix=None)
    for i in range(0, 24, 6):
        os.truncate(tmp_path / f"in/{i}.dng", 2000)
    imform("raw", "in", "-o", "one", "--threads", 1, status=1)
    done = imform("raw", "in", "-o", "many", "--threads", 8, "--memory", memory, status=1)
    assert "20 done, 0 skipped, 4 failed" in done.stderr and "Sanitizer" not in done.stderr
    assert contents_of(tmp_path / "many") == contents_of(tmp_path / "one")


def test_many_files_and_threads_need_few_descriptors(imform, tmp_path):
    write_raws(tmp_path / "in", "0.dng")
    link_copies(tmp_path / "in", 270)
    whole = (tmp_path / "in/0.dng").read_bytes()
    for i in range(30):
        (tmp_path / f"in/{i}0-cut.dng").write_bytes(whole[: len(whole) * i // 40])

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    done = imform("raw", "in", "-o", "out", "--threads", 64, preexec_fn=limit, status=1)
    assert "270 done, 0 skipped, 30 failed" in done.stderr
    assert len(files_in(tmp_path / "out")) == 270
