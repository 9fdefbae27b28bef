"""What all commands share: help, option syntax, presets, exit statuses, reports, progress."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import time

import pytest
from batches import contents_of, files_in, freeze_when, read_report, write_raws


@pytest.fixture(autouse=True)
def raw(tmp_path):
    write_raws(tmp_path, "a.dng")


@pytest.fixture
def picture(imform, tmp_path):
    """The bytes of the picture that some options give."""

    def develop(*options):
        imform("raw", "a.dng", "-o", "a.png", "--overwrite", *options)
        return (tmp_path / "a.png").read_bytes()

    return develop


def test_every_listed_command_has_help(imform):
    commands = re.findall(r"^  (\w+(?: \w+)?)  ", imform("--help").stdout, re.MULTILINE)
    assert {"raw", "compare", "devices"} <= set(commands)
    for command in commands:
        page = imform(*command.split(), "--help").stdout
        assert f"usage: imform {command}" in page
        assert page == imform("help", *command.split()).stdout
        assert max(map(len, page.splitlines())) <= 100


def test_help_gives_values_and_defaults(imform):
    page = " ".join(imform("raw", "-h").stdout.split())
    assert "--format png|tiff|jpeg" in page and "Default: 90." in page


def test_version(imform):
    assert re.fullmatch(r"imform \d+\.\d+\.\d+\nLibRaw 0\.\d+.*\n", imform("--version").stdout)


def test_idle_threads_soon_sleep_unless_the_user_says_otherwise(imform, program):
    if b"GOMP_SPINCOUNT = " not in program.read_bytes():
        pytest.skip("gcc's OpenMP runtime is not linked statically")
    shown = {"OMP_DISPLAY_ENV": "verbose"}
    assert "SPINCOUNT = '2000'" in imform("--version", env=shown).stderr
    chosen = {**shown, "OMP_WAIT_POLICY": "passive"}
    assert "SPINCOUNT = '2000'" not in imform("--version", env=chosen).stderr


def test_values_follow_a_space_or_an_equals_sign_and_may_be_negative(picture):
    assert picture("--exposure", "-1") == picture("--exposure=-1") != picture()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "usage: imform COMMAND"),
        ("develop", "unknown or incomplete command: develop"),
        ("raw -o out", "an input is missing"),
        ("raw a.dng", "add -o"),
        ("raw a.dng -o", "a name must follow -o"),
        ("raw a.dng -o a -o b", "one -o too many"),
        ("raw a.dng -o out --qualty 80", "did you mean --quality?"),
        ("raw a.dng -o out --format jepg", "did you mean 'jpeg'?"),
        ("raw a.dng -o out --quality 101", "from 1 to 100"),
        ("raw a.dng -o out --quality", "needs a value"),
        ("raw a.dng -o out --memory lots", "such as 512M"),
        ("raw a.dng -o out --device cpu,demosiac=gpu", "did you mean 'demosaic'?"),
        ("raw a.dng -o out --save-stage colour", "did you mean 'color'?"),
        ("raw a.dng -o out.tif --device encode=gpu", "no GPU version"),
        ("raw a.dng -o out --report r.txt", ".json"),
        ("raw a.dng -o out --preset none.json", "none.json"),
    ],
)
def test_wrong_usage_is_explained_before_any_work(imform, tmp_path, arguments, message):
    done = imform(*arguments.split(), status=2)
    assert message in done.stderr and not done.stdout
    assert os.listdir(tmp_path) == ["a.dng"]


@pytest.mark.parametrize("spec", ["gpu:99", "cpu,demosaic=gpu:99"])
def test_a_gpu_asked_for_by_name_is_never_replaced(imform, tmp_path, spec):
    done = imform("raw", "a.dng", "-o", "out", "--device", spec, status=3)
    assert done.stderr.count("GPU 99 is not usable") == 1
    assert os.listdir(tmp_path) == ["a.dng"]


def test_a_preset_holds_options_and_the_command_line_wins(imform, tmp_path, picture):
    imform("raw", "--exposure", 1, "--depth", 16, "--overwrite", "--save-preset", "p.json")
    assert "overwrite" not in json.loads((tmp_path / "p.json").read_text())
    assert picture("--preset", "p.json") == picture("--exposure", 1, "--depth", 16)
    assert picture("--exposure", 0, "--preset", "p.json") == picture("--depth", 16)


def test_a_saved_preset_replaces_only_what_it_may(imform, tmp_path):
    imform("raw", "--exposure", 1, "--save-preset", "p.json")
    before = contents_of(tmp_path)
    for arguments, cause in [
        (["p.json"], "use --overwrite"),
        (["./p.json", "--preset", "p.json", "--overwrite"], "is an input"),
        (["a.dng", "--overwrite"], "is not a saved preset"),
    ]:
        assert cause in imform("raw", "--depth", 16, "--save-preset", *arguments, status=2).stderr
    assert contents_of(tmp_path) == before
    imform("raw", "--depth", 16, "--save-preset", "p.json", "--overwrite")
    assert json.loads((tmp_path / "p.json").read_text())["options"] == {"depth": "16"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rwa a.dng", "`imform raw`"),
        ("comapre", "`imform compare`"),
        ("simulate rwa", "`imform simulate raw`"),
        ("simulat sar", "`imform simulate sar`"),
        ("raw a.dng --ouput b.png", "--output?"),
        ("raw --exposure atuo", "'auto'?"),
        ("sar --ref-range orign", "'origin'?"),
        ("sar --point-target paek", "'peak'?"),
    ],
)
def test_a_slip_of_the_fingers_gets_a_suggestion(imform, typed, meant):
    assert f"id you mean {meant}" in imform(*typed.split(), status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_preset_may_come_from_any_editor(tmp_path, picture, encoding):
    (tmp_path / "p.json").write_bytes(
        '{\r\n"exposure": 0.5, "depth": 16.0\r\n}\r\n'.encode(encoding)
    )
    assert picture("--preset", "p.json") == picture("--exposure", 0.5, "--depth", 16)


def test_the_report_has_a_row_for_each_group(imform, tmp_path, device):
    (tmp_path / "report.json").write_text('{"version": 1, "wall_ms": 0}')
    reports = ("--report", "report.json", "--report", "again.json")
    done = imform("raw", "a.dng", "-o", "out", "--device", device, *reports)
    report = read_report(tmp_path)
    assert report == json.loads((tmp_path / "again.json").read_text()) and report["version"] == 1
    (entry,) = report["files"]
    outcome = [entry[key] for key in ("input", "output", "status", "warnings")]
    assert outcome == ["a.dng", "out/a.png", "ok", []]
    rows = {row["name"]: row for row in entry["stages"]}
    assert rows["decode"]["device"] == "cpu"  # The file holds floats.
    assert rows["encode"]["device"] == device
    assert [row["device"] for name, row in rows.items() if "demosaic" in name] == [device]
    assert ({"gpu-start", "upload", "download"} <= set(rows)) == (device == "gpu")
    assert all(0 < row["ms"] < report["wall_ms"] for row in rows.values())
    assert all(name in done.stderr for name in rows) and not done.stdout


def test_quiet_leaves_only_warnings_and_errors(imform):
    assert imform("raw", "a.dng", "-o", "a.png", "--quiet").stderr == ""
    warning = imform("raw", "a.dng", "-o", "b.png", "--quiet", "--quality", 80).stderr
    assert warning == "imform: warning: --quality has no effect on PNG\n"


def test_file_names_cannot_steer_the_terminal(imform):
    message = imform("raw", "\x1b[2J.dng", "-o", "out", status=1).stderr
    assert "\x1b" not in message and "[2J.dng" in message


def output_of_long_run(program, folder, ends, *options):
    """Holds a run up in its first picture, for longer than a bar waits to appear."""
    reading, writing = ends
    write_raws(folder / "in", "a.dng", "b.dng", size=(600, 500))
    command = [program, "raw", "in", "-o", "out", "--compress", "small", "--threads", "1"]
    with subprocess.Popen([*command, *options], cwd=folder, stderr=writing) as process:
        os.close(writing)
        freeze_when(process, lambda: files_in(folder / "out"))
        time.sleep(0.4)
        process.send_signal(signal.SIGCONT)
        output = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while piece := os.read(reading, 4096):
                output += piece
    os.close(reading)
    assert process.returncode == 0
    return output.decode()


def test_a_terminal_shows_a_bar_and_clears_it(program, tmp_path):
    output = output_of_long_run(program, tmp_path, pty.openpty())
    percentages = [int(number) for number in re.findall(r"\r\[[#.]+\] +(\d+)%", output)]
    assert percentages and percentages == sorted(percentages)
    assert "\r\x1b[Kstage" in output


def test_quiet_shows_no_bar(program, tmp_path):
    assert output_of_long_run(program, tmp_path, pty.openpty(), "--quiet") == ""


def test_a_pipe_gets_no_bar(program, tmp_path):
    assert output_of_long_run(program, tmp_path, os.pipe()).startswith("stage")
