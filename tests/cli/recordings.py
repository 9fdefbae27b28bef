"""The list of public recordings in data/recordings.tsv."""

import csv
import functools
import hashlib
from pathlib import Path

LIST = Path(__file__).resolve().parents[2] / "data" / "recordings.tsv"
ROWS = list(csv.DictReader(LIST.read_text().splitlines(), delimiter="\t"))


def under(name):
    """The rows of a file, or of all the files in a folder."""
    return [row for row in ROWS if Path(row["path"]).is_relative_to(name)]


@functools.cache
def check(folder, name):
    for row in under(name):
        found = hashlib.sha256((folder / row["path"]).read_bytes()).hexdigest()
        assert found == row["sha256"], f"{row['path']} differs from the one in {LIST}"
