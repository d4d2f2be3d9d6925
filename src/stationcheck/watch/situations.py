"""The clauses that can pass under `watch`. `selftest --watch` proves each of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Situation:
    seen: str
    """What must be in the traffic, and is counted."""
    mutant: str
    """One that `watch` fails on the clause, in the traffic of the clause's cases."""
    beyond: str | None = None
    """What a pass here does not cover. It stands in for the clause's own `not_judged`."""
    rivals: tuple[str, ...] = ()
    """A breach of one of these may as well be of this clause, which then does not pass."""


_NO_KEYS = "which takes the account's secret."
_UNSEEN_ACKS = "That nothing else is deleted: an ACK that we did not see could explain any loss."

SITUATIONS = {
    # The Station
    "AD-1-2": Situation(
        "a list of one account's data, while another account holds some",
        "ignores_actor",
        "Whether grants, proofs and revocations are checked, and what an Agent may do.",
    ),
    "AD-1-5": Situation("a write to a malformed draft key", "legacy_draft_keys"),
    "AD-1-6": Situation("a draft's first write without a source", "gate_only_guards_values"),
    "AD-1-7": Situation(
        "a draft from another account's intent",
        "source_of_any_owner",
        "A source that is unknown, or consumed.",
    ),
    "AD-1-12": Situation(
        "a draft under another key than its source gives", "only_agent_component_checked"
    ),
    "AD-5-1": Situation("a read after a value was replaced", "replace_keeps_old_value"),
    "AD-5.1-3": Situation(
        "an accepted write",
        "delete_keeps_revision",
        "That a write with the current revision is never refused for some other cause.",
    ),
    "AD-5.1-4": Situation(
        "a read of a key whose revision was known before", "recreation_starts_over"
    ),
    "AD-5.1-6": Situation("a write without a revision", "missing_revision_is_zero"),
    "AD-5.1-7": Situation("a write that the key's row does not list", "verbs_guessed_from_storage"),
    "AD-5.1-11": Situation("a write to a key of the Station's", "holder_clears_station_value"),
    "AD-5.1-12": Situation("a write with a Realm's expected_revision", "revision_alias_accepted"),
    "AD-5.1-13": Situation(
        "two writes for one revision that were under way together",
        "replace_races",
        rivals=("AD-5.1-3", "AD-5.1-14"),
    ),
    "AD-5.1-14": Situation(
        "a write that expected another revision than the key's",
        "replace_ignores_revision",
        rivals=("AD-5.1-3",),
    ),
    "AD-5.1-15": Situation(
        "a read after a conflict", "stale_delete_clears_value", rivals=("AD-1-3",)
    ),
    "AD-5.1-17": Situation(
        "an Event on the stream, for a revision that another write had lost",
        "logs_event_before_comparing",
        "Update hints.",
    ),
    "AD-5.2-1": Situation("a conflict on a key whose state was known", "conflict_echoes_request"),
    "AD-5.2-2": Situation(
        "a read of a key that was never written",
        "unwritten_key_has_null_revision",
        "A not_found with no details at all, unless its session is served again afterwards.",
    ),
    "AD-5.2-3": Situation("a conflict on a key with a known value", "delete_conflict_lacks_entry"),
    "AD-5.2-4": Situation("details of a key known to have no value", "tombstone_has_null_entry"),
    "AD-5.3-1": Situation("a read of a deleted key", "get_shows_tombstone"),
    "AD-5.3-5": Situation("a tombstone for a key that is deleted by value", "put_takes_tombstone"),
    "AD-5.5-5": Situation("a row of the Station's on the stream", "removal_lacks_time"),
    "AD-5.5-11": Situation(
        "a listed value of a key whose revision was known before",
        "list_cache_misses_deletes",
        "That the list is whole: a delete that we did not see could explain a missing key.",
    ),
    "CS-2.3-3": Situation("a baseline segment", "queue_as_sixth_channel"),
    "CS-2.3-4": Situation("a baseline segment after the first", "snapshot_follows_writes"),
    "CS-2.3-6": Situation("a frame", "frame_budget_ignores_encoding"),
    "CS-2.3-7": Situation("a whole round", "round_forgets_its_last_frame"),
    "CS-2.3-8": Situation("a frame with pending intents", "intent_delta_unpaged"),
    "CS-2.3-9": Situation("a pending-intent item", "proposal_of_any_size"),
    "CS-3-1": Situation("a committed row", "account_data_in_timeline"),
    "CS-3.1-1": Situation("a notification", "notification_shows_revision"),
    "CS-3.3-5": Situation("the end of a baseline of pending intents", "last_page_has_next_offset"),
    "CS-3.3-6": Situation("news of an intent, after earlier news", "position_counts_frame_items"),
    "CS-3.3-9": Situation(
        "an available intent whose proposal was seen", "keeps_first_recipient_only"
    ),
    "CS-3.3-10": Situation("a terminal intent", "terminal_keeps_handoff"),
    "CS-3.3-11": Situation(
        "a consumed intent whose proposal was seen",
        "consumption_redacts_digest",
        "What its consumption says.",
    ),
    "CS-3.3-12": Situation(
        "an expired intent whose proposal was seen", "expired_lacks_time", "When it expires."
    ),
    "CS-3.3-14": Situation(
        "the removal of an intent whose proposal was seen", "removal_lacks_consumption"
    ),
    "CS-3.3-17": Situation(
        "one account's baseline of intents, after a proposal to another",
        "intents_for_every_subscriber",
        "Agents' sessions, which the wire does not tell from others.",
    ),
    "CS-4-1": Situation(
        "a window whose head could be compared with its Commit",
        "next_position_is_head",
        "That each visible stream has a window.",
    ),
    "CS-4-2": Situation(
        "a bucket with windows", "bucket_keeps_limited", "That each window's flags are its own."
    ),
    "CS-4-3": Situation("a row in a bucket", "rows_lack_their_stream"),
    "CS-4.1-7": Situation(
        "a window under a filter with stream_refs", "realm_stream_always_selected"
    ),
    "CS-4.1-15": Situation("a window", "window_before_first_commit"),
    "CS-5.1-1": Situation("a typed current result", "source_only_for_circles"),
    "CS-5.1-2": Situation(
        "a result whose revision could be compared with its Commit",
        "source_is_always_the_realm",
        "That this Commit is the one that last changed it.",
    ),
    "CS-5.1-4": Situation(
        "a row of a scan or of the committed-event subscription",
        "events_lose_their_realm",
        "Signatures, which take the Station's keys, and a sibling map beside the rows.",
    ),
    "CS-5.2-3": Situation(
        "a basis that could be compared with its Commit or its snapshot",
        "anchor_names_first_row",
        "The state that the snapshot holds, and its dependencies.",
    ),
    "CS-5.2-4": Situation("a window that starts at position 0", "genesis_is_preview"),
    "CS-5.2-7": Situation(
        "a snapshot that was served by a window's reference",
        "by_ref_serves_head",
        "A refusal, which a loss of access that we did not see could explain.",
    ),
    "CS-5.2-13": Situation("a window that starts above position 0", "preview_only_if_limited"),
    "CS-5.2-20": Situation(
        "a forward scan from a position", "forward_bound_is_inclusive", rivals=("CS-7-2",)
    ),
    "CS-6-1": Situation("several rows of one stream in one answer", "window_newest_first"),
    "CS-6-2": Situation("a Commit beside its predecessor, or at 0", "circle_chained_to_realm"),
    "CS-7-2": Situation("a page of a scan", "truncated_only_by_count", "The bound on its bytes."),
    "CS-8.1-4": Situation(
        "a roster entry",
        "roster_names_home_station",
        "That a leaver is no longer in it, and a member who knocks.",
    ),
    "CS-10-2": Situation(
        "a page of one device's mail, after another device's",
        "sender_gets_copy",
        "A session that only ever shows one other device's mail, which we take for that device's.",
        rivals=("AD-1-2",),
    ),
    "CS-10.0-1": Situation(
        "a list after an ACK with the stream's token", "stream_token_clears_nothing", _UNSEEN_ACKS
    ),
    "CS-10.1-3": Situation(
        "a list after an ACK with the list's token", "ack_spares_newest", _UNSEEN_ACKS
    ),
    "CS-11.1-1": Situation("a cursor under another filter", "filter_digest_of_names_only"),
    "CS-12.1-2": Situation(
        "a subscription's cursor from another device", "cursor_bound_to_account_only"
    ),
    "CS-12.1-6": Situation(
        "a subscription's cursor in another operation", "list_takes_stream_cursor"
    ),
    "CS-12.3.3-2": Situation(
        "a floor that could be compared with its Commit",
        "floor_names_genesis",
        "That the floor is where the reader's access begins.",
    ),
    # The client
    "AD-3-1": Situation(
        "a write of an encrypted value",
        "plaintext_as_ciphertext",
        f"That bytes which look random are ciphertext, {_NO_KEYS}",
    ),
    "AD-3-2": Situation(
        "a write of an encrypted value", "seeded_nonces", "That a nonce which is new is random."
    ),
    "AD-3-5": Situation(
        "a write of an encrypted value",
        "aad_binds_only_family",
        f"That the tag covers the header, {_NO_KEYS}",
    ),
    "AD-3-6": Situation("a write of an encrypted value", "carries_digest"),
    "AD-5.2-5": Situation(
        "a retry after a conflict with a value", "resends_envelope", f"The merge, {_NO_KEYS}"
    ),
}
