"""Files in a folder, and the objects of an S3 bucket in all their versions."""

import io
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from stationcheck.privacy.residue.contents import Contents, Unsearchable, chunks_of
from stationcheck.privacy.store_urls import StoreUrl

_GONE = ("NoSuchKey", "NoSuchVersion")


def read_folder(url: StoreUrl, _: float) -> Contents:
    """Logs have no canary to show that they can be read, so there must be some."""
    is_logs, has_content = url.kind == "logs", False
    for file in _files(url.path):
        name = file.relative_to(url.path).as_posix()
        with suppress(FileNotFoundError), file.open("rb") as opened:  # others are being deleted
            has_content |= bool(opened.peek(1))
            yield name, [os.fsencode(name)]
            yield name, chunks_of(opened, name)
    if is_logs and not has_content:
        raise Unsearchable("it holds no log")


def _files(root: Path) -> Iterator[Path]:
    """Links are followed, as a container's logs are links, but each folder is entered once."""
    waiting, entered = [root], set[Path]()
    while waiting:
        folder = waiting.pop()
        if folder.resolve() not in entered:
            entered.add(folder.resolve())
            with suppress(*[FileNotFoundError] * (folder != root)):
                entries = sorted(folder.iterdir())
                waiting += filter(Path.is_dir, entries)
                yield from filter(Path.is_file, entries)
                for link in filter(Path.is_symlink, entries):
                    if not link.exists():
                        raise Unsearchable(f"the link {link.relative_to(root)} leads nowhere")


def read_s3(url: StoreUrl, timeout: float) -> Contents:
    client, bucket, prefix = url.s3(timeout)
    with closing(client):
        pages = client.get_paginator("list_object_versions").paginate(Bucket=bucket, Prefix=prefix)
        for page in pages:
            for marker in page.get("DeleteMarkers", ()):
                yield f"{marker['Key']} (delete marker)", [marker["Key"].encode()]
            for version in page.get("Versions", ()):
                key, number = version["Key"], version["VersionId"]
                place = key if version["IsLatest"] else f"{key} (version {number})"
                try:
                    found = client.get_object(Bucket=bucket, Key=key, VersionId=number)
                except client.exceptions.ClientError as error:
                    if error.response["Error"]["Code"] in _GONE:
                        continue
                    raise
                with closing(found["Body"]) as body:
                    yield place, [f"{key}\n{found['Metadata']}".encode()]
                    yield place, chunks_of(io.BufferedReader(body), place)
