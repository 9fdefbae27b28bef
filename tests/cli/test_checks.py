"""The project's own checks, and its choice of GPUs to build for."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest
from required import skip_without

ROOT = Path(__file__).resolve().parents[2]


def test_the_lint_finds_folders_that_include_each_other(tmp_path):
    include_circle = runpy.run_path(str(ROOT / "tools" / "lint.py"))["include_circle"]
    texts = {"a/a.h": "a/b/b.h", "a/b/b.h": "c/c.h", "c/c.h": "c/d.h", "c/d.h": "stdio.h"}
    for name, header in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    files = [tmp_path / name for name in texts]
    assert include_circle(tmp_path, files) == []
    (tmp_path / "c/d.h").write_text('#include "../a/a.h"\n')
    assert sorted(include_circle(tmp_path, files)) == [
        "a/a.h includes a/b/b.h",
        "a/b/b.h includes c/c.h",
        "c/d.h includes ../a/a.h",
    ]


def test_what_is_required_fails_and_the_rest_is_skipped(monkeypatch):
    monkeypatch.setenv("IMFORM_REQUIRE", "gpu,data")
    with pytest.raises(pytest.fail.Exception):
        skip_without("data", "it is absent")
    with pytest.raises(pytest.skip.Exception):
        skip_without("browser", "it is absent")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the families differ on Arm")
@pytest.mark.parametrize(
    ("this_machine", "gpus", "expected"),
    [
        ("OFF", "8.6", "75-real;80-real;90-real;90-virtual"),
        ("ON", "8.6 8.6", "86-real"),
        ("ON", "12.0", "90-virtual"),
        ("ON", "", None),
    ],
)
def test_the_gpus_to_build_for(tmp_path, this_machine, gpus, expected):
    """Stand-ins for the two tools, and a script that stops where CMake would enable CUDA."""
    tools = {"nvcc": "release 12.0 sm_75 sm_80 sm_86 sm_90", "nvidia-smi": gpus}
    for name, words in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf '%s\\n' {words}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "choose.cmake").write_text(
        "cmake_minimum_required(VERSION 3.22)\n"
        "macro(enable_language)\nendmacro()\n"
        f'include("{ROOT}/cmake/Cuda.cmake")\n'
    )
    settings = ["-DIMFORM_CUDA=ON", f"-DIMFORM_THIS_MACHINE={this_machine}"]
    settings += [f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc"]
    printed = subprocess.check_output(
        ["cmake", *settings, "-P", tmp_path / "choose.cmake"],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        text=True,
    )
    chosen = re.search(r"building for GPUs (\S+)", printed)
    assert (chosen[1] if chosen else None) == expected
