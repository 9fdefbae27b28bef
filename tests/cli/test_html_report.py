"""The HTML report, as headless Chromium shows it."""

import base64
import html
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from dng import write_dng
from PIL import Image
from required import skip_without

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")

# What the page shows, and the colour at the middle of each picture.
PROBE = """<script>
const texts = (query) => [...document.querySelectorAll(query)].map((it) => it.textContent);
function middle(image) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.drawImage(image, image.naturalWidth >> 1, image.naturalHeight >> 1, 1, 1, 0, 0, 1, 1);
  const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
  return [image.naturalWidth, image.naturalHeight, red, green, blue];
}
const pictures = (query) => [...document.querySelectorAll(query)].map(middle);
onload = () => {
  document.body.textContent = "PROBE" + JSON.stringify((() => { %s })()) + "PROBE";
};
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Loads report.html, runs a function body in it, and gives what that returns."""
    if not BROWSER:
        skip_without("browser", "Chromium is not installed")

    def run(script):
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert not re.search(r"https?:|\b(src|href)=[\"']", page)
        (tmp_path / "probed.html").write_text(page + PROBE % script, encoding="utf-8")
        quiet = ["--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        places = [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probed.html").as_uri()]
        done = subprocess.run(
            [BROWSER, "--headless", "--dump-dom", *quiet, *places],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        return json.loads(html.unescape(done.stdout.split("PROBE")[1]))

    return run


def save(path, colour, size=(16, 8)):
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", size, colour).save(path)


def test_a_comparison_has_a_slider_and_a_map(imform, browse, tmp_path):
    save(tmp_path / "a.png", (200, 40, 40), (3000, 90))
    save(tmp_path / "b.png", (40, 40, 200), (3000, 90))
    imform("compare", "a.png", "b.png", "--report", "report.html", "--report", "r.json", status=1)
    assert "thumbnails" not in (tmp_path / "r.json").read_text()
    seen = browse("""
        const slider = document.querySelector("input[type=range]");
        slider.value = 250;
        slider.dispatchEvent(new Event("input"));
        return {clip: document.querySelector(".stack img + img").style.clipPath,
                pictures: pictures("#only-file img"), bars: texts("#bars .name"),
                strips: texts("#timeline canvas").length, cells: texts("td")};""")
    assert "75%" in seen["clip"]
    expected = [[1000, 30, *colour] for colour in [(40, 40, 200), (200, 40, 40), (255, 240, 90)]]
    assert np.allclose(seen["pictures"], expected, atol=3)
    assert seen["bars"] == ["decode (cpu)", "measure (cpu)", "thumbnail (cpu)"]
    assert seen["strips"] == 3
    assert seen["cells"][:2] == ["maximum difference", "160"]


def test_names_stay_text(imform, browse, tmp_path):
    names = {
        b"<img src=x onerror=document.write(1)>": "<img src=x onerror=document.write(1)>",
        b"<!--<script>": "<!--<script>",
        b"dir</script><b>": "dir</script><b>",
        b"esc\x1b[31m\nline": r"esc\x1b[31m\x0aline",
        b"bad\xff": r"bad\xff",
        "turn\u202eed".encode(): r"turn\u202eed",
    }
    for side, colour in [("a", "white"), ("b", "black")]:
        (tmp_path / side).mkdir()
        for name in names:
            save(tmp_path / side / os.fsdecode(name + b".png"), colour)
    arguments = ["compare", "a", "b", "--recursive"]
    for done in [
        imform(*arguments, "--report", "report.html", status=1),
        imform(*arguments, "--json", status=1),
    ]:
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert "a/esc\x1b[31m\nline.png" in [pair["a"] for pair in json.loads(done.stdout)["pairs"]]
    seen = browse("""document.querySelector(".card").click();
        return {names: texts(".link"), scripts: texts("script").length,
                pictures: texts("img").length, opened: texts("dialog[open] h2")};""")
    assert sorted(seen["names"]) == sorted(f"a/{shown}.png" for shown in names.values())
    assert (seen["scripts"], seen["pictures"]) == (4, len(names) + 3)
    assert seen["opened"] == ["a/<!--<script>.png against b/<!--<script>.png"]


def test_5000_files_stay_usable_with_failures_first(imform, browse, tmp_path):
    for side in "ab":
        save(tmp_path / side / "0.png", "green")
        for i in range(1, 5000):
            os.link(tmp_path / side / "0.png", tmp_path / side / f"{i}.png")
    (tmp_path / "a/4000.png").unlink()
    (tmp_path / "a/4000.png").write_bytes(b"no picture")
    (tmp_path / "a/3000.png").unlink()
    save(tmp_path / "a/3000.png", "red")
    imform("compare", "a", "b", "--report", "report.html", status=2)
    seen = browse("""
        const first = texts(".card .name"), elements = texts("*").length;
        byId("next").click();
        const range = byId("range").textContent;
        byId("search").value = "4999";
        byId("search").dispatchEvent(new Event("input"));
        return {first, elements, range, found: texts(".card .name"), problems: texts("li"),
                summary: byId("summary").textContent};""")
    assert seen["first"][:3] == ["a/4000.png", "a/3000.png", "a/0.png"]
    assert seen["problems"][0].startswith("a/4000.png: is not a PNG")
    assert seen["summary"].startswith("1 failed · 1 different · 4998 ok")
    assert (seen["range"], seen["found"]) == ("61 to 120 of 5000", ["a/4999.png"])
    assert seen["elements"] < 1000


def test_camera_thumbnails_are_upright(imform, browse, tmp_path):
    samples = np.zeros((40, 60), np.uint16)
    samples[:20, :30] = 4000
    (tmp_path / "in").mkdir()
    for orientation in range(1, 9):
        write_dng(tmp_path / f"in/{orientation}.dng", samples, white=4000, orientation=orientation)
    imform("raw", "in", "-o", "upright", "--neutral")
    options = ["--neutral", "--orientation", "sensor", "--depth", 16, "--verify"]
    imform("raw", "in", "-o", "tagged", *options, "--report", "report.html")
    seen = browse("""
        const pictures = [...document.querySelectorAll(".card img")].map((it) => it.src);
        document.querySelector(".card").click();
        return {pictures, cells: texts("dialog td")};""")
    assert len(seen["pictures"]) == 8 and "demosaic" in seen["cells"]
    for orientation, source in enumerate(seen["pictures"], 1):
        shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))), float)
        assert abs(shown - Image.open(tmp_path / f"upright/{orientation}.png")).mean() < 3


def test_a_radar_image_has_a_thumbnail_whatever_its_outputs(imform, browse, tmp_path, point_target):
    grid = ["--x", "-1:1:0.05", "--y", "-0.5:0.5:0.05"]
    imform("sar", *point_target, *grid, "-o", "image.npy", "--report", "report.html")
    seen = browse("""return {pictures: pictures("img"), bars: texts("#bars .name")};""")
    assert np.allclose(seen["pictures"], [[41, 21, 255, 255, 255]], atol=[0, 0, 15, 15, 15])
    assert "backproject (cpu)" in seen["bars"]
