"""The names that the specification fixes."""

API = "/api/v1"
ACCESS, DELETE = "ACCESS", "DELETE"
CATEGORIES = (
    *("profile", "consents", "device_bindings", "conversations"),
    *("transcripts", "summaries", "stories", "memories"),
)
NEVER_COPIED = ("profile", "transcripts", "stories", "memories")
SUBSYSTEMS = ("redis", "export_files", "object_storage", "pgvector", "provider_index", "postgresql")
LIVE_CALL_STATES = ("PREPARING", "ROOM_ISSUED", "STARTING_AGENT", "ACTIVE", "STOPPING")
COMPLETED, SKIPPED, FAILED, PARTIAL_FAILED = "COMPLETED", "SKIPPED", "FAILED", "PARTIAL_FAILED"
DONE = (COMPLETED, SKIPPED)
KEY_HEADER = "Idempotency-Key"
KEY_CONFLICT = "IDEMPOTENCY_KEY_CONFLICT"
ACTIVE_CONVERSATION = "SUBJECT_ACTIVE_CONVERSATION"
