"""`stationcheck validate` beside check-jsonschema and Sourcemeta's jsonschema.

The documents are account stream frames of about 4 KB, and every tool asserts formats. Each tool
must first refuse a frame with one impossible date. Exits 1 if a goal is missed.
"""

import argparse
import json
import random
import string
import sys
import tempfile
from pathlib import Path

from processes import STATIONCHECK, cost_of, goal, median_seconds

SCHEMA = Path(__file__).resolve().parents[1] / "schemas/account-subscribe-frame.schema.json"
FILES = 2000
MB = 10**6
DAY = "2026-02-03"


def frame(chance):
    def token(length):
        return "".join(chance.choices(string.ascii_letters + string.digits, k=length))

    def timestamp():
        return f"{DAY}T10:{chance.randrange(60):02}:00.{chance.randrange(1000):03}Z"

    def row():
        return {
            "account_data_key": f"ak.notes.v1:{token(20)}",
            "revision": chance.randrange(1, 10**6),
            "updated_at": timestamp(),
        }

    def content():
        return {"ciphertext": token(120), "nonce": token(32), "tags": [token(6), token(6)]}

    changes = {
        "upserts": [row() | {"content": content()} for _ in range(10)],
        "removals": [row() for _ in range(4)],
    }
    notifications = [
        {
            "id": f"ak:notification_projection:{token(44)}",
            "action": "remove",
            "data": {"reason": "expired"},
        }
        for _ in range(3)
    ]
    value = {
        "kind": "delta",
        "cursor": f"ak:cursor:{token(60)}",
        "account_data": {"events": [], "station_cas": changes},
        "notifications": {"items": notifications},
    }
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def write_lines(path, frames, size):
    with path.open("w") as file:
        for number in range(size // (len(frames[0]) + 1)):
            print(frames[number % len(frames)], file=file)
    return str(path)


def many_files(folder, frames, ours, native, python):
    names = [str(folder / f"{number}.json") for number in range(len(frames))]
    for name, text in zip(names, frames, strict=True):
        Path(name).write_text(text)
    print(f"{len(frames):,} files of {len(frames[0]):,} bytes")
    seconds = median_seconds(
        {
            "stationcheck": (*ours, *names),
            "stationcheck --canonical": (*ours, "--canonical", *names),
            "Sourcemeta": (*native, *names),
            "Sourcemeta --fast": (*native, "--fast", *names),
        }
        | ({"check-jsonschema": (*python, *names)} if python else {})
    )
    ratio = seconds["stationcheck"] / seconds["Sourcemeta --fast"]
    return goal(f"{ratio:.2f} times as long as --fast, and the goal is 1.15", ratio <= 1.15)


def long_stream(stream, ours, native):
    print("100 MB of NDJSON")
    seconds = median_seconds(
        {
            "stationcheck": (*ours, stream),
            "stationcheck --canonical": (*ours, "--canonical", stream),
            "Sourcemeta": (*native, stream),
            "Sourcemeta --fast": (*native, "--fast", stream),
        }
    )
    fast = seconds["Sourcemeta --fast"] / seconds["stationcheck"]
    cost = seconds["stationcheck --canonical"] / seconds["stationcheck"]
    return [
        goal(f"{fast:.2f} times as fast as --fast, and the goal is 1.5", fast >= 1.5),
        goal(f"--canonical takes {cost:.2f} times as long, and the goal is 2", cost <= 2),
    ]


def flat_memory(ours, short, long):
    little, much = (cost_of((*ours, stream)).peak_mib for stream in (short, long))
    text = f"{little:.0f} MiB at 100 MB and {much:.0f} MiB at 1 GB, and the goal is a tenth more"
    return goal(text, much <= 1.1 * little)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schema", type=Path, default=SCHEMA, help="Of a frame.")
    parser.add_argument("--check-jsonschema", metavar="PROGRAM")
    parser.add_argument("--sourcemeta", default="jsonschema", metavar="PROGRAM")
    given = parser.parse_args()
    schema, python = str(given.schema), given.check_jsonschema
    ours = (*STATIONCHECK, "validate", "--schema", schema)
    python = python and (python, "--schemafile", schema)
    native = (given.sourcemeta, "validate", "--format-assertion", schema)
    native += () if given.schema == SCHEMA else ("--resolve", str(given.schema.parent))

    chance = random.Random(1)
    frames = [frame(chance) for _ in range(FILES)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        flawed = folder / "flawed.json"
        flawed.write_text(frames[0].replace(DAY, "2026-02-30", 1))
        for command, refusal in ((ours, 1), (python, 1), (native, 2), ((*native, "--fast"), 2)):
            if command:
                cost_of((*command, str(flawed)), expected_exit=refusal)

        stream = write_lines(folder / "short.jsonl", frames, 100 * MB)
        met = [many_files(folder, frames, ours, native, python), *long_stream(stream, ours, native)]
        met.append(flat_memory(ours, stream, write_lines(folder / "long.jsonl", frames, 1000 * MB)))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
