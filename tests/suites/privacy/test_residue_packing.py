"""Texts under layers of packing, base64 and hex: each is found, or the scan is an error."""

import base64
import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import sqlite3
import tarfile
import tracemalloc
import uuid
import zipfile
import zlib
from contextlib import closing
from random import Random
from urllib.parse import quote_from_bytes

import pytest

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet
from support.backends import places
from support.harness import write

# The frames that zstd 1.5 and lz4 1.9 write for "hello\n".
ZSTANDARD = bytes.fromhex("28b52ffd045831000068656c6c6f0a5388bd91")
LZ4 = bytes.fromhex("04224d186440a70600008068656c6c6f0a00000000f95b6b94")


def deflate(data):
    return zlib.compress(data, wbits=-15)


def zipped(data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("first", "other words " * 20)
        archive.writestr("second", data)
    return file.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("member")).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def in_json(data):
    return json.dumps({"v": 1, "body": data.decode()}).encode()


def hexed(data):
    return data.hex().encode()


b64 = base64.b64encode
LAYERS = {
    "gzip": [gzip.compress],
    "zlib": [zlib.compress],
    "zlib with a small window": [lambda data: zlib.compress(data, wbits=10)],
    "bare deflate": [deflate],
    "bzip2": [bz2.compress],
    "xz": [lambda data: lzma.compress(data, preset=0)],
    "lzma": [lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0)],
    "ZIP": [zipped],
    "ZIP with bzip2": [lambda data: zipped(data, zipfile.ZIP_BZIP2)],
    "ZIP with LZMA": [lambda data: zipped(data, zipfile.ZIP_LZMA)],
    "gzip behind a length": [gzip.compress, lambda data: len(data).to_bytes(4) + data],
    "zlib in a pickle": [zlib.compress, lambda data: pickle.dumps({"z": data})],
    "gzip twice": [gzip.compress, gzip.compress],
    "gzip in a tar in xz": [gzip.compress, tarred, lambda data: lzma.compress(data, preset=0)],
    "ZIP in ZIP": [zipped, zipped],
    "gzip in base64": [gzip.compress, b64],
    "gzip in base64 behind letters": [gzip.compress, b64, lambda data: b"gz_v1" + data],
    "gzip in base64url": [gzip.compress, lambda d: base64.urlsafe_b64encode(d).rstrip(b"=")],
    "gzip in base64 in a URL": [gzip.compress, b64, lambda d: quote_from_bytes(d, "").encode()],
    "zlib in lines of base64 in JSON": [zlib.compress, base64.encodebytes, in_json],
    "bare deflate as PHP writes it": [deflate, b64, in_json, lambda d: d.replace(b"/", b"\\/")],
    "gzip as .NET writes it": [gzip.compress, b64, in_json, lambda d: d.replace(b"+", b"\\u002B")],
    "gzip in hex": [gzip.compress, hexed],
    "base64 twice": [b64, b64],
    "gzip, base64, JSON, gzip, base64": [gzip.compress, b64, in_json, gzip.compress, b64],
}


def packed(canary, layers, noise=40):
    """The repeats keep a packer from storing the text as it is."""
    data = Random(1).randbytes(noise) + b"some words " * 30 + canary.text.encode()
    for layer in layers:
        data = layer(data)
    return data


def in_column(folder, values):
    with closing(sqlite3.connect(folder / "it.db")) as connection, connection:
        connection.execute("CREATE TABLE t (v)")
        connection.executemany("INSERT INTO t VALUES (?)", zip(values))
    return f"sqlite:{folder}/it.db"


@pytest.mark.parametrize("name", LAYERS)
def test_a_packed_text_is_found_in_a_column(tmp_path, name):
    canary_set = CanarySet()
    canary_set.new("absent")
    short, long = (packed(canary_set.new(str(n)), LAYERS[name], n) for n in (40, 300_000))
    url = in_column(tmp_path, ["金丝雀", b"", short, b"\x78\x9c", long, None, "a" * 30])
    assert places(canary_set, url) == {"40": "t.v", "300000": "t.v"}


@pytest.mark.parametrize(
    "name", ["base64 twice", "gzip behind a length", "gzip as .NET writes it", "gzip in hex"]
)
def test_it_is_found_wherever_a_read_cuts_it(tmp_path, name):
    canary_set, kinds = CanarySet(), [str(number) for number in range(0, 220, 7)]
    for kind in kinds:
        write(
            tmp_path, kind, b" " * (2**17 - int(kind)) + packed(canary_set.new(kind), LAYERS[name])
        )
    assert places(canary_set, f"folder:{tmp_path}") == {kind: kind for kind in kinds}


