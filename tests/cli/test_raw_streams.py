"""--frames, --name, standard input and output, and bare frames for ffmpeg."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from batches import contents_of, files_in, read_report, scene, write_raws
from dng import ASCII, write_dng
from pictures import read_picture
from required import skip_without

DUMP = ("--size", "96x64", "--packing", "u16le", "--cfa", "RGGB", "--white", 4095)
FRAMES = np.array([scene(96, 64, seed) for seed in range(12)]).astype("<u2")
FRAME_BYTES = 96 * 64 * 3


@pytest.fixture
def pipe(program, tmp_path):
    """Runs `imform raw` with bytes on both standard streams."""

    def run(data, *arguments, status=0):
        command = [program, "raw", *map(str, arguments)]
        done = subprocess.run(
            command, input=data, cwd=tmp_path, capture_output=True, timeout=60, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stdout, done.stderr.decode()

    return run


@pytest.fixture
def pictures(imform, tmp_path):
    """Each frame, developed from a file of its own."""
    (tmp_path / "single").mkdir()
    for number, frame in enumerate(FRAMES):
        frame.tofile(tmp_path / f"single/{number:02}.raw")
    imform("raw", "single", "-o", "single", *DUMP, "--device", "cpu")
    return np.array([read_picture(path) for path in sorted(tmp_path.glob("single/*.png"))])


@pytest.mark.parametrize(
    ("frames", "numbers"), [("all", range(12)), ("3:5", [3, 4]), ("11:", [11])]
)
@pytest.mark.parametrize("name", ["a.raw", "a.tif"])
def test_frames_of_a_file(imform, tmp_path, pictures, name, frames, numbers):
    FRAMES.tofile(tmp_path / "a.raw")
    tifffile.imwrite(tmp_path / "a.tif", FRAMES, photometric="minisblack")
    options = (*(DUMP if name == "a.raw" else DUMP[4:]), "--frames", frames)
    warnings = imform("raw", name, "-o", "out", *options, "--quiet").stderr
    assert "frames" not in warnings and warnings.count("no white balance") == 1
    assert files_in(tmp_path / "out") == [f"a-{number:06}.png" for number in numbers]
    for number in numbers:
        assert np.array_equal(read_picture(tmp_path / f"out/a-{number:06}.png"), pictures[number])
    imform("raw", name, "-o", "out", *options, "--report", "report.json")
    found = [(entry["frame"], entry["status"]) for entry in read_report(tmp_path)["files"]]
    assert found == [(number, "skipped") for number in numbers]


def test_frames_of_a_dng(imform, tmp_path):
    """It has more than the 64 directories that other searches of a TIFF stop at."""
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(tmp_path / "a.dng") as file:
        for number in range(70):
            frame = np.full((16, 24), 500 * (number + 1), "u2")
            file.write(frame, photometric="cfa", extratags=tags, metadata=None)
    linear = ("--neutral", "--tone", "linear", "--wb", "none", "--depth", 16)
    imform("raw", "a.dng", "-o", "a.rgb", *linear)
    found = np.fromfile(tmp_path / "a.rgb", "<u2").reshape(70, -1)
    assert np.abs(found - 500 * np.arange(1, 71)[:, None]).max() <= 1


def test_frames_that_do_not_fit(imform, tmp_path):
    (tmp_path / "a.raw").write_bytes(FRAMES[:3].tobytes()[:-10])
    command = ("raw", "a.raw", *DUMP, "--overwrite", "--frames")
    assert "no whole frame" in imform(*command, "all", "-o", "out").stderr
    assert "only 2 of the 5" in imform(*command, "1:5", "-o", "out").stderr
    assert "has no frame 2" in imform(*command, "2:", "-o", "out", status=1).stderr
    assert "name a directory" in imform(*command, "all", "-o", "a.png", status=2).stderr
    assert "such as 0:10" in imform(*command, "3:3", "-o", "out", status=2).stderr


def test_a_later_frame_of_an_unreadable_input_fails_with_the_cause(pipe, tmp_path):
    FRAMES.tofile(tmp_path / "a.raw")
    for source in ("a.raw", "-"):
        command = (source, "-o", "out", "--size", "96x64", "--cfa", "RGGB", "--frames", "3:5")
        said = pipe(FRAMES.tobytes(), *command, status=1)[1]
        assert said.count("give --packing") == 1 and "frame" not in said


@pytest.mark.parametrize("white", [(), ("--white", 100)])
def test_frames_give_one_warning_of_the_white_level(pipe, tmp_path, white):
    data = (FRAMES[:3] + np.arange(3, dtype="u2")[:, None, None] * 900).tobytes()
    (tmp_path / "a.raw").write_bytes(data)
    for source in ("a.raw", "-"):
        said = pipe(data, source, "-o", "-", "--format", "rgb", *DUMP[:6], *white)[1]
        assert said.count("white level") == 1


def test_frames_that_are_stored_as_channels_get_a_warning(imform, tmp_path):
    for second, warned in ((FRAMES[1], True), (FRAMES[1] * 0 + 65535, False)):
        layout = {"photometric": "minisblack", "planarconfig": "separate"}
        tifffile.imwrite(tmp_path / "a.tif", np.array([FRAMES[0], second]), **layout)
        said = imform("raw", "a.tif", "-o", "a.png", *DUMP[4:], "--overwrite").stderr
        assert ("first of its 2 channels" in said) == warned


@pytest.mark.parametrize("options", [("--threads", 8), ("--memory", "2M"), ("--offset", 5)])
def test_a_stream_keeps_its_order(pipe, tmp_path, pictures, device, options):
    data = b"head!" * (options[0] == "--offset") + FRAMES.tobytes()
    (tmp_path / "a.raw").write_bytes(data)
    for source in ("-", "a.raw"):
        output, _ = pipe(
            data, source, "-o", "-", "--format", "rgb", *DUMP, *options, "--device", device
        )
        found = np.frombuffer(output, "u1").reshape(pictures.shape)
        assert np.abs(found.astype(int) - pictures).max() <= (device == "gpu")
    assert not (tmp_path / "-").exists()


def test_frames_from_standard_input_into_a_folder(pipe, tmp_path, pictures):
    command = ("-", "-o", "out", *DUMP, "--frames", "2:4")
    pipe(FRAMES.tobytes(), *command)
    assert files_in(tmp_path / "out") == ["stdin-000002.png", "stdin-000003.png"]
    assert np.array_equal(read_picture(tmp_path / "out/stdin-000003.png"), pictures[3])
    pipe(FRAMES.tobytes(), *command)
    assert "another file" in pipe(FRAMES[::-1].tobytes(), *command, status=1)[1]
    assert "--frames all" in pipe(FRAMES.tobytes(), "-", "-o", "a.png", *DUMP)[1]


def test_a_stream_that_is_cut_or_empty_fails(pipe):
    command = ("-", "-o", "-", "--format", "rgb", *DUMP, "--frames", "all")
    output, message = pipe(FRAMES.tobytes()[:-100], *command, status=1)
    assert len(output) == 11 * FRAME_BYTES and "too short" in message
    assert "empty" in pipe(b"", *command, status=1)[1]


@pytest.mark.parametrize("kind", ["png", "tiff", "jpeg"])
def test_a_file_through_both_pipes(pipe, tmp_path, kind):
    write_raws(tmp_path, "a.dng")
    pipe(b"", "a.dng", "-o", "out", "--format", kind)
    output, _ = pipe(
        (tmp_path / "a.dng").read_bytes(), "-", "-o", "-", "--format", kind, "--verify"
    )
    assert [output] == list(contents_of(tmp_path / "out").values())


def test_a_stack_from_standard_input(pipe, pictures):
    stack = io.BytesIO()
    tifffile.imwrite(stack, FRAMES, photometric="minisblack")
    output, _ = pipe(stack.getvalue(), "-", "-o", "-", "--format", "rgb", *DUMP[4:])
    assert output == pictures.tobytes()


def test_a_stream_leaves_out_what_fails_or_has_another_size(pipe, tmp_path):
    write_raws(tmp_path, "a.dng", "d.dng", size=(96, 64))
    write_raws(tmp_path, "b.dng", size=(64, 96))
    (tmp_path / "c.dng").write_bytes(b"damaged")
    output, message = pipe(b"", ".", "-o", "-", "--format", "rgb", status=1)
    assert len(output) == 2 * FRAME_BYTES and "left out of a stream of 96x64 rgb24" in message


def test_a_reader_that_leaves_ends_the_run(program):
    command = [program, "raw", "-", "-o", "-", "--format", "rgb", *map(str, DUMP)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        open("/dev/zero", "rb") as endless,
        subprocess.Popen(command, stdin=endless, **pipes) as run,
    ):
        assert len(run.stdout.read(FRAME_BYTES)) == FRAME_BYTES
        run.stdout.close()
        assert run.wait(60) == 1 and b"closed by the program that reads it" in run.stderr.read()


@pytest.mark.unsanitized
def test_ffmpeg_on_both_sides(program, tmp_path, pictures):
    if not shutil.which("ffmpeg"):
        skip_without("ffmpeg", "ffmpeg is not installed")
    for number, frame in enumerate(FRAMES):
        tifffile.imwrite(tmp_path / f"{number}.tif", frame)
    script = (
        "ffmpeg -v error -i %d.tif -f rawvideo -pix_fmt gray16le - | "
        f'"$0" raw - -o - --format rgb --device cpu {" ".join(map(str, DUMP))} | '
        "ffmpeg -v error -f rawvideo -pixel_format rgb24 -video_size 96x64 -i - -c:v ffv1 a.mkv && "
        "ffmpeg -v error -i a.mkv -f rawvideo -pix_fmt rgb24 -"
    )
    output = subprocess.check_output(
        ["bash", "-o", "pipefail", "-c", script, program], cwd=tmp_path
    )
    assert output == pictures.tobytes()


def write_shot(path, make, model, time):
    tags = {271: (ASCII, make), 272: (ASCII, model), 306: (ASCII, time)}
    write_dng(path, scene(32, 24, len(model)), tags=tags)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{seq}_{name}", ["0001_a.png", "0002_b.png"]),
        ("{year}/{month}/{day}-{seq:2}", ["2024/05/31-01.png", "2024/05/31-02.png"]),
        ("{date}_{time}", ["2024-05-31_142305.a.dng.png", "2024-05-31_142305.b.dng.png"]),
        ("{camera}", ["NIKON_D2H.png", "SONY_ILCE-7M4.png"]),
    ],
)
def test_names_from_a_template(imform, tmp_path, template, names):
    write_shot(tmp_path / "a.dng", "NIKON CORPORATION", "NIKON D2H", "2024:05:31 14:23:05")
    write_shot(tmp_path / "b.dng", "SONY", "ILCE-7M4", "2024:05:31 14:23:05")
    imform("raw", "a.dng", "b.dng", "-o", "out", "--name", template)
    assert files_in(tmp_path / "out") == names
    assert "2 skipped" in imform("raw", "a.dng", "b.dng", "-o", "out", "--name", template).stderr


def test_text_from_a_file_stays_in_the_folder(imform, tmp_path):
    write_shot(tmp_path / "...dng", "..", "../../x", "../../../../../../a")
    imform("raw", "...dng", "-o", "deep/out", "--name", "{name}/{camera}/{date}")
    assert files_in(tmp_path) == ["...dng", "deep/out/_../______x/undated.png"]


@pytest.mark.parametrize(
    "template", ["../{name}", "/{name}", "{nmae}", "{name", "a}", "{name}.jpg", ""]
)
def test_a_bad_template_is_refused(imform, tmp_path, template):
    write_raws(tmp_path, "a.dng")
    assert "--name" in imform("raw", "a.dng", "-o", "out", "--name", template, status=2).stderr
