"""The residue scan on each kind of store, and the privacy suite on real ones."""

import base64
import bz2
import codecs
import gzip
import hashlib
import json
import lzma
import re
import sqlite3
import tracemalloc
import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet, DigestSet
from stationcheck.suites.privacy.actors.residue.contents import CHUNK_BYTES
from stationcheck.suites.privacy.mutants import MUTANTS
from support.backends import PASSWORD, places, store
from support.harness import sampled, serving, write

PRIVACY = ("--suite", "privacy")
RESIDUE_MUTANTS = [m for m in MUTANTS.values() if m.part.__module__.endswith(".residue")]
ENCODINGS = {
    "as it is": lambda data: data,
    "upper case": bytes.upper,
    "reversed": lambda data: data.decode()[::-1].encode(),
    "ROT13": lambda data: codecs.encode(data.decode(), "rot13").encode(),
    "hex": lambda data: data.hex().encode(),
    "upper-case hex": lambda data: data.hex().upper().encode(),
    "base64": base64.b64encode,
    "base64url": base64.urlsafe_b64encode,
    "base64 in lines": base64.encodebytes,
    "JSON": lambda data: json.dumps(data.decode()).encode(),
    "JSON, all escaped": lambda data: "".join(f"\\u{ord(c):04x}" for c in data.decode()).encode(),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(st.text("aé ", max_size=70))
def test_a_canary_is_found_in_any_form_at_any_offset(encoding, before):
    canary_set = CanarySet()
    present, _absent = canary_set.new("present"), canary_set.new("absent")
    data = ENCODINGS[encoding](f"{before}{present.text}.".encode())
    assert canary_set.found_in(data) == {present}


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256"])
def test_a_texts_digest_is_found_in_either_case(algorithm):
    canary_set = CanarySet()
    present, absent = canary_set.new("present"), canary_set.new("absent")
    digests = DigestSet([present, absent], canary_set.made_at)
    hashed = hashlib.new(algorithm, present.text.encode()).hexdigest().encode()
    assert digests.found_in(b"hash:" + hashed) == digests.found_in(hashed.upper()) == {present}
    assert digests.found_in(present.text.encode()) == set()


def test_sqlite_is_searched_in_every_column_and_left_untouched(tmp_path):
    canary_set, file = CanarySet(), tmp_path / "a b?.db"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute('CREATE TABLE "a ""table" (n INTEGER, raw BLOB, broken TEXT)')
        connection.executemany('INSERT INTO "a ""table" VALUES (?, NULL, NULL)', zip(range(999)))
        row = (
            canary_set.new("n").text,
            canary_set.new("raw").text.encode(),
            b"\xff" + canary_set.new("broken").text.encode(),
        )
        connection.execute('INSERT INTO "a ""table" VALUES (?, ?, CAST(? AS TEXT))', row)
        connection.execute("CREATE VIRTUAL TABLE search USING fts5(body)")
        connection.execute("INSERT INTO search VALUES (?)", (canary_set.new("fts").text,))
    before = file.read_bytes()
    found = places(canary_set, f"sqlite:{file}")
    assert found.pop("fts").startswith("search_")
    assert found == {name: f'a "table.{name}' for name in ("n", "raw", "broken")}
    assert file.read_bytes() == before


def test_a_folder_is_searched_through_packing_names_and_links(tmp_path):
    canary_set = CanarySet()
    for name, pack in {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}.items():
        write(tmp_path, f"logs/old/.{name}", pack(canary_set.new(name).text.encode()))
    write(tmp_path, f"logs/{canary_set.new('name').word}", "")
    write(tmp_path, "elsewhere/pod.log", canary_set.new("linked").text)
    (tmp_path / "logs/pod").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "logs/loop").symlink_to(tmp_path / "logs")
    found = places(canary_set, f"logs:{tmp_path}/logs")
    assert found.keys() == {"gz", "bz2", "xz", "name", "linked"}
    assert (found["gz"], found["linked"]) == ("old/.gz", "pod/pod.log")


