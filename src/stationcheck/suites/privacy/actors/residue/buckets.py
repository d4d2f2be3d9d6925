"""The objects of an S3 bucket in all their versions, with their headers and tags."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from stationcheck.suites.privacy.actors.residue.contents import (
    CHUNK_BYTES,
    Contents,
    Reading,
    Unsearchable,
)
from stationcheck.suites.privacy.store_urls import StoreUrl, is_not_implemented

_GONE = ("NoSuchKey", "NoSuchVersion")
_NO_TAGS = ("NoSuchTagSet", "NoSuchTagSetError")
_POLL_SECONDS = 0.2
_CLOCK_SLACK_SECONDS = 5


def read_s3(url: StoreUrl, reading: Reading) -> Contents:
    client, name, prefix = url.s3(reading.timeout)
    with closing(client):
        bucket = _Bucket(client, name, prefix)
        # First, so that an upload which finishes meanwhile is among the objects.
        yield from bucket.outwait_uploads(reading)
        yield from bucket.contents()


@dataclass
class _Bucket:
    client: Any
    name: str
    prefix: str
    has_tags: bool = True

    def _pages(self, operation: str, **arguments: str) -> Any:
        return self.client.get_paginator(operation).paginate(Bucket=self.name, **arguments)

    def contents(self) -> Contents:
        has_listed = False
        try:
            for page in self._pages("list_object_versions", Prefix=self.prefix):
                for marker in page.get("DeleteMarkers", ()):
                    has_listed = True
                    yield f"{marker['Key']} (delete marker)", [marker["Key"].encode()]
                for version in page.get("Versions", ()):
                    key, number, has_listed = version["Key"], version["VersionId"], True
                    place = key if version["IsLatest"] else f"{key} (version {number})"
                    yield from self._object(place, Key=key, VersionId=number)
        except self.client.exceptions.ClientError as error:
            if error.operation_name != "ListObjectVersions" or self._may_have_versions(error):
                raise
            has_listed = False
        if not has_listed:  # some stores take no notice of the question, and so name no version
            for page in self._pages("list_objects_v2", Prefix=self.prefix):
                for entry in page.get("Contents", ()):
                    yield from self._object(entry["Key"], Key=entry["Key"])

    def _may_have_versions(self, refusal: Exception) -> bool:
        try:  # a bucket has no status until versioning is first switched on
            return self.client.get_bucket_versioning(Bucket=self.name).get("Status") in (
                "Enabled",
                "Suspended",
            )
        except self.client.exceptions.ClientError as error:
            return not (is_not_implemented(error) and is_not_implemented(refusal))

    def _object(self, place: str, **which: str) -> Contents:
        try:
            found = self.client.get_object(Bucket=self.name, **which)
            with closing(found["Body"]) as body:
                if found.get("MissingMeta"):
                    raise Unsearchable(f"{place} has metadata that no header can show")
                headers = found["ResponseMetadata"]["HTTPHeaders"].items()
                texts = [which["Key"], *(text for header in headers for text in header)]
                yield place, [*map(str.encode, texts), body.iter_chunks(CHUNK_BYTES)]
            yield place, [text.encode() for text in self._tags(found, which)]
        except self.client.exceptions.ClientError as error:
            if _code(error) not in _GONE:
                raise

    def _tags(self, found: Any, which: dict[str, str]) -> Iterator[str]:
        """Asked of every object, as S3 counts the tags only for a role that may read them."""
        if not (self.has_tags or found.get("TagCount")):
            return
        try:
            for tag in self.client.get_object_tagging(Bucket=self.name, **which).get("TagSet", ()):
                yield from (tag["Key"], tag["Value"])
        except self.client.exceptions.ClientError as error:
            if is_not_implemented(error) and not found.get("TagCount"):
                self.has_tags = False
            elif _code(error) not in _NO_TAGS:
                raise

    def outwait_uploads(self, reading: Reading) -> Contents:
        """Nobody can read the parts of an unfinished upload, so it must end or be too old."""
        give_up_at = time.monotonic() + reading.timeout
        waiting = self._recent_uploads(reading.since)
        while waiting:
            key, _ = min(waiting)
            if time.monotonic() > give_up_at:
                raise Unsearchable(f"the upload of {key} is unfinished, and cannot be read")
            yield key, []  # so that a search which is abandoned ends here
            time.sleep(_POLL_SECONDS)
            waiting &= self._recent_uploads(reading.since)

    def _recent_uploads(self, since: float) -> set[tuple[str, str]]:
        recent = set[tuple[str, str]]()
        try:
            for page in self._pages("list_multipart_uploads"):  # MinIO lists none under a prefix
                for upload in page.get("Uploads", ()):
                    key = upload["Key"]
                    if key.startswith(self.prefix) and self._is_recent(upload, page, since):
                        recent.add((key, upload["UploadId"]))
        except self.client.exceptions.ClientError as error:
            if not is_not_implemented(error):
                raise
        return recent

    def _is_recent(self, upload: Any, page: Any, since: float) -> bool:
        """By the store's own clock. If its parts cannot be listed, it may be."""
        age = timedelta(seconds=time.monotonic() - since + _CLOCK_SLACK_SECONDS)
        times: list[datetime] = [upload["Initiated"]]
        with suppress(self.client.exceptions.ClientError, KeyError):
            now = parsedate_to_datetime(page["ResponseMetadata"]["HTTPHeaders"]["date"])
            for parts in self._pages("list_parts", Key=upload["Key"], UploadId=upload["UploadId"]):
                times += (part["LastModified"] for part in parts.get("Parts", ()))
            return max(times) >= now - age
        return True


def _code(error: Any) -> str:
    return str(error.response.get("Error", {}).get("Code"))
