"""Where a store is, and the client that reaches it. The drivers are the `privacy` extra."""

import os
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from yarl import URL

from stationcheck.engine.settings import Given

_KINDS = {
    **{kind: kind for kind in ("sqlite", "folder", "logs", "postgresql", "redis", "s3")},
    "postgres": "postgresql",
    "rediss": "redis",
}
_DRIVERS = {"postgresql": "psycopg", "redis": "redis", "s3": "boto3"}
_FORMS = "sqlite:FILE, folder:DIR, logs:DIR, postgresql://..., redis://... or s3://BUCKET"
_S3_PARAMETERS = ("endpoint_url", "region_name")


@dataclass(frozen=True)
class StoreUrl:
    kind: str
    url: str = field(repr=False)
    path: Path
    """Of a file or a folder."""

    @classmethod
    def of(cls, given: Given) -> Self:
        scheme, _, rest = str(given.value).partition(":")
        kind, url = _KINDS.get(scheme.lower()), f"{scheme.lower()}:{rest}"
        if not (kind and rest):
            raise given.error(f"must be {_FORMS}.")
        if kind in _DRIVERS and not find_spec(_DRIVERS[kind]):
            raise given.error(
                f"takes {_DRIVERS[kind]}: install stationcheck with its privacy extra."
            )
        if kind not in _DRIVERS and rest.startswith("//"):  # tools disagree on what slashes mean
            raise given.error(f"must have its path right after the colon, as in {kind}:/var/data.")
        if kind in _DRIVERS and re.search(r"\s|[/?#@].*@", rest.removeprefix("//")):
            # A driver would take part of the password for the host, and repeat it in its error.
            raise given.error("must have spaces, and /, ?, # or @ in a password, percent-encoded.")
        if kind == "s3" and not dict(parse_qsl(url.partition("?")[2])).keys() <= {*_S3_PARAMETERS}:
            raise given.error(f"takes only the parameters {' and '.join(_S3_PARAMETERS)}.")
        return cls(kind, url, given.folder / os.path.expanduser(rest))  # noqa: PTH111

    def postgresql(self, timeout: float) -> Any:
        import psycopg

        return psycopg.connect(self.url, autocommit=True, connect_timeout=max(round(timeout), 2))

    def redis(self, timeout: float, node: tuple[str, int] | None = None) -> Any:
        """`node` is another of its cluster. An empty host is the URL's own."""
        import redis

        url = self.url
        if node:
            own = URL(url, encoded=True)
            url = str((own.with_host(node[0]) if node[0] else own).with_port(node[1]))
        return redis.Redis.from_url(
            url,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            protocol=2,
        )

    def s3(self, timeout: float) -> tuple[Any, str, str]:
        """The client, the bucket and the prefix. Without keys in the URL, boto3 finds its own."""
        import boto3
        from botocore.config import Config

        parts, retries = urlsplit(self.url), Config(retries={"total_max_attempts": 2})
        options: dict[str, Any] = dict(parse_qsl(parts.query))
        if parts.username:
            options["aws_access_key_id"] = unquote(parts.username)
            options["aws_secret_access_key"] = unquote(parts.password or "")
        config = retries.merge(Config(connect_timeout=timeout, read_timeout=timeout))
        client = boto3.Session().client("s3", config=config, **options)
        return client, parts.netloc.rpartition("@")[2], unquote(parts.path).lstrip("/")


def is_not_implemented(error: Any) -> bool:
    """Whether boto3's ClientError says that this S3 store has no such operation."""
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    code = error.response.get("Error", {}).get("Code")
    return status == 501 or code in ("NotImplemented", "NotSupported")
