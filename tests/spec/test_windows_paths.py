"""The way from a file URI to a file, by the rules of Windows."""

import ntpath
from pathlib import Path
from types import SimpleNamespace

import pytest

from stationcheck.validate import schema_finder


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("file:///C:/work/my%20schemas/b.json", [r"my schemas\b.json"]),
        ("file://localhost/C:/work/b.json", ["b.json"]),
        ("file:///D:/other/b.json", [r"D:\other\b.json"]),
        ("file://ours/schemas/b.json", [r"\\ours\schemas\b.json"]),
        ("file://theirs/schemas/b.json", []),
        ("file:////theirs/schemas/b.json", []),
    ],
)
def test_a_reference_may_lead_to_any_drive_but_to_no_new_share(monkeypatch, uri, expected):
    paths = vars(ntpath) | {"relpath": lambda path: ntpath.relpath(path, r"C:\work")}
    monkeypatch.setattr(schema_finder, "os", SimpleNamespace(path=SimpleNamespace(**paths)))
    finder = schema_finder.SchemaFinder([], {})
    finder._documents[Path(r"\\ours\schemas\a.json")] = None
    assert list(map(str, finder._paths_of(uri))) == expected
