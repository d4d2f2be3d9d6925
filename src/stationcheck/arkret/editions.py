"""Where the editions differ in behaviour. Each name is the span of those that behave so."""

from stationcheck.spec.editions import Span

HANDLE_CURSORS = Span(since="2026-10")
"""A cursor is a handle with two times, checked in five steps (Client Sync §12.2)."""
OPAQUE_CURSORS = Span(before="2026-10")

HISTORY_SNAPSHOTS = Span(since="2026-10")
"""A window's basis is a snapshot of its own, which holds one stream (§5.2)."""

CLIENT_VERIFIES_GOVERNANCE = Span(before="2026-10")
"""A client fetches a bundle and verifies a snapshot's signer. Later its Station does (§5.2)."""
STATION_VERIFIES_GOVERNANCE = Span(since="2026-10")

SIGNER_FACTS = Span(since="2026-10")
"""A Commit digests the key that signed its Event, and a client asks its Station for that key."""

MANAGEMENT_DIGEST = Span(since="2026-10")
"""A handoff digests the private state that its Stations exchange."""

SIGNER_RESOLUTIONS = Span(since="2026-10")
"""The answer about a signer's key has renamed its list and its key."""

FOREIGN_TOKEN_IS_MISBOUND = Span(since="2026-10")
"""Another endpoint's ACK token is cursor_integrity_invalid, as the official vector has it."""

KNOWN_MLS_WIRE = Span(before="2026-10")
"""We know whether a message's authenticated data has its epoch as a number or a string."""

KNOWN_PAIRING_WIRE = Span(since="2026-10")
"""We know how the answer to the approval of an Agent's runtime is spelt."""

KNOWN_BACKUP_WIRE = Span(since="2026-10")
"""We know how a key backup's envelope and keybag are spelt."""
