"""No request is posted for an id unless the service shows that it is our new subject's."""

import json
from contextlib import contextmanager

import aiohttp
import pytest
from aiohttp import web

from stationcheck.suites.privacy.actors.case import TEXTS
from support.harness import fake_server, serving

SUBJECTS = "/api/v1/subjects"
OLD = "7"


@pytest.fixture(scope="module")
def service():
    with serving("--suite", "privacy") as url:
        yield url


class Product:
    """The reference service, where an old subject and every family have the number 7."""

    def __init__(self, url, path, *, gives_family_id, has_subject_route, checks_family):
        self.url, self.path, self.gives_family_id = url, path, gives_family_id
        self.has_subject_route, self.checks_family = has_subject_route, checks_family
        self.tokens, self.posted_for = {}, []

    async def ask(self, path, body=None, headers=None):
        method = "GET" if body is None else "POST"
        async with aiohttp.request(method, self.url + path, json=body, headers=headers) as answer:
            return answer.status, await answer.json()

    async def seed_old_subject(self):
        _, family = await self.ask("/_conformance/v1/families/create", {})
        wanted = {"family_id": family["family_id"], "display_name": "Ann Real", "consents": 0}
        wanted |= {"conversations": 0, "texts": {kind: [] for kind in TEXTS}}
        self.old = (await self.ask("/_conformance/v1/subjects/create", wanted))[1]["subject_id"]
        self.tokens[self.old] = family["owner"]["token"]

    async def handle(self, request):
        if not self.tokens:
            await self.seed_old_subject()
        body, path = json.loads(await request.content.read() or "null"), request.path
        kept = ("Authorization", "Idempotency-Key")
        headers = {name: request.headers[name] for name in kept if name in request.headers}
        if path.startswith("/families/"):
            path = f"{SUBJECTS}/{path.rpartition('/')[2]}"
        elif path.startswith(SUBJECTS):
            subject, _, rest = path.removeprefix(f"{SUBJECTS}/").partition("/")
            if body is not None:
                self.posted_for.append(subject)
            if not (rest or self.has_subject_route):
                return web.json_response({}, status=501)
            subject = self.old if subject == OLD else subject
            path = f"{SUBJECTS}/{subject}/{rest}".rstrip("/")
            if not self.checks_family:
                headers["Authorization"] = f"Bearer {self.tokens[subject]}"
        status, answer = await self.ask(path, body, headers)
        if path.endswith("families/create"):
            self.tokens[answer["family_id"]] = answer["owner"]["token"]
        elif path.endswith("subjects/create"):
            self.tokens[own := answer["subject_id"]] = self.tokens[body["family_id"]]
            given = OLD if self.gives_family_id else own
            answer |= {"subject_id": given, "path": self.path.format(own)}
        elif "display_name" in answer:
            answer["family_id"] = int(OLD)
        return web.json_response(answer, status=status)


@contextmanager
def product(*arguments, **traits):
    with fake_server((made := Product(*arguments, **traits)).handle) as url:
        yield url, made.posted_for


def run_on(cli, url):
    return cli("run", "accepted[DELETE]", "--suite", "privacy", "--url", url)


@pytest.mark.parametrize(
    ("path", "has_subject_route", "checks_family"),
    [
        (SUBJECTS + "/{}", True, True),
        (SUBJECTS + "/{}", True, False),
        ("/families/7/elders/{}", False, True),
        ("/families/7/elders/{}", False, False),
    ],
)
def test_a_familys_number_is_not_taken_for_the_subjects(
    cli, service, path, has_subject_route, checks_family
):
    traits = {"has_subject_route": has_subject_route, "checks_family": checks_family}
    with product(service, path, gives_family_id=True, **traits) as (url, posted_for):
        run = run_on(cli, url)
    assert posted_for == []
    assert (run.code, "may be another subject's" in run.reason("PR-4-1")) == (3, True)
    assert not any("Ann Real" in file.read_text() for file in (run.folder / "reports").iterdir())


@pytest.mark.parametrize(("has_subject_route", "checks_family"), [(True, False), (False, True)])
def test_a_true_id_is_taken_whatever_path_shows_the_subject(
    cli, service, has_subject_route, checks_family
):
    traits = {"has_subject_route": has_subject_route, "checks_family": checks_family}
    with product(service, "/families/7/elders/{}", gives_family_id=False, **traits) as made:
        run = run_on(cli, made[0])
    assert (run.code, run.verdicts, len({*made[1]})) == (0, {"PR-4-1": "pass"}, 1), run.output
