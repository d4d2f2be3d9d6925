"""`stationcheck lint` on a generated checkout of the size of Arkret's, and of four times that.

Arkret has about 90 registries and 260 schemas. The schemas here are renamed copies of our own,
each with a pattern that no other has. Exits 1 if a goal is missed.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

from processes import STATIONCHECK, goal, median_seconds

OWN = Path(__file__).resolve().parents[1] / "schemas"
REGISTRIES, SCHEMAS, FIXTURES, CHAPTERS = 90, 260, 130, 100
ROWS, SECTIONS, CASES = 100, 20, 4


def schemas(count):
    own = {
        file.name: file.read_text()
        for file in sorted(OWN.glob("*.json"))
        if not file.name.startswith("stationcheck-")
    }
    made = {}
    for copy in range(-(-count // len(own))):
        for name, text in own.items():
            schema = json.loads(text.replace('"./', f'"./c{copy}-'))
            schema["$id"] = f"https://arkret.org/v1/schemas/c{copy}-{name}"
            label = f"s{len(made)}"
            schema.setdefault("$defs", {})["label"] = {
                "type": "string",
                "pattern": f"^{label}:[a-z0-9]{{1,32}}$",
                "examples": [f"{label}:a"],
            }
            made[f"schemas/c{copy}-{name}"] = schema
    return made


def section(number, vector):
    return f"## {number}. Part\n\n" + f"A Station MUST hold to {vector} in this respect.\n" * 20


def fixture(number, schema):
    target = {"schema_ref": f"{schema}#/$defs/label"}
    cases = [
        {"name": f"case {case}", **target, "instance": f"s{number}:{'a' * case}"}
        | {"expect_valid": case > 0}
        for case in range(CASES)
    ]
    cases[0]["first_expected_error"] = "contains:does not match"
    return {"schema_validation_cases": cases}


def write_checkout(root, scale):
    files = schemas(SCHEMAS * scale)
    names = list(files)
    vectors, clauses, chapters = [], [], {}
    for chapter in range(CHAPTERS * scale):
        path = f"spec/v1/zh/area/chapter-{chapter}.md"
        ids = [f"ak.vector.area.c{chapter}_s{number}.v1" for number in range(SECTIONS)]
        sections = [section(number, vector) for number, vector in enumerate(ids)]
        chapters[path] = "\n".join(sections)
        shared = {"status": "active", "domain": "area", "scope": "universal", "source_refs": [path]}
        vectors += [{"vector_id": vector, **shared} for vector in ids]
        clauses.append(
            {
                "clause_id": f"AK-NC-{chapter:03}",
                "source_anchor": f"{path}#3-part",
                "section_digest": "sha256:" + hashlib.sha256(sections[3].encode()).hexdigest(),
                "testability_grade": "vector",
                "evidence_refs": [ids[3]],
            }
        )
    registered = [{"schema_id": f"ak.schema.s{n}.v1", "file": name} for n, name in enumerate(names)]
    registries = {
        "vector": {"vectors": vectors},
        "normative-clause": {"clauses": clauses},
        "schema": {"schemas": registered},
    }
    paths = list(chapters)
    for number in range(len(registries), REGISTRIES * scale):
        registries[f"other-{number}"] = {
            "rows": [
                {
                    "name": f"row_{row}",
                    "description": "What this row is for, and when it applies. " * 4,
                    "source_refs": [paths[row % len(paths)]],
                    "payload_schema_ref": f"{names[(number + row) % len(names)]}#/$defs/label",
                }
                for row in range(number, number + ROWS)
            ]
        }
    listed = [{"name": name, "file": f"registry/{name}-registry.json"} for name in registries]
    files |= {row["file"]: registries[row["name"]] for row in listed}
    files["registry/registry-manifest.json"] = {"registries": listed}
    files |= {f"fixtures/f{n}.json": fixture(n, names[n]) for n in range(FIXTURES * scale)}
    texts = chapters | {
        f"spec/v1/artifacts/{name}": json.dumps(value, indent=2) for name, value in files.items()
    }
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    print(f"{len(texts):,} files, {sum(map(len, texts.values())) / 10**6:.1f} MB")
    return (*STATIONCHECK, "lint", "--strict", str(root))


def main():
    with tempfile.TemporaryDirectory() as folder:
        commands = {f"{n} times the size": write_checkout(Path(folder, str(n)), n) for n in (1, 4)}
        once, fourfold = median_seconds(commands, rounds=3).values()
    growth = fourfold / once
    met = [
        goal(f"{once:.1f} s, and the goal is at most 3", once <= 3),
        goal(f"{growth:.1f} times as long, and the goal is at most 4.5", growth <= 4.5),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
