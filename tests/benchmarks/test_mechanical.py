"""The faults that benchmarks/mechanical.py plants, and the files that it keeps."""

import ast
import sys
from pathlib import Path

import pytest

# Last, since some benchmarks have the names of folders here.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

from planting import sql
from planting.faults import faults_in, faults_of
from planting.results import Results
from planting.survivors import read_reasons

SOURCE = '''
class Shelf:
    def take(self, owner, most):
        """Not SQL: SELECT what is WHERE it belongs."""
        if not owner or most < 1:
            raise ValueError
        self.note(owner)
        self.note(owner)
        rows = self.rows(f"SELECT x FROM {self.table} WHERE owner = ? AND at <= ? ORDER BY x")
        return [row for row in rows if row]
'''


def changed_line(fault):
    sound, faulty = (ast.unparse(tree).splitlines() for tree in (fault.tree, fault.planted()))
    return next(new.strip() for old, new in zip(sound, faulty, strict=False) if old != new)


def test_each_place_has_a_fault_that_changes_it():
    found = {f.id.removeprefix("m:Shelf.take:"): changed_line(f) for f in faults_in("m", SOURCE)}
    query = "rows = self.rows(f'SELECT x FROM {{self.table}} WHERE {} ORDER BY x')".format
    assert found == {
        "guard:not owner or most < 1": "if (not owner or most < 1) and False:",
        "operand:not owner": "if most < 1:",
        "operand:most < 1": "if not owner:",
        "bound:most < 1": "if not owner or most <= 1:",
        "call:self.note(owner)": "if False:",
        "call:self.note(owner)~2": "if False:",
        "where:owner = ?": query("(owner = ? OR 1) AND at <= ?"),
        "where:at <= ?": query("owner = ? AND (at <= ? OR 1)"),
        "bound:at <= ?": query("owner = ? AND at < ?"),
        "guard:row": "return [row for row in rows if row or True]",
    }


def test_ids_outlive_edits_elsewhere_and_a_new_layout():
    edited = "def other():\n    print()\n" + SOURCE.replace("note(owner)", "note(\nowner,\n)")
    before, after = ({fault.id for fault in faults_in("m", text)} for text in (SOURCE, edited))
    assert after == before | {"m:other:call:print()"}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("DELETE FROM t WHERE a BETWEEN ? AND ? AND b", ["a BETWEEN ? AND ?", "b"]),
        ("a = 'x AND y' AND (b OR c)", ["a = 'x AND y'", "(b OR c)"]),
        ("SELECT (SELECT 1 FROM u WHERE a = b) FROM t WHERE c LIMIT 1", ["a = b", "c"]),
        ("UPDATE t SET a = a AND b", []),
    ],
)
def test_terms_of_sql(text, terms):
    assert [term for term, _, _ in sql.dropped_terms(text)] == terms


@pytest.mark.parametrize("name", ["station", "client", "privacy"])
def test_reasons_name_only_places_that_exist(name):
    assert not read_reasons(name).keys() - {fault.id for fault in faults_of(name)}


def test_a_reason_of_another_kind_is_refused(tmp_path):
    file = tmp_path / "station.yaml"
    file.write_text("{format: 1, reasons: [{kind: rare, why: It is., faults: [a]}]}", "utf-8")
    with pytest.raises(ValueError, match="its kind must be one of"):
        read_reasons("station", tmp_path)


def test_results_go_on_after_a_torn_line_but_not_in_another_file(tmp_path):
    file = tmp_path / "results.jsonl"
    Results(file, "station", "source").add("a", {"outcome": "survived"})
    file.write_bytes(file.read_bytes() + file.read_bytes()[:50])
    Results(file, "station", "source").add("a", {"outcome": "failed"})
    assert Results(file, "station", "source").by_id["a"]["outcome"] == "failed"
    with pytest.raises(SystemExit, match="holds no client results"):
        Results(file, "client", "source")
