"""Bytes by key, for both the cache and the objects: in a folder, Redis or S3."""

from pathlib import Path
from typing import Protocol

from stationcheck.suites.privacy.reference.database import TIMEOUT_SECONDS
from stationcheck.suites.privacy.store_urls import StoreUrl, is_not_implemented


class Blobs(Protocol):
    def put(self, key: str, data: bytes) -> None: ...

    def delete(self, key: str) -> None:
        """For good. A key that is absent is no failure."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        (self.path / key).write_bytes(data)

    def delete(self, key: str) -> None:
        (self.path / key).unlink(missing_ok=True)


class Redis:
    def __init__(self, url: StoreUrl) -> None:
        self.client = url.redis(TIMEOUT_SECONDS)

    def put(self, key: str, data: bytes) -> None:
        self.client.set(key, data)

    def delete(self, key: str) -> None:
        self.client.delete(key)


class Bucket:
    def __init__(self, url: StoreUrl) -> None:
        self.client, self.name, self.prefix = url.s3(TIMEOUT_SECONDS)

    def put(self, key: str, data: bytes) -> None:
        self.client.put_object(Bucket=self.name, Key=self.prefix + key, Body=data)

    def delete(self, key: str) -> None:
        """In a versioned bucket, a plain delete only hides the object."""
        name, listing = self.prefix + key, self.client.get_paginator("list_object_versions")
        try:
            pages = list(listing.paginate(Bucket=self.name, Prefix=name))
        except self.client.exceptions.ClientError as error:
            if not is_not_implemented(error):
                raise
            self.client.delete_object(Bucket=self.name, Key=name)
            return
        for page in pages:
            for version in (*page.get("Versions", ()), *page.get("DeleteMarkers", ())):
                if version["Key"] == name:
                    self.client.delete_object(
                        Bucket=self.name, Key=name, VersionId=version["VersionId"]
                    )


def open_blobs(url: StoreUrl) -> Blobs:
    if url.kind == "folder":
        return Folder(url.path)
    return Redis(url) if url.kind == "redis" else Bucket(url)
