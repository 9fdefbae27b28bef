"""The NVTX ranges, as heard by a stand-in that attaches the way NVIDIA's profilers do."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

LISTENER = r"""
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
static int push(const char *name) { return fprintf(stderr, "push %s\n", name); }
static int pop(void) { return fprintf(stderr, "pop\n"); }
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t tables) {
    const NvtxExportTableCallbacks *callbacks = tables(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
"""


@pytest.fixture
def listener(imform, tmp_path):
    if "without CUDA" in imform("devices").stdout:
        pytest.skip("this build has no CUDA")
    headers = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
    if not shutil.which("cc") or not (headers / "include/nvtx3").exists():
        pytest.skip("a C compiler and NVTX's headers are needed")
    library = tmp_path / "listener.so"
    command = ["cc", "-shared", "-fPIC", f"-I{headers}/include", "-xc", "-", "-o", library]
    subprocess.run(command, input=LISTENER, text=True, check=True)
    return {**os.environ, "NVTX_INJECTION64_PATH": str(library)}


def test_each_stage_is_a_range(imform, tmp_path, listener, point_target, device):
    imform("simulate", "raw", "-o", "in.dng", "--size", "64x48")
    for job in (
        ["raw", "in.dng", "-o", "a.png"],
        ["raw", "in.dng", "-o", "b.png", "--no-fuse"],
        ["sar", *point_target, "-o", "c.png"],
        ["compare", "a.png", "b.png", "--diff", "d.png"],
    ):
        done = imform(*job, "--device", device, "--quiet", "--report", "r.json", env=listener)
        lines = done.stderr.splitlines()
        pushed = [line.split()[1] for line in lines if line.startswith("push ")]
        assert len(pushed) == lines.count("pop")
        rows = json.loads((tmp_path / "r.json").read_text())["files"][0]["stages"]
        assert {row["name"] for row in rows} - {"plan", "upload", "download"} <= set(pushed)
