"""imform-mpi: several ranks give what one process gives."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import radar
from batches import contents_of, files_in, read_report, scene, write_raws
from dng import opcode, write_dng
from radar import TARGETS, error_db, save, spotlight

# MPI keeps memory to the end, and its start takes seconds under a sanitizer.
pytestmark = pytest.mark.unsanitized

# Open MPI on this machine's shared memory alone, as any user, on any number of cores.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_orte_execute_quiet": "1",
}


@pytest.fixture
def mpi(program, tmp_path):
    """Runs so many ranks; or, given a list of mpirun's options for each, those ranks."""
    parallel = program.with_name("imform-mpi")
    if not parallel.exists():
        pytest.skip("imform-mpi is not built, as CMake found no MPI")
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun")

    def run(ranks, *arguments, status=0, **environment):
        groups = [["-n", ranks]] if isinstance(ranks, int) else [["-n", 1, *r] for r in ranks]
        words = [word for group in groups for word in (":", *group, parallel, *arguments)][1:]
        done = subprocess.run(
            ["mpirun", *map(str, words)],
            cwd=tmp_path,
            env={k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
            | OPEN_MPI
            | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def outcomes(report):
    keys = ("input", "output", "status", "error", "warnings")
    return [[entry.get(key) for key in keys] for entry in report["files"]]


def messages(done):
    return sorted(line for line in done.stderr.splitlines() if line.startswith("imform:"))


def test_a_batch_ends_as_in_one_process(imform, mpi, tmp_path, device):
    write_raws(tmp_path / "in", "a.dng", "d.dng", "d.raw", "e.dng", "sub/f.dng", "sub/g.dng")
    (tmp_path / "in/b.dng").write_bytes(b"not a picture")
    write_dng(tmp_path / "in/c.dng", scene(64, 48), opcodes3=[opcode(99, flags=1)])
    batch = ["raw", "in", "-o", "out", "--recursive", "--device", device]
    batch += ["--report", "report.json", "--report", "report.html"]
    runs = []
    for run in (imform, lambda *arguments, status: mpi(3, *arguments, status=status)):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        (tmp_path / "out").mkdir()
        (tmp_path / "out/e.png").write_text("from an earlier run")
        done = run(*batch, status=1)
        page = (tmp_path / "report.html").read_text()
        thumbnails = page.split('id="extras">')[1].split("</script>")[0]
        report = read_report(tmp_path)
        runs.append((contents_of(tmp_path / "out"), outcomes(report), messages(done), thumbnails))
    assert runs[0] == runs[1]
    assert [entry["rank"] for entry in report["files"][:3]] == [0, 1, 2]
    assert report["files"][1]["status"] == "failed" and report["files"][2]["warnings"]
    rows = {row["name"]: row for row in report["files"][2]["stages"]}
    assert rows["decode"]["unit"] == "pixel"
    assert done.stderr.count("6 done, 1 skipped") == 1
    share = max(len(os.sched_getaffinity(0)) // 3, 1)
    assert [rank["local_rank"] for rank in report["ranks"]] == [0, 1, 2]
    assert all(1 <= rank["threads"] <= share for rank in report["ranks"])


# Put before LibRaw, this holds its caller until the batch's last picture is there.
STALL = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>
int libraw_unpack(void *raw) {
    while (access("out/f.png", F_OK) != 0) usleep(1000);
    return ((int (*)(void *))dlsym(RTLD_NEXT, "libraw_unpack"))(raw);
}
"""


@pytest.mark.parametrize("stalled", [0, 1])
def test_files_go_to_the_rank_that_is_free(mpi, tmp_path, stalled):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "stall.so", "-ldl"]
    subprocess.run(build, input=STALL, text=True, check=True)
    (tmp_path / "in").mkdir()
    for name in "abcdef":
        write_dng(tmp_path / f"in/{name}.dng", scene(64, 48).astype(int))
    ranks = [["env", f"LD_PRELOAD={tmp_path}/stall.so"] * (rank == stalled) for rank in (0, 1)]
    options = ["--decoder", "libraw", "--threads", 1, "--device", "cpu", "--verify"]
    done = mpi(ranks, "raw", "in", "-o", "out", *options, "--report", "report.json")
    files = read_report(tmp_path)["files"]
    assert [entry["rank"] for entry in files] == [0, 1] + 4 * [1 - stalled]
    assert all(entry["verify"]["first_beyond"] is None for entry in files)
    assert all(done.stdout.count(entry["input"]) == 1 for entry in files)


def test_more_ranks_than_files(imform, mpi, tmp_path):
    write_raws(tmp_path, "a.dng")
    imform("raw", "a.dng", "-o", "one.tif", "--exposure", 1)
    mpi(3, "raw", "a.dng", "-o", "three.tif", "--exposure", 1, "--save-preset", "preset.json")
    assert (tmp_path / "three.tif").read_bytes() == (tmp_path / "one.tif").read_bytes()
    assert json.loads((tmp_path / "preset.json").read_text())["options"]["exposure"]


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--version"], 0, "imform "),
        (["raw", "a.dng", "-o", "out", "--exposur", 1], 2, "exposur"),
        (["raw", "a.dng", "-o", "b.dng"], 2, "b.dng: "),
        (["raw", "a.dng", "b.dng", "-o", "out", "--device", "gpu:99"], 3, "GPU 99 is not usable"),
    ],
)
def test_it_speaks_once(imform, mpi, tmp_path, arguments, status, text):
    write_raws(tmp_path, "a.dng", "b.dng")
    alone, shared = imform(*arguments, status=status), mpi(2, *arguments, status=status)
    expected = (alone.stdout + alone.stderr).count(text)
    assert (shared.stdout + shared.stderr).count(text) == expected > 0


def test_ranks_with_different_presets_are_refused(mpi, tmp_path):
    write_raws(tmp_path, "a.dng", "other/a.dng")
    (tmp_path / "preset.json").write_text('{"exposure": 1}')
    (tmp_path / "other/preset.json").write_text('{"exposure": 2}')
    arguments = ["raw", "a.dng", "-o", "out", "--preset", "preset.json"]
    done = mpi([[], ["-wdir", tmp_path / "other"]], *arguments, status=2)
    assert "rank 1" in done.stderr and "other options" in done.stderr
    assert not (tmp_path / "out").exists()


def recording(folder, pulses, samples, distance=10e3):
    source = spotlight(distance, pulses, samples)
    clutter = np.random.default_rng(1).normal(size=(pulses, samples, 2)) @ [1, 1j]
    return save(folder, source, source.echoes(TARGETS) + clutter)


def radar_job(folder, kind, split):
    """Few samples for a large grid are split by blocks, and many for a small one by pulses."""
    pulses, samples, count = (23, 32, 150) if split == "blocks" else (401, 96, 50)
    source = recording(folder, pulses, samples, 300 if kind == "beam" else 10e3)
    axis, random = f"-8:8:{16 / (count - 1)!r}", np.random.default_rng(2)
    np.save(folder / "dem.npy", random.uniform(0, 2, (count, count)))
    np.save(folder / "voxels.npy", random.uniform(-8, 8, (count * count, 3)))
    plane = ["--x", axis, "--y", axis]
    profiles = ["--range-step", 0.5, "--carrier", 1e10, "--max-range", 4]
    return {
        "plane": [*source, *plane],
        "beam": [*source, *plane, "--beam", 1],
        "dem": [*source, *plane, "--dem", "dem.npy", "--background", "mean"],
        "voxels": [*source, "--voxels", "voxels.npy"],
        "volume": [*source, "--x", "-8:8:1", "--y", axis, "--z", "0:4:0.2"],
        "profiles": [*source[:3], *source[5:], *plane, *profiles],
    }[kind]


def both_ways(imform, mpi, folder, ranks, *arguments):
    """The job's result from one process and from a team, which must agree."""
    alone = radar.form(imform, folder, *arguments)
    shared = radar.form(lambda *words: mpi(ranks, *words), folder, *arguments)
    assert np.abs(alone.image).max() > 0
    assert error_db(shared.image, alone.image) < -100
    assert shared.report["warnings"] == alone.report["warnings"]
    return alone, shared


def backprojections(formed):
    return sum(row["amount"] for row in formed.report["stages"] if row["name"] == "backproject")


@pytest.mark.parametrize("split", ["pulses", "blocks"])
@pytest.mark.parametrize(
    ("kind", "ranks"),
    [("plane", 3), ("beam", 3), ("dem", 3), ("voxels", 2), ("volume", 3), ("profiles", 2)],
)
def test_a_radar_image_is_the_same(imform, mpi, tmp_path, device, kind, ranks, split):
    arguments = [*radar_job(tmp_path, kind, split), "--device", device]
    alone, shared = both_ways(imform, mpi, tmp_path, ranks, *arguments)
    assert shared.report["split"] == split
    assert backprojections(shared) == backprojections(alone)


@pytest.mark.parametrize(
    ("split", "pulses", "samples", "axis"),
    [("pulses", 2, 4096, "-8:8:2"), ("blocks", 2, 8, "-8:8:1")],
)
def test_more_ranks_than_pulses_or_tiles(imform, mpi, tmp_path, split, pulses, samples, axis):
    arguments = [*recording(tmp_path, pulses, samples), "--x", axis, "--y", axis]
    _, shared = both_ways(imform, mpi, tmp_path, 3, *arguments, "--window", "none")
    assert shared.report["split"] == split


def test_explain_says_which_split_and_why(mpi, tmp_path):
    done = mpi(2, "sar", *radar_job(tmp_path, "plane", "pulses"), "--explain")
    assert done.stdout.count("by pulses: up to 201 pulses on each of 2") == 1
    samples, image = 401 * 96 * 8 / 1024, 50 * 50 * 8 / 1024
    assert f"{samples + image:.0f} KiB read and sent" in done.stdout
    assert f"against {2 * samples + image / 2:.0f} KiB by image blocks" in done.stdout


def test_autofocus_verify_targets_and_bad_samples(imform, mpi, tmp_path, device):
    source = spotlight(pulses=256, samples=128)
    phases = np.random.default_rng(3).uniform(-np.pi, np.pi, (256, 1))
    samples = source.echoes(TARGETS) * np.exp(1j * phases)
    samples[[0, 100, 255], 5] = np.nan
    samples[[3, 250]] = 0
    arguments = [*save(tmp_path, source, samples), "--x", "-16:16:0.25", "--y", "-16:16:0.25"]
    arguments += ["--autofocus", "--verify", "--point-target", "peak", "--device", device]
    alone, shared = both_ways(imform, mpi, tmp_path, 2, *arguments)
    assert shared.report["split"] == "pulses"
    assert shared.report["autofocus"]["rounds"] == alone.report["autofocus"]["rounds"] > 0
    assert shared.report["non_finite_samples"] == 3 and shared.report["empty_pulses"] == 2
    assert shared.report["verify"]["first_beyond"] is None
    assert len(shared.stdout.splitlines()) == len(alone.stdout.splitlines())


def test_the_factorized_method(imform, mpi, tmp_path):
    track = radar.line((-90, -3500, 3500), (90, -3500, 3500), 601)
    source = radar.Radar(track, 9.4e9, 1.5e6, 200, ref=np.linalg.norm(track, axis=1))
    arguments = [*save(tmp_path, source, source.echoes(TARGETS)), "--method", "factorized"]
    arguments += ["--x", "-48:48:0.25", "--y", "-48:48:0.25", "--device", "cpu"]
    _, shared = both_ways(imform, mpi, tmp_path, 3, *arguments)
    assert (shared.report["method"], shared.report["split"]) == ("factorized", "pulses")


@pytest.mark.parametrize(
    ("faulty", "fault", "cause"),
    [(2, "missing", "(rank 2, on "), (1, "other", "other pulses"), (0, "missing", "samples.npy")],
)
def test_a_radar_fault_on_one_rank_ends_all(mpi, tmp_path, faulty, fault, cause):
    arguments = radar_job(tmp_path, "plane", "pulses")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    if fault == "other":
        recording(elsewhere, 401, 96, distance=9e3)
    ranks = [["-wdir", elsewhere if rank == faulty else tmp_path] for rank in range(3)]
    done = mpi(ranks, "sar", *arguments, "-o", "image.npy", status=1)
    assert len(messages(done)) == 1 and cause in done.stderr
    assert not any("image" in name for name in files_in(tmp_path))
