"""What `cmake --install` gives, tried in a prefix that has been moved since."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

pytestmark = pytest.mark.unsanitized

EXAMPLES = sorted((ROOT / "examples").glob("*.c"))
CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(imform {version} REQUIRED)
foreach(source {sources})
  cmake_path(GET source STEM name)
  add_executable(${{name}} ${{source}})
  target_link_libraries(${{name}} PRIVATE imform::imform m)
endforeach()
"""


def run(*words, cwd=None, status=0, **environment):
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def need(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not in a build folder")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", PROGRAM.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def library(prefix):
    return next(prefix.rglob("libimform.so"))


@pytest.fixture
def version():
    return run(PROGRAM, "--version").stdout.split()[1]


def test_both_jobs_run_from_the_installed_program(prefix, tmp_path):
    for line in [
        "simulate raw -o chart.dng --size 300x200",
        "raw chart.dng -o chart.png --decoder libraw --report chart.html",
        "simulate sar -o echoes.cphd --scene points --pulses 128 --samples 128",
        "sar echoes.cphd -o radar.png",
    ]:
        run(prefix / "bin/imform", *line.split(), cwd=tmp_path)
    for name in ["chart.png", "radar.png"]:
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_the_program_loads_no_library_that_would_slow_its_start(prefix):
    loaded = run("ldd", prefix / "bin/imform").stdout
    assert "libc.so" in loaded
    assert not re.search(r"lib(imform|mpi|matio|geotiff|cuda)", loaded)


def test_the_library_exports_what_the_headers_declare(prefix, library, version):
    headers = "".join(path.read_text() for path in prefix.glob("include/imform/*.h"))
    declared = set(re.findall(r"^IMFORM_API[^(;]*\b(imform_\w+)\(", headers, re.MULTILINE))
    listing = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).stdout
    assert "imform_raw" in declared
    assert set(listing.split()) == declared
    assert f"[libimform.so.{version.split('.')[0]}]" in run("readelf", "-d", library).stdout


@pytest.mark.parametrize("language", ["c -std=c99", "c++"])
def test_each_header_stands_alone(prefix, language):
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{prefix}/include"]
    headers = sorted(prefix.glob("include/imform/*.h"))
    assert headers
    run("cc", *flags, "-x", *language.split(), *headers)


def test_examples_build_with_pkg_config(library, version, tmp_path):
    search = {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", f"imform = {version}", **search).stdout
    assert len(EXAMPLES) >= 2
    for source in EXAMPLES:
        folder = tmp_path / source.stem
        folder.mkdir()
        run("cc", "-Wall", "-Werror", source, *shlex.split(flags), "-lm", cwd=folder)
        run("./a.out", cwd=folder, LD_LIBRARY_PATH=str(library.parent))


def test_examples_build_with_find_package(prefix, version, tmp_path):
    sources = " ".join(f'"{source}"' for source in EXAMPLES)
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER.format(version=version, sources=sources))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert len(EXAMPLES) >= 2
    for source in EXAMPLES:
        (tmp_path / source.stem).mkdir()
        run(tmp_path / "build" / source.stem, cwd=tmp_path / source.stem)


def test_the_documents_are_installed(prefix):
    for name in ["LICENSE", "README.md", "docs/options.md", "docs/pictures/radar.jpg"]:
        assert (prefix / "share/doc/imform" / name).read_bytes() == (ROOT / name).read_bytes()


def test_the_manual_page_renders_with_every_option(prefix):
    need("groff")
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/imform.1")
    assert page.stderr == ""
    listed = set(re.findall(r"^ {7}(--\S+)", page.stdout, re.MULTILINE))
    for command in ["raw", "sar", "compare", "simulate sar", "bench"]:
        help_text = run(PROGRAM, *command.split(), "--help").stdout
        assert set() < set(re.findall(r"^  (--\S+)", help_text, re.MULTILINE)) < listed


SHELLS = {
    "bash": ("bash --norc -i", "source {}/share/bash-completion/completions/imform"),
    "zsh": ("zsh -fi", "fpath+={}/share/zsh/site-functions; autoload compinit; compinit -uD"),
}
COMPLETIONS = {
    "com\t": "compare",
    "simulate s\t--pul\t9": "simulate sar --pulses 9",
    "raw --demos\tbal\t": "raw --demosaic balanced",
    "raw --format=j\t": "raw --format jpeg",
    "raw a\t-o fo\t": "raw a picture.nef -o folder",
    "sar --no-f\ttr\t--device g\t": "sar --no-fuse track.csv --device gpu",
    "sar --ref-range or\t--positions t\t": "sar --ref-range origin --positions track.csv",
    "sar --ref-range t\t": "sar --ref-range track.csv",
    "sar --threads t\t": "sar --threads t",
    "sar --demos\t": "sar --demos",
    "bench raw --demos\tf\t": "bench raw --demosaic fast",
    "bench --qui\t": "bench --quick",
    "bench tr\t": "bench track.csv",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(prefix, shell, tmp_path):
    need(shell)
    (tmp_path / "folder").mkdir()
    (tmp_path / "a picture.nef").touch()
    (tmp_path / "track.csv").touch()
    command, loading = SHELLS[shell]
    lines = [loading.format(prefix), 'imform() { echo "$*" >>heard; }']
    lines += [f"imform {keys}" for keys in COMPLETIONS]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "\n".join([*lines, "exit\n"]).encode())
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    plain = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "dumb", "PS1": ""}
    subprocess.run(
        command.split(), cwd=tmp_path, env=plain, start_new_session=True, timeout=60, **streams
    )
    os.close(keyboard)
    os.close(terminal)
    heard = (tmp_path / "heard").read_text().replace("=", " ").replace("/", "").splitlines()
    assert heard == list(COMPLETIONS.values())


def test_the_generated_files_are_current(tmp_path):
    run(sys.executable, ROOT / "tools/reference/generate.py", PROGRAM, "--into", tmp_path)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert len(made) == 4
    stale = [name for name in made if (tmp_path / name).read_bytes() != (ROOT / name).read_bytes()]
    assert not stale, "run ./dev reference"


def test_missing_libraries_are_named_by_their_packages(tmp_path):
    """pkg-config is shown every module but two."""
    folders = run("pkg-config", "--variable", "pc_path", "pkg-config").stdout.strip().split(":")
    modules = {path.name: path for folder in folders for path in Path(folder).glob("*.pc")}
    for name in modules.keys() - {"libisal.pc", "jansson.pc"}:
        (tmp_path / name).symlink_to(modules[name])
    search = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    done = run("cmake", "-S", ROOT, "-B", tmp_path / "build", status=1, **search)
    assert "sudo apt install libisal-dev libjansson-dev\n" in done.stderr


def test_no_name_is_defined_twice():
    """The linker would take either one from the archives, without a word."""
    need("nm")
    archives = sorted(PROGRAM.parent.glob("*/libimform_*.a"))
    if not archives:
        pytest.skip("the program is not in a build folder")
    listing = run("nm", "--defined-only", "--extern-only", *archives).stdout
    counts = Counter(re.findall(r" [BDRT] (imf\w+)$", listing, re.MULTILINE))
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []
