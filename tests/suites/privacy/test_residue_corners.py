"""The corners of PostgreSQL, Redis and S3: each is searched, or the scan is an error."""

import base64
import gzip
import re
import zlib
from contextlib import contextmanager
from urllib.parse import urlsplit

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet
from support import backends
from support.backends import PASSWORD, places, store, tell
from support.harness import fake_server, serving

NOT_IMPLEMENTED, DENIED = (501, "NotImplemented"), (403, "AccessDenied")


@pytest.fixture(scope="module")
def cluster():
    with backends.redis_cluster() as urls:
        yield urls


def long_text(canary_set, kind):
    return b"some words " * 30 + canary_set.new(kind).text.encode()


def test_a_foreign_table_is_searched_or_is_an_error(new_database):
    canary_set, near, far = CanarySet(), new_database(), urlsplit(new_database())
    with store(far.geturl()).postgresql(30) as connection:
        connection.execute(
            f"CREATE TABLE story AS SELECT '{canary_set.new('far').word}'::text AS body"
        )
    with store(near).postgresql(30) as connection:
        connection.execute(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '127.0.0.1', port '{far.port}', dbname '{far.path[1:]}');
            CREATE USER MAPPING FOR postgres SERVER far OPTIONS (password '{PASSWORD}');
            CREATE FOREIGN TABLE story (body text) SERVER far
        """)
        assert places(canary_set, near) == {"far": "public.story.body"}
        connection.execute("DROP USER MAPPING FOR postgres SERVER far")
    with pytest.raises(Inconclusive, match="user mapping not found"):
        places(canary_set, near)


def test_postgresql_is_searched_in_packed_columns_and_in_comments(new_database):
    canary_set, url = CanarySet(), new_database()
    with store(url).postgresql(30) as connection:
        connection.execute("CREATE TABLE t (raw bytea, many bytea[], wrapped jsonb)")
        connection.execute(
            "INSERT INTO t VALUES (%s, ARRAY[%s], jsonb_build_object('z', encode(%s, 'base64')))",
            (
                zlib.compress(long_text(canary_set, "raw"), wbits=-15),
                zlib.compress(long_text(canary_set, "many")),
                gzip.compress(long_text(canary_set, "wrapped")),
            ),
        )
        connection.execute(f"COMMENT ON TABLE t IS '{canary_set.new('comment').word}'")
    due = {name: f"public.t.{name}" for name in ("raw", "many", "wrapped")}
    assert places(canary_set, url) == due | {"comment": "pg_catalog.names and comments"}


def test_redis_is_searched_in_packed_values_and_all_of_a_stream(redis_url):
    canary_set, url = CanarySet(), f"{redis_url}/1"
    tell(url, "SET", "string", gzip.compress(long_text(canary_set, "string")))
    tell(url, "HSET", "hash", "a", zlib.compress(long_text(canary_set, "hash"), wbits=-15))
    tell(url, "RPUSH", "list", "x", base64.b64encode(zlib.compress(long_text(canary_set, "list"))))
    tell(url, "XADD", "stream", "*", "twice", canary_set.new("field").word, "twice", "")
    tell(url, "XGROUP", "CREATE", "stream", group := canary_set.new("group").word, 0)
    tell(url, "XGROUP", "CREATECONSUMER", "stream", group, canary_set.new("consumer").word)
    due = {kind: f"key {kind}" for kind in ("string", "hash", "list")}
    assert places(canary_set, url) == due | dict.fromkeys(
        ("field", "group", "consumer"), "key stream"
    )


def as_reader(url):
    tell(url, "ACL", "SETUSER", "reader", "on", f">{PASSWORD}", "~*", "+@read")
    return url.replace("//:", "//reader:")


def test_a_user_who_may_only_read_can_search_a_single_redis(redis_url):
    canary_set = CanarySet()
    tell(redis_url, "SET", "a", canary_set.new("a").text)
    assert places(canary_set, as_reader(redis_url)) == {"a": "key a"}


def test_every_node_of_a_cluster_is_searched(cluster):
    canary_set = CanarySet()
    for url, key in zip(cluster, ("bar", "foo"), strict=True):  # in the slots 5061 and 12182
        tell(url, "SET", key, canary_set.new(key).text)
    for url in cluster:
        assert places(canary_set, url) == {"bar": "key bar", "foo": "key foo"}


def test_a_cluster_whose_nodes_cannot_all_be_read_is_an_error(cluster):
    reader = as_reader(cluster[0])
    with pytest.raises(Inconclusive, match="no permissions to run the 'cluster"):
        places(CanarySet(), reader)
    tell(cluster[0], "ACL", "SETUSER", "reader", "+cluster|slots", "+cluster|nodes")
    with pytest.raises(Inconclusive, match="invalid username-password"):  # on the other node
        places(CanarySet(), reader)


def test_a_slot_on_the_move_is_an_error(cluster):
    tell(cluster[0], "CLUSTER", "SETSLOT", 1, "MIGRATING", tell(cluster[1], "CLUSTER", "MYID"))
    try:
        with pytest.raises(Inconclusive, match="a slot is being moved"):
            places(CanarySet(), cluster[1])
    finally:
        tell(cluster[0], "CLUSTER", "SETSLOT", 1, "STABLE")


def test_s3_is_searched_in_headers_and_tags(new_bucket):
    canary_set, url = CanarySet(), new_bucket()
    client, bucket, _ = store(url).s3(30)
    forms = {
        "ContentDisposition": 'attachment; filename="{}.wav"',
        "ContentType": "text/plain; name={}",
        "CacheControl": "{}",
        "ContentLanguage": "{}",
        "WebsiteRedirectLocation": "/{}",
        "Tagging": "elder={}",
    }
    for name, form in forms.items():
        member = {name: form.format(canary_set.new(name).word)}
        client.put_object(Bucket=bucket, Key=f"media/{name}", **member)
    old = client.put_object(Bucket=bucket, Key="media/a", Tagging=f"{canary_set.new('old').word}=1")
    client.put_object(Bucket=bucket, Key="media/a")
    due = {name: f"media/{name}" for name in forms}
    assert places(canary_set, url) == due | {"old": f"media/a (version {old['VersionId']})"}


def test_s3_is_searched_with_a_boto3_whose_bodies_lack_readinto(new_bucket, monkeypatch):
    monkeypatch.delattr("botocore.response.StreamingBody.readinto", raising=False)
    canary_set, url = CanarySet(), new_bucket()
    client, bucket, _ = store(url).s3(30)
    client.put_object(Bucket=bucket, Key="media/a", Body=canary_set.new("a").text)
    assert places(canary_set, url) == {"a": "media/a"}


@contextmanager
def in_front_of(url, answers):
    """The same bucket, where a request with one of those parameters gets that answer.

    It is an error's status and code, or a function that edits the request's URL.
    """
    endpoint = re.search(r"http://[\d.:]+", url)[0]

    async def handler(request):
        if "Expect" in request.headers:
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        target, body = URL(endpoint + request.raw_path, encoded=True), await request.content.read()
        for answer in (answers[name] for name in answers if name in request.query):
            if not callable(answer):
                text = f"<Error><Code>{answer[1]}</Code><Message>No</Message></Error>"
                return web.Response(status=answer[0], text=text)
            target = answer(target)
        headers = {n: v for n, v in request.headers.items() if n.lower() not in ("host", "expect")}
        async with aiohttp.request(request.method, target, headers=headers, data=body) as got:
            kept = {n: v for n, v in got.headers.items() if n.lower().startswith("x-amz")}
            return web.Response(status=got.status, body=await got.read(), headers=kept)

    with fake_server(handler) as proxy:
        yield url.replace(endpoint, proxy)


def upload(url, key, body):
    client, bucket, _ = store(url).s3(30)
    which = {"Bucket": bucket, "Key": key}
    which["UploadId"] = client.create_multipart_upload(**which)["UploadId"]
    part = {"PartNumber": 1, "ETag": client.upload_part(**which, PartNumber=1, Body=body)["ETag"]}
    return lambda: client.complete_multipart_upload(**which, MultipartUpload={"Parts": [part]})


def test_an_unfinished_upload_is_an_error_unless_it_is_older_or_elsewhere(new_bucket):
    canary_set, url = CanarySet(), new_bucket()
    upload(url, "other/a", canary_set.new("outside the prefix").text)
    assert places(canary_set, url) == {}
    upload(url, "media/a", canary_set.new("a").text)
    with pytest.raises(Inconclusive, match="the upload of media/a is unfinished"):
        places(canary_set, url, timeout=3)
    later = CanarySet()
    later.made_at += 3600
    assert places(later, url) == {}


def test_an_upload_that_is_under_way_is_waited_for(new_bucket):
    canary_set, url, asked = CanarySet(), new_bucket(), []
    finish = upload(url, "media/a", canary_set.new("a").text)

    def finish_at_second_asking(target):
        asked.append(target)
        if len(asked) == 2:
            finish()
        return target

    with in_front_of(url, {"uploads": finish_at_second_asking}) as proxied:
        assert places(canary_set, proxied) == {"a": "media/a"}


PLAIN = dict.fromkeys(("versions", "versioning", "tagging", "uploads"), NOT_IMPLEMENTED)


@pytest.mark.parametrize(
    "answers",
    [
        PLAIN,
        {"versions": NOT_IMPLEMENTED},
        {"versions": DENIED},
        {"versions": lambda target: target.with_query(prefix="media/")},
    ],
    ids=["none of the extras", "no versions", "denied, and never versioned", "taken for a list"],
)
def test_a_bucket_without_versions_is_searched_without_their_list(new_bucket, answers):
    canary_set, url = CanarySet(), new_bucket(versions=False)
    client, bucket, _ = store(url).s3(30)
    client.put_object(Bucket=bucket, Key="media/a", Body=canary_set.new("a").text)
    with in_front_of(url, answers) as proxied:
        assert places(canary_set, proxied) == {"a": "media/a"}


@pytest.mark.parametrize(
    ("answers", "operation"),
    [
        ({"versions": DENIED}, "ListObjectVersions"),
        ({"versions": NOT_IMPLEMENTED}, "ListObjectVersions"),
        ({"versions": DENIED, "versioning": DENIED}, "ListObjectVersions"),
        ({"versions": DENIED, "versioning": NOT_IMPLEMENTED}, "ListObjectVersions"),
        ({"tagging": DENIED}, "GetObjectTagging"),
        ({"uploads": DENIED}, "ListMultipartUploads"),
    ],
)
def test_what_a_versioned_bucket_does_not_show_is_an_error(new_bucket, answers, operation):
    client, bucket, _ = store(url := new_bucket()).s3(30)
    client.put_object(Bucket=bucket, Key="media/a")
    with in_front_of(url, answers) as proxied, pytest.raises(Inconclusive, match=operation):
        places(CanarySet(), proxied)


def test_the_reference_service_passes_on_a_store_without_versions(cli, new_bucket):
    with in_front_of(new_bucket(versions=False), PLAIN) as bucket:
        flags = ("--suite", "privacy", f"--store=objects={bucket}")
        with serving(*flags) as url:
            run = cli("run", "nothing_left[export_files]", *flags, "--url", url, "--timeout", 180)
    assert (run.code, run.verdicts) == (0, {"PR-3.1-5": "pass"}), run.output
