"""PostgreSQL, Redis and an S3 server, started on loopback for as long as a test needs them."""

import asyncio
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from stationcheck.engine.processes.started_server import free_port
from stationcheck.engine.settings import Given
from stationcheck.suites.privacy.actors.residue.scan import Scanner
from stationcheck.suites.privacy.store_urls import StoreUrl
from support.harness import wait_until

PASSWORD = "s3cret-of-the-stores"


def store(url):
    return StoreUrl.of(Given(url, "a test"))


def places(canary_set, url, timeout=30):
    """Where each kind of canary was found."""
    finds = asyncio.run(Scanner({"it": store(url)}, timeout).scan(canary_set))
    return {find.canary.kind: find.place for find in finds}


def program(name, package):
    debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))))
    if found := shutil.which(name) or shutil.which(name, path=debian):
        return found
    pytest.skip(f"{name} is not installed; Debian's package is {package}")


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def running(command, is_up, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_up())
            assert server.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            server.send_signal(signal.SIGINT)  # at SIGTERM, PostgreSQL would wait for its clients


@contextmanager
def postgresql():
    """Yields a function that makes a database, and gives its URL."""
    psycopg, initdb = pytest.importorskip("psycopg"), Path(program("initdb", "postgresql"))
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    port = free_port()
    server = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{port}"

    def is_up():
        with suppress(psycopg.OperationalError), psycopg.connect(f"{server}/postgres"):
            return True

    def new_database():
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test_{secrets.token_hex(4)}')}")
        return f"{server}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "postgres")
        Path(folder, "password").write_text(PASSWORD)
        setup = [initdb, "-Ddata", "-Upostgres", "-Apassword", "--pwfile=password", "-EUTF8", "-N"]
        subprocess.run(
            [*setup, "--no-locale"], cwd=folder, check=True, capture_output=True, **owner
        )
        command = [
            initdb.with_name("postgres"),
            "-Ddata",
            "-h127.0.0.1",
            f"-p{port}",
            "-k",
            "",
            "-F",
        ]
        with running(command, is_up, cwd=folder, **owner):
            yield new_database


@contextmanager
def redis():
    """Yields the URL, to which a database's number can be added."""
    pytest.importorskip("redis")
    server, port = program("redis-server", "redis-server"), free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", PASSWORD]
    with running([server, *options], lambda: listens(port)):
        yield f"redis://:{PASSWORD}@127.0.0.1:{port}"


@contextmanager
def redis_cluster():
    """Yields the URLs of two primaries, each with half of the slots."""
    pytest.importorskip("redis")
    server, urls, buses = program("redis-server", "redis-server"), [], []
    with ExitStack() as stack:
        for first in (0, 8192):
            folder, port = stack.enter_context(tempfile.TemporaryDirectory()), free_port()
            buses.append((port, bus := next(p for p in iter(free_port, 0) if p != port)))
            options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
            options += ["--cluster-enabled", "yes", "--cluster-port", bus]
            command = [server, *options, "--requirepass", PASSWORD]
            stack.enter_context(running(command, partial(listens, port)))
            urls.append(f"redis://:{PASSWORD}@127.0.0.1:{port}")
            tell(urls[-1], "CLUSTER", "ADDSLOTSRANGE", first, first + 8191)
        tell(urls[0], "CLUSTER", "MEET", "127.0.0.1", *buses[1])
        wait_until(lambda: all(b"state:ok" in tell(url, "CLUSTER", "INFO") for url in urls))
        yield urls


def tell(url, *command):
    with store(url).redis(30) as client:
        return client.execute_command(*command)


@contextmanager
def s3():
    """Yields a function that makes a bucket, and gives its URL."""
    pytest.importorskip("moto.server")
    port = free_port()

    def new_bucket(versions=True):
        where = f"endpoint_url=http://127.0.0.1:{port}&region_name=us-east-1"
        url = f"s3://tester:{PASSWORD}@test-{secrets.token_hex(4)}/media/?{where}"
        client, name, _ = store(url).s3(30)
        client.create_bucket(Bucket=name)
        if versions:
            client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        return url

    with running(
        [sys.executable, "-m", "moto.server", "-H127.0.0.1", f"-p{port}"], lambda: listens(port)
    ):
        yield new_bucket