def test_a_word_is_found_across_the_members_of_a_gzip_file(tmp_path):
    word = (canary_set := CanarySet()).new("split").word.encode()
    write(tmp_path, "log.gz", gzip.compress(word[:7]) + gzip.compress(word[7:]))
    assert places(canary_set, f"logs:{tmp_path}") == {"split": "log.gz"}


def test_a_payload_that_a_log_cut_short_is_searched_as_far_as_it_goes(tmp_path):
    canary_set = CanarySet()
    payload = gzip.compress(
        canary_set.new("cut").text.encode() + b" words" * 50 + hexed(bytes(range(256)))
    )
    write(tmp_path, "log", b"got " + b64(payload)[:240] + b"...\n")
    assert places(canary_set, f"logs:{tmp_path}") == {"cut": "log"}


def with_password(archive):
    return archive[:6] + b"\x01" + archive[7:]


def nested(times):
    return packed(CanarySet().new("deep"), [gzip.compress] * times)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (ZSTANDARD, "is packed as Zstandard"),
        (b"v2:" + ZSTANDARD, "is packed as Zstandard"),
        (in_json(b64(LZ4)), "is packed as LZ4"),
        (gzip.compress(b"\xff\x06\x00\x00sNaPpY"), "is packed as Snappy"),
        (with_password(zipped(b"")), "is a ZIP file with a password"),
        (nested(1)[:-20], "is packed as gzip, and is damaged or cut short"),
        (nested(9), "is packed more than 8 layers deep"),
    ],
    ids=range(7),
)
def test_what_cannot_be_unpacked_is_an_error(tmp_path, value, cause):
    with pytest.raises(Inconclusive, match=f"t.v {cause}"):
        places(CanarySet(), in_column(tmp_path, [value, "next"]))


@pytest.mark.parametrize(("rows", "members"), [(1, 2000), (500, 1)])
def test_a_bomb_is_refused_in_little_memory(tmp_path, rows, members):
    url = in_column(tmp_path, [gzip.compress(gzip.compress(bytes(2**23)) * members)] * rows)
    tracemalloc.start()
    try:
        with pytest.raises(Inconclusive, match="unpacks to more than 2,000 times its size"):
            places(CanarySet(), url)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_ciphertext_digests_and_silence_are_no_error(tmp_path):
    random = Random(2)
    values = [random.randbytes(random.randrange(80)) for _ in range(20_000)]
    values += [b64(value) for value in values[:5000]] + [hexed(value) for value in values[:5000]]
    values += [str(uuid.UUID(int=random.getrandbits(128))) for _ in range(5000)]
    values += [random.randbytes(2**22), b"3" * 2**18, gzip.compress(b64(bytes(2**22)))]
    values += [b"\x1f\x8b\x08\xff by chance", b"\x78\x9c" * 999]
    assert places(CanarySet(), in_column(tmp_path, values)) == {}


@pytest.mark.parametrize("module", ["fts5", "fts4"])
def test_a_full_text_index_without_content_is_searched_by_its_words(tmp_path, module):
    canary_set = CanarySet()
    with closing(sqlite3.connect(tmp_path / "it.db")) as connection, connection:
        connection.execute(f"CREATE VIRTUAL TABLE search USING {module}(body, content='')")
        texts = " ".join(canary_set.new(kind).text for kind in "ab")
        connection.execute("INSERT INTO search (rowid, body) VALUES (1, ?)", (texts,))
        connection.execute(f"CREATE TABLE other (a DEFAULT '{canary_set.new('schema').word}')")
    assert places(canary_set, f"sqlite:{tmp_path}/it.db").keys() == {"a", "b", "schema"}


def test_a_folder_is_searched_in_empty_folders_links_and_attributes(tmp_path):
    canary_set, inside = CanarySet(), tmp_path / "store"
    (inside / (named := canary_set.new("folder").word)).mkdir(parents=True)
    (inside / "link").symlink_to(write(tmp_path, canary_set.new("target").word, ""))
    due = {"folder": named, "target": "link"}
    if hasattr(os, "setxattr"):
        os.setxattr(
            write(inside, "file", ""), "user.title", canary_set.new("attribute").word.encode()
        )
        due["attribute"] = "file"
    assert places(canary_set, f"folder:{inside}") == due


def test_a_log_that_is_rotated_during_the_search_is_read(tmp_path):
    canary_set = CanarySet()
    write(tmp_path, "a.log", "first")
    log, search = write(tmp_path, "b.log", canary_set.new("rotated").text), canary_set.found_in

    def rotate_then_search(data):
        if log.exists():
            log.rename(tmp_path / "b.log.1")
        return search(data)

    canary_set.found_in = rotate_then_search
    assert places(canary_set, f"logs:{tmp_path}") == {"rotated": "b.log.1"}
