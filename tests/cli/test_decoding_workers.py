"""LibRaw runs in worker processes, so that its crashes and hangs fail one file only."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from camera import noise
from dng import write_dng

# Put before LibRaw, this makes it crash or hang on files with telling names.
FAULTS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static int is_open(const char *word) {
    for (int descriptor = 0; descriptor < 64; descriptor++) {
        char link[32], path[4096] = "/";
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, path + 1, sizeof path - 2) > 0 && strstr(strrchr(path, '/'), word))
            return 1;
    }
    return 0;
}
int libraw_COLOR(void *raw, int y, int x) {
    if (y + x == 0 && is_open("abort")) raise(SIGABRT);
    return ((int (*)(void *, int, int))dlsym(RTLD_NEXT, "libraw_COLOR"))(raw, y, x);
}
int libraw_unpack(void *raw) {
    puts("chatter"), fflush(stdout), fputs("chatter\n", stderr);
    if (is_open("crash")) raise(SIGSEGV);
    while (is_open("hang")) pause();
    return ((int (*)(void *))dlsym(RTLD_NEXT, "libraw_unpack"))(raw);
}
"""
BATCH = ("raw", "in", "-o", "out", "--decoder", "libraw", "--device", "cpu", "--report", "r.json")


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """An environment in which LibRaw has the faults above."""
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library, "-ldl"]
    subprocess.run(command, input=FAULTS, text=True, check=True)
    return os.environ | {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def make_inputs(folder, names):
    (folder / "in").mkdir()
    data = write_dng(folder / "sample.dng", noise((48, 64))).read_bytes()
    for name in names:
        (folder / "in" / f"{name}.dng").write_bytes(data)


def failures(folder):
    files = json.loads((folder / "r.json").read_text())["files"]
    assert all((folder / f["output"]).exists() for f in files if f["status"] == "ok")
    assert not any(f["warnings"] for f in files)
    return {Path(f["input"]).stem: f["error"] for f in files if f["status"] != "ok"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def facts_of(process):
    """The name, state and parent of a process; None once it is dead."""
    try:
        name, rest = Path(f"/proc/{process}/stat").read_text().split("(", 1)[1].rsplit(")", 1)
    except OSError:
        return None
    state, parent = rest.split()[:2]
    return None if state == "Z" else (name, state, int(parent))


def workers_of(run):
    processes = [int(entry) for entry in os.listdir("/proc") if entry.isdigit()]
    return [p for p in processes if (facts_of(p) or ())[::2] == ("imform-decoder", run.pid)]


@pytest.fixture
def start(program, tmp_path, faulty):
    runs = []

    def begin(*options):
        runs.append(subprocess.Popen([program, *BATCH, *options], cwd=tmp_path, env=faulty))
        return runs[-1], wait_for(lambda: workers_of(runs[-1]))[0]

    yield begin
    for run in runs:
        run.kill()
        run.wait()


def test_crashes_and_hangs_fail_their_files_only(imform, tmp_path, faulty):
    make_inputs(tmp_path, ["a", "b-crash", "c", "d-hang", "e", "f-abort", "g"])
    done = imform(*BATCH, "--decode-timeout", 2, env=faulty, status=1)
    failed = failures(tmp_path)
    assert sorted(failed) == ["b-crash", "d-hang", "f-abort"]
    assert "crashed" in failed["b-crash"] and "--decode-timeout" in failed["d-hang"]
    assert "chatter" not in done.stdout + done.stderr


def test_sixteen_threads_within_64_descriptors(imform, tmp_path, faulty):
    names = [f"{i:03}-crash" if i % 10 == 0 else f"{i:03}" for i in range(150)]
    make_inputs(tmp_path, names)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    imform(*BATCH, "--threads", 16, env=faulty, preexec_fn=limit, status=1)
    assert sorted(failures(tmp_path)) == names[::10]


@pytest.mark.parametrize("sent, cause", [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "finish")])
def test_a_worker_that_is_killed_or_stopped(start, tmp_path, sent, cause):
    make_inputs(tmp_path, ["a-hang", "b", "c"])
    run, worker = start("--threads", "1", "--decode-timeout", "3")
    wait_for(
        lambda: any(f.resolve().stem == "a-hang" for f in Path(f"/proc/{worker}/fd").iterdir())
    )
    os.kill(worker, sent)
    assert run.wait(60) == 1
    assert list(failures(tmp_path)) == ["a-hang"]
    assert cause in failures(tmp_path)["a-hang"]
    assert facts_of(worker) is None


def test_a_hung_worker_dies_with_its_parent(start, tmp_path):
    make_inputs(tmp_path, ["a-hang"])
    run, worker = start()
    run.kill()
    wait_for(lambda: facts_of(worker) is None)
