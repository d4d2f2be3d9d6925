"""The reference service's own adapter, which its control API serves."""

import base64
import json
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import cycle

from stationcheck.engine.hosting.control_routes import BadCall, calling_run
from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.adapter import HOOKS
from stationcheck.suites.privacy.reference.blobs import Blobs
from stationcheck.suites.privacy.reference.messages import new_id, sha256
from stationcheck.suites.privacy.reference.records import SYSTEM
from stationcheck.suites.privacy.reference.service import Service
from stationcheck.suites.privacy.reference.subjects import LISTS
from stationcheck.suites.privacy.reference.subtasks import lease_key, presence_key
from stationcheck.suites.privacy.terms import API

_PLAIN_TABLES = {"profile": "profile", "facts": "fact", "summaries": "summary", "stories": "story"}


@dataclass
class Outages:
    """Stands between the service and its objects, as a proxy that can fail would."""

    inner: Blobs
    failing: set[str] = field(default_factory=set)

    def put(self, key: str, data: bytes) -> None:
        self.inner.put(key, data)

    def delete(self, key: str) -> None:
        if key in self.failing:
            raise ConnectionError
        self.inner.delete(key)


class Control:
    def __init__(self, service: Service, outages: Outages, own_stores: dict[str, str]) -> None:
        self._service, self._outages, self._own_stores = service, outages, own_stores
        self._database = service.database
        self._subjects_of = defaultdict[str | None, set[str]](set)
        self._pausing: set[str] = set()

    async def capabilities(self) -> JsonObject:
        page = self._service.workbench.settings()
        return {"hooks": sorted(HOOKS), "own_stores": self._own_stores, "own_workbench": page}

    async def create_family(self, tenant_id: str | None = None) -> JsonObject:
        family = {"family_id": new_id("family"), "tenant_id": tenant_id or new_id("tenant")}
        accounts = {role: new_id("account") for role in ("owner", "admin", "editor", "viewer")}
        with self._database.transaction():
            self._database.insert("family", id=family["family_id"], tenant_id=family["tenant_id"])
            for role, account in accounts.items():
                row = {"account_id": account, "family_id": family["family_id"], "role": role}
                self._database.insert("membership", **row)
        token = self._service.issuer.token
        flaws: dict[str, JsonObject] = {"expired": {"exp": 1}, "for another audience": {"aud": "x"}}
        invalid = {
            name: {"token": token(accounts["owner"], **flaw)} for name, flaw in flaws.items()
        }
        members = {role: {"token": token(account)} for role, account in accounts.items()}
        return {**family, **members, "invalid_tokens": invalid}

    async def create_subject(
        self,
        family_id: str,
        display_name: str,
        consents: int,
        conversations: int,
        texts: JsonObject,
    ) -> JsonObject:
        tenant_id = self._database.value("SELECT tenant_id FROM family WHERE id = ?", family_id)
        if tenant_id is None:
            raise BadCall("there is no such family")
        subject = {"id": new_id("subject"), "tenant_id": tenant_id, "family_id": family_id}
        self._subjects_of[calling_run.get()].add(subject["id"])
        if calling_run.get() in self._pausing:
            self._service.worker.held.add(subject["id"])
        with self._database.transaction():
            self._database.insert("subject", **subject, display_name=display_name, status="active")
            self._seed(subject["id"], consents, conversations, texts)
        path = f"{API}/subjects/{subject['id']}"
        return {
            "subject_id": subject["id"],
            "path": path,
            "other_paths": [f"{path}/{name}" for name in LISTS],
            "export": {"path": f"{path}/exports"},
        }

    def _seed(self, subject_id: str, consents: int, conversations: int, texts: JsonObject) -> None:
        def add(table: str, **row: object) -> str:
            self._database.insert(table, subject_id=subject_id, id=(own := new_id(table)), **row)
            return own

        for kind, table in _PLAIN_TABLES.items():
            for text in texts[kind]:
                add(table, body=text)
        for _ in range(consents):
            add("consent", status="VALID")
        for text in texts["transcripts"]:
            add("transcript", body=text, words=json.dumps(text.split()))
        for text in texts["memories"]:
            add("memory", body=text, status="ACTIVE")
            add("memory_index", embedding=bytes.fromhex(sha256(text)), status="READY")
        for text in texts["snapshots"]:
            add("snapshot", state=json.dumps({"encoded": base64.b64encode(text.encode()).decode()}))
        for text in texts["callbacks"]:
            add("callback", payload=text.encode())
        for kind, table in (("exports", "export_task"), ("recordings", "recording_segment")):
            for text in texts[kind]:
                self._service.objects.put(key := new_id(kind), text.encode())
                add(table, object_ref=key, sha256=sha256(text), status="READY")
        calls = [add("conversation", status="ENDED") for _ in range(conversations)]
        devices = [add("device_binding", body=text) for text in texts["device_bindings"]]
        for call, text in zip(cycle(calls), texts["call_leases"]):
            self._service.cache.put(lease_key(call), text.encode())
        for device, text in zip(cycle(devices), texts["presence_keys"]):
            self._service.cache.put(presence_key(device), text.encode())

    async def set_call(self, subject_id: str, state: str) -> JsonObject:
        with self._database.transaction():
            query = "DELETE FROM conversation WHERE subject_id = ? AND id = 'test'"
            self._database.rows(query, subject_id)
            self._database.insert("conversation", subject_id=subject_id, id="test", status=state)
        return {}

    async def set_paused(self, paused: bool) -> JsonObject:
        """A run holds only its own subjects' requests, as others may share the service."""
        run, worker = calling_run.get(), self._service.worker
        if run is None:
            worker.paused = paused
        elif paused:
            self._pausing.add(run)
            worker.held |= self._subjects_of[run]
        else:
            self._pausing.discard(run)
            worker.held -= self._subjects_of[run]
        return {}

    async def set_outage(self, subject_id: str, failing: bool) -> JsonObject:
        query = "SELECT object_ref FROM recording_segment WHERE subject_id = ?"
        keys, down = self._database.column(query, subject_id), self._outages.failing
        (down.update if failing else down.difference_update)(keys)
        return {}

    async def add_provider_reference(self, subject_id: str) -> JsonObject:
        self._database.update("memory_index", subject_id, provider_ref=new_id("outside"))
        return {}

    async def sign_in(self, family_id: str, subject_id: str, token: str) -> JsonObject:
        return self._service.workbench.session(subject_id, token)

    async def inspect(self, subject_id: str, request_id: str) -> JsonObject:
        database = self._database

        def records(table: str, columns: str, owner: str, value: str) -> list[JsonObject]:
            rows = database.rows(f"SELECT {columns} FROM {table} WHERE {owner} = ?", value)
            return [dict(zip(columns.split(", "), row, strict=True)) for row in rows]

        def holders(table: str) -> list[JsonObject]:
            rows = records(table, "status, object_ref, sha256", "subject_id", subject_id)
            return [{"status": row.pop("status"), "has_object": any(row.values())} for row in rows]

        audit = records("audit", "actor, action, detail", "request_id", request_id)
        return {
            "subject_status": database.value("SELECT status FROM subject WHERE id = ?", subject_id),
            "valid_consents": database.count("consent", subject_id, "status = 'VALID'"),
            "active_memories": database.count("memory", subject_id, "status = 'ACTIVE'"),
            "recallable_vectors": database.count(
                "memory_index", subject_id, "embedding IS NOT NULL"
            ),
            "provider_references": database.count(
                "memory_index", subject_id, "provider_ref IS NOT NULL"
            ),
            "index_statuses": database.column(
                "SELECT status FROM memory_index WHERE subject_id = ?", subject_id
            ),
            "export_tasks": holders("export_task"),
            "segments": holders("recording_segment"),
            "outbox": database.column("SELECT type FROM outbox WHERE request_id = ?", request_id),
            "subtasks": records(
                "privacy_subtask",
                "subsystem, target, attempts, last_error",
                "request_id",
                request_id,
            ),
            "audit": [{"by_system": row["actor"] == SYSTEM, "row": row} for row in audit],
            "tombstones": records(
                "tombstone",
                "subject_sha256, retention_reason",
                "subject_sha256",
                self._service.worker.subject_digest(subject_id),
            ),
        }
