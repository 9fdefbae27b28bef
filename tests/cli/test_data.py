"""What data/ holds: built-in presets, and the list of recordings."""

import json
import re
from pathlib import Path

import pytest
import recordings

PRESETS = sorted((Path(__file__).resolve().parents[2] / "data" / "presets").glob("*.json"))


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_a_built_in_preset_is_chosen_by_name(imform, preset):
    stated = json.loads(preset.read_text())
    imform(stated["job"], "--preset", preset.stem, "--save-preset", "named.json")
    imform(stated["job"], "--preset", preset, "--save-preset", "file.json")
    named = json.loads((imform.folder / "named.json").read_text())
    assert named == json.loads((imform.folder / "file.json").read_text())
    assert named["options"].keys() == stated["options"].keys()
    assert preset.stem in imform("raw", "--preset", "unheard-of", status=2).stderr


def test_a_file_comes_before_a_built_in_preset_but_a_folder_does_not(imform):
    imform("simulate", "raw", "-o", "a.dng", "--size", "96x64")
    for _ in range(2):
        imform("raw", "a.dng", "-o", "linear", "--preset", "linear", "--overwrite")
    (imform.folder / "linear" / "a.tif").unlink()
    (imform.folder / "linear").rmdir()
    (imform.folder / "linear").write_text('{"format": "jpeg"}')
    imform("raw", "a.dng", "-o", "out", "--preset", "linear")
    assert (imform.folder / "out" / "a.jpg").exists()


def test_every_recording_has_a_checksum_a_source_and_a_licence():
    assert len({row["path"] for row in recordings.ROWS}) == len(recordings.ROWS) > 0
    for row in recordings.ROWS:
        assert re.fullmatch("[0-9a-f]{64}", row["sha256"]) and row["source"] and row["licence"]


@pytest.mark.parametrize("name", sorted({Path(row["path"]).parts[0] for row in recordings.ROWS}))
def test_recordings_match_their_checksums(real_data, name):
    recordings.check(real_data(name).parent, name)


def test_a_changed_recording_is_noticed(tmp_path):
    (tmp_path / "gotcha_reference.npy").write_bytes(b"other")
    with pytest.raises(AssertionError, match="differs"):
        recordings.check(tmp_path, "gotcha_reference.npy")