def test_a_zipped_export_is_searched_and_what_cannot_be_opened_is_refused(tmp_path):
    canary_set = CanarySet()
    with zipfile.ZipFile(tmp_path / "export", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("story.txt", canary_set.new("zipped").text * 9)
    write(tmp_path, "quick", bz2.compress(canary_set.new("level 1").text.encode(), 1))
    assert places(canary_set, f"folder:{tmp_path}") == {"zipped": "export", "level 1": "quick"}
    other = write(tmp_path, "other", b"\x28\xb5\x2f\xfd")
    with pytest.raises(Inconclusive, match="other is packed as Zstandard"):
        places(canary_set, f"folder:{tmp_path}")
    other.unlink()
    other.symlink_to(tmp_path / "unmounted")
    with pytest.raises(Inconclusive, match="the link other leads nowhere"):
        places(canary_set, f"logs:{tmp_path}")


def test_a_large_file_is_streamed(tmp_path):
    canary_set = CanarySet()
    write(tmp_path, "big.log", bytes(32 * CHUNK_BYTES - 5) + canary_set.new("split").word.encode())
    tracemalloc.start()
    try:
        assert places(canary_set, f"logs:{tmp_path}") == {"split": "big.log"}
        assert tracemalloc.get_traced_memory()[1] < 8 * CHUNK_BYTES
    finally:
        tracemalloc.stop()


def test_postgresql_is_searched_in_every_type_and_schema(new_database):
    canary_set, url = CanarySet(), new_database()
    columns = {
        "text": "%s",
        "varchar": "%s",
        "json": "to_json(%s::text)",
        "jsonb": "jsonb_build_object('a', %s::text)",
        "bytea": "encode(%s::text::bytea, 'base64')::bytea",
        "text[]": "ARRAY[%s]",
        "bytea[]": "ARRAY[%s::text::bytea]",
        "tsvector": "to_tsvector('simple', %s)",
    }
    with store(url).postgresql(30) as connection:
        connection.execute('CREATE SCHEMA "Old %"')
        for kind, value in columns.items():
            connection.execute(f'CREATE TABLE "Old %"."{kind} " (n int, "the value" {kind})')
            insert = f'INSERT INTO "Old %%"."{kind} " VALUES (1, {value})'
            connection.execute(insert, (canary_set.new(kind).text,))
        connection.execute(
            f"CREATE MATERIALIZED VIEW kept AS SELECT '{canary_set.new('view').word}' AS a"
        )
        connection.execute("CREATE TABLE parted (n int, a text) PARTITION BY HASH (n)")
        connection.execute(
            "CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0)"
        )
        connection.execute("INSERT INTO parted SELECT generate_series(1, 999), 'x'")
        connection.execute("INSERT INTO parted VALUES (0, %s)", (canary_set.new("partition").text,))
        large = bytes(CHUNK_BYTES - 5) + canary_set.new("large").word.encode()
        connection.execute("SELECT lo_from_bytea(4711, %s)", (large,))
    others = {"view": "public.kept.a", "partition": "public.part.a", "large": "large object 4711"}
    assert (
        places(canary_set, url) == {kind: f"Old %.{kind} .the value" for kind in columns} | others
    )


@pytest.mark.parametrize(
    ("hiding", "cause"),
    [
        ("REVOKE SELECT ON private FROM PUBLIC", "permission denied for table private"),
        ("ALTER TABLE private ENABLE ROW LEVEL SECURITY", "row-level security"),
    ],
)
def test_rows_that_the_role_cannot_see_are_an_error(new_database, hiding, cause):
    url = new_database()
    role = f"reader_of_{url.rpartition('/')[2]}"
    with store(url).postgresql(30) as connection:
        connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
        connection.execute("CREATE TABLE private (a text); GRANT SELECT ON private TO PUBLIC")
        as_reader = url.replace("//postgres:", f"//{role}:")
        assert places(CanarySet(), as_reader) == {}
        connection.execute(hiding)
    with pytest.raises(Inconclusive, match=cause):
        places(CanarySet(), as_reader)


def test_redis_is_searched_in_keys_and_in_every_type(redis_url):
    canary_set, url, padding = (
        CanarySet(),
        f"{redis_url}/1",
        [str(number) for number in range(1200)],
    )
    with store(url).redis(30) as client:
        client.set("string", bytes(CHUNK_BYTES - 5) + canary_set.new("string").word.encode())
        client.hset("hash", mapping=dict.fromkeys(padding, "") | {"a": canary_set.new("hash").text})
        client.rpush("list", *padding, canary_set.new("list").text)
        client.sadd("set", *padding, canary_set.new("set").text)
        client.zadd("zset", dict.fromkeys([*padding, canary_set.new("zset").text], 1))
        for text in (*padding, canary_set.new("stream").text):
            client.xadd("stream", {"a": text})
        client.set(named := canary_set.new("key").word, "")
    kinds = ("string", "hash", "list", "set", "zset", "stream")
    assert places(canary_set, url) == {kind: f"key {kind}" for kind in kinds} | {
        "key": f"key {named}"
    }


def test_s3_is_searched_in_old_versions_and_metadata(new_bucket):
    canary_set, url = CanarySet(), new_bucket()
    client, bucket, _ = store(url).s3(30)
    old = client.put_object(Bucket=bucket, Key="media/a", Body=canary_set.new("hidden").text)[
        "VersionId"
    ]
    client.delete_object(Bucket=bucket, Key="media/a")
    client.put_object(
        Bucket=bucket, Key="media/b", Metadata={"title": canary_set.new("metadata").word}
    )
    client.put_object(
        Bucket=bucket, Key="media/c", Body=gzip.compress(canary_set.new("packed").text.encode())
    )
    client.put_object(Bucket=bucket, Key="other/d", Body=canary_set.new("outside the prefix").text)
    assert places(canary_set, url) == {
        "hidden": f"media/a (version {old})",
        "metadata": "media/b",
        "packed": "media/c",
    }


@pytest.fixture
def real_stores(tmp_path, new_database, redis_url, new_bucket):
    """The flags that both the reference service and the runner take."""
    with store(f"{redis_url}/0").redis(30) as client:
        client.flushdb()
    stores = {
        "database": new_database(),
        "cache": f"{redis_url}/0",
        "objects": new_bucket(),
        "logs": f"logs:{tmp_path}/logs",
    }
    return [f"--store={name}={url}" for name, url in stores.items()]


@pytest.mark.parametrize(
    "chosen",
    sampled(
        ["nothing_left[redis] tombstone concurrent_duplicates", "*"],
        ["nothing_left[redis] tombstone concurrent_duplicates"],
    ),
)
def test_the_suite_passes_on_postgresql_redis_and_s3(cli, real_stores, tmp_path, chosen):
    with serving(*PRIVACY, *real_stores) as url:
        options = ("--url", url, *real_stores, "--timeout", 180, "--transcripts", "all")
        run = cli("run", *chosen.split(), *PRIVACY, *options)
    assert (run.code, set(run.verdicts.values())) == (0, {"pass"}), run.output
    assert PASSWORD not in run.output + "".join(
        f.read_text() for f in (tmp_path / "reports").iterdir()
    )


ONE_FOR_EACH_CLAUSE = {mutant.breaks: mutant for mutant in RESIDUE_MUTANTS}.values()


@pytest.mark.parametrize(
    "mutant", sampled(RESIDUE_MUTANTS, ONE_FOR_EACH_CLAUSE), ids=lambda mutant: mutant.name
)
def test_each_residue_mutant_is_caught_on_them(cli, real_stores, mutant):
    with serving(*PRIVACY, *real_stores, "--mutant", mutant.name) as url:
        run = cli("run", mutant.breaks, *PRIVACY, "--url", url, *real_stores, "--timeout", 180)
    assert (run.code, run.having("fail")) == (1, {mutant.breaks}), run.output


@pytest.mark.parametrize("flaw", ["port", "password or bucket"])
@pytest.mark.parametrize("index", [0, 1, 2], ids=["postgresql", "redis", "s3"])
def test_a_store_that_cannot_be_reached_is_an_error(cli, real_stores, tmp_path, index, flaw):
    own = real_stores[index].split("=", 2)[2]
    if flaw == "port":
        broken = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:1", own)
    else:
        broken = (
            own.replace("@test-", "@none-") if index == 2 else own.replace(PASSWORD, f"{PASSWORD}!")
        )
    with serving(*PRIVACY, *real_stores) as url:
        run = cli(
            "run",
            "nothing_left[redis]",
            *PRIVACY,
            "--url",
            url,
            *real_stores,
            STATIONCHECK_STORE_EXTRA=broken,
        )
    assert (run.code, run.verdicts) == (3, {"PR-3.1-4": "error"})
    assert "the store extra cannot be searched" in run.reason("PR-3.1-4")
    assert PASSWORD not in run.output + "".join(
        f.read_text() for f in (tmp_path / "reports").iterdir()
    )


def test_the_service_leaves_another_programs_database_alone(cli, new_database):
    with store(url := new_database()).postgresql(30) as connection:
        connection.execute("CREATE TABLE theirs (a text)")
    run = cli("serve", *PRIVACY, "--port", 0, f"--store=database={url}")
    assert (run.code, "another program's" in run.output) == (2, True)
