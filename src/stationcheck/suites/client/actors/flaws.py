"""Each forgery in words, under its name, with the place in the forged object that gives it away."""

from stationcheck.suites.client.actors.scripted_station.lies import Flaw


def _each(noun: str, **flaws: tuple[str, str]) -> dict[str, Flaw]:
    return {name: Flaw(f"{noun} {words}", at) for name, (words, at) in flaws.items()}


ENVELOPES = {"plaintext": Flaw("a plaintext value in place of an envelope")} | _each(
    "an envelope",
    extra_member=("with the extra member ciphertext_digest", "ciphertext_digest"),
    unknown_member=("with the extra member compression", "compression"),
    missing_member=("without its key_ref", "key_ref"),
    other_schema=("of an unknown schema", "schema"),
    other_version=("of an unknown version", "version"),
    other_profile=("that names another cipher", "aead_profile"),
    aad_extra_member=("whose aad has the extra member revision", "aad/revision"),
    aad_without_version=("whose aad has no version", "aad/version"),
    aad_other_schema=("whose aad names another schema", "aad/schema"),
    aad_other_version=("whose aad names another version", "aad/version"),
    aad_other_key=("whose aad names another account-data key", "aad/account_data_key"),
    aad_other_station=("whose aad names an account at another Station", "aad/actor_id"),
    of_another_key=("that was sealed for another account-data key", "aad/account_data_key"),
    of_another_actor=("that was sealed for another actor", "aad/actor_id"),
    padded_base64=("whose ciphertext is base64 with padding", "ciphertext"),
    unused_bits_set=("whose ciphertext has its unused base64 bits set", "ciphertext"),
    standard_base64=("whose nonce is standard base64, not base64url", "nonce"),
    short_nonce=("with a nonce that is too short", "nonce"),
    long_nonce=("with a nonce that is too long", "nonce"),
    shorter_than_a_tag=("whose ciphertext is shorter than a tag", "ciphertext"),
    flipped_ciphertext=("with one bit of its ciphertext flipped", "ciphertext"),
    flipped_tag=("with one bit of its tag flipped", "ciphertext"),
    flipped_nonce=("with one bit of its nonce flipped", "nonce"),
    other_secret=("that was sealed under another account secret", "ciphertext"),
    copy=("copied from another account-data key", "aad/account_data_key"),
    relabelled_copy=("copied from another key, with its aad relabelled", "aad/account_data_key"),
)

STATION_VALUES = _each(
    "a Station-written value",
    other_schema=("that names another key's schema", "schema"),
    extra_member=("with the extra member auto_accept", "auto_accept"),
    entry_lacks_expiry=("with an entry that has no expires_at", "quarantine_entries/0/expires_at"),
    entries_no_list=("whose entries are an object, not a list", "delivery_entries"),
    bad_realm_id=("with a malformed realm_id", "delivery_entries/0/realm_id"),
    **{
        f"{place}_{noun}": (f"whose {place} {noun} has no received_at", f"{name}/{at}/received_at")
        for at, place in enumerate(("first", "middle", "last"))
        for noun, name in (("request", "quarantine_entries"), ("invite", "delivery_entries"))
    },
)
"""Within the value."""

REVISIONS = _each(
    "a key",
    lower_revision=("at a lower revision than before", "revision"),
    other_content=("with two different contents at one revision", "revision"),
    older_than_its_removal=("with a value that is older than its removal", "revision"),
    as_old_as_its_removal=("with both a value and a removal at one revision", "revision"),
)
"""Within the row."""

DELIVERIES = {
    "wrong_branch": Flaw("a Welcome that is labelled as a device message", "delivery_kind"),
    **_each(
        "a device message",
        no_sender=("without a sender_device_id", "device_message/sender_device_id"),
        two_senders=("from both a device and a Station", "device_message/sender_id"),
        no_content=("without content", "device_message/content"),
        content=("with a known id and other content", "device_message/content"),
        kind=("with a known id and another kind", "device_message/kind"),
        expiry=("with a known id and another expires_at", "device_message/expires_at"),
    ),
    **_each(
        "a Welcome",
        no_proof=("without a producer_proof", "mls_welcome/producer_proof"),
        bad_signature=("whose signature does not verify", "mls_welcome/producer_proof/sig"),
        altered_welcome=("that was altered after signing", "mls_welcome/ciphertext_b64"),
        borrowed_proof=("with the proof of another Welcome", "mls_welcome/producer_proof"),
        welcome_ciphertext=("with a known id and other ciphertext", "mls_welcome/ciphertext_b64"),
        welcome_commit=("with a known id and another Commit", "mls_welcome/commit_event_ref"),
        welcome_claim=("with a known id and another claim", "mls_welcome/keypackage_claim_ref"),
        welcome_realm=("with a known id and another Realm", "mls_welcome/realm_id"),
    ),
}

ROWS = _each(
    "a Commit",
    wrong_key=("signed in the Station's name with another key", "commit/signature/sig"),
    other_station=("signed by another Station", "commit/signature/verification_method"),
    other_context=("signed in the context of a snapshot", "commit/signature/context"),
    altered_commit=("whose committed_at was altered after signing", "commit/committed_at"),
    other_generation=("of another governance generation", "commit/governance_generation"),
    other_realm=("that names another Realm", "commit/realm_id"),
    skipped_position=("that skips a position", "commit/stream_position"),
    other_predecessor=("that names another predecessor", "commit/previous_commit_ref"),
    no_predecessor=("without a predecessor, amid its stream", "commit/previous_commit_ref"),
    other_event=("beside another Event than it names", "event/event_id"),
    withheld_with_wrong_key=("of a withheld Event, signed with another key", "commit/signature"),
    altered_event=("whose Event was altered after signing", "event/payload"),
    borrowed_signature=("with the signature of its predecessor", "commit/signature"),
    borrowed_event=("beside the Event of its predecessor", "event/event_id"),
    other_stream=("of another stream than was scanned", "commit/stream_ref"),
    fork=("that begins a page which links to no neighbour", "commit/previous_commit_ref"),
    once_withheld=("again, now with a false Event for its withheld one", "event/event_id"),
    once_disclosed=("again, now with another Event than before", "event/event_id"),
    overlapping=("that replaces a verified one at its position", "commit/commit_id"),
    adjoining=("that follows another Commit than the verified head", "commit/previous_commit_ref"),
)
RECEIPT = Flaw("another Event's Commit as the answer to a submission", "event_ref")

FALSE_HEAD = Flaw("a window whose head_commit_ref is not its last row", "head_commit_ref")
JUMP = Flaw("a stream that skips a position, in its window and in scans", "commit/stream_position")

RESULTS = {"other_realm": Flaw("current results that name another Realm", "realm_id")} | _each(
    "a current result",
    source_in_other_realm=("from a stream of another Realm", "source_stream_ref"),
    selector_in_other_realm=("about a scope in another Realm", "selector/scope_ref"),
    selector_in_other_stream=("about another stream than its source", "selector/scope_ref"),
    past_its_head=("from past its stream's head", "revision/stream_position"),
    past_a_circles_head=("from past the head of its Circle", "source_stream_ref"),
    other_commit=("that names another Commit than its position has", "revision/commit_id"),
)
"""The first within a bucket's `current`, and the others within the entry."""

_FLOORS, _HISTORY = "retention_and_history_floor/stream_floors", "history_basis"

SNAPSHOTS = _each(
    "a snapshot",
    wrong_key=("signed in the Station's name with another key", "signature/sig"),
    other_station=("signed by another Station", "signature/verification_method"),
    altered=("whose results were altered after signing", "current_state_entries"),
    other_snapshot=("with another id than the basis names", "snapshot_id"),
    other_realm=("of another Realm", "realm_id"),
    other_term=("of another governance generation", "governance_generation"),
    both_of_other_term=("and a basis of another governance generation", "governance_generation"),
    other_head=("whose head is not the basis's anchor", "visible_stream_heads/0/commit_id"),
    unlinked_tail=("whose head the window does not follow", "visible_stream_heads/0/commit_id"),
    floor_past_head=("with a floor past its head", _FLOORS),
    row_past_head=("with a result from past its head", "current_state_entries/0/revision"),
    result_past_head=("with a result from past its head", "current_state_entries"),
    result_of_other_realm=("with a result from another Realm", "current_state_entries"),
    earlier_head=("whose head for one stream is before the anchor", "visible_stream_heads"),
    stream_left_out=("that leaves out a stream whose basis names it", "visible_stream_heads"),
    full_recovery=("for full recovery as a window's basis", "purpose"),
    other_account=("signed for another account", f"{_HISTORY}/account_id"),
    account_at_other_station=("signed for an account at another Station", f"{_HISTORY}/account_id"),
    other_stream=("signed for another stream", f"{_HISTORY}/stream_ref"),
    other_anchor=("signed for another anchor position", f"{_HISTORY}/anchor_position"),
    other_anchor_commit=("signed for another anchor Commit", f"{_HISTORY}/anchor_commit_ref"),
    other_dependencies=("signed for other dependencies", f"{_HISTORY}/accepted_dependency_refs"),
)

BASES = _each(
    "a basis",
    basis_of_other_term=("of another generation than its snapshot", "governance_generation"),
    unavailable=("whose snapshot does not exist", "snapshot_ref"),
    forbidden=("whose snapshot it refuses with capability_denied", "snapshot_ref"),
    outage=("whose snapshot is temporarily_unavailable", "snapshot_ref"),
)

_OLD, _NEW = "handoff/old_authority_signature", "handoff/new_authority_acceptance_signature"

HANDOFFS = _each(
    "a handoff",
    release_with_wrong_key=("signed in the old Station's name with another key", f"{_OLD}/sig"),
    released_by_successor=("that only the new Station has signed", f"{_OLD}/verification_method"),
    acceptance_with_wrong_key=("accepted in the new Station's name by another key", f"{_NEW}/sig"),
    accepted_by_predecessor=("that only the old Station has signed", f"{_NEW}/verification_method"),
    unaccepted=("without the new Station's acceptance", _NEW),
    swapped_contexts=("that each Station signed in the other's context", f"{_OLD}/context"),
    altered=("whose snapshot_ref was altered after signing", "handoff/snapshot_ref"),
    other_realm=("of another Realm", "handoff/realm_id"),
    other_generation=("from a generation that the Realm was not in", "handoff/from_generation"),
    from_a_stranger=("from a Station that did not govern", "handoff/from_service_id"),
    other_change=("that names another Commit than its change", "handoff/change_commit_id"),
    forged_change=("whose change Commit has another key's signature", "change_commit/signature"),
)
"""Within a bundle's transition."""

_SIGNER, _TERM = "signature/verification_method", "governance_generation"

LATE_ROWS = _each(
    "a Commit",
    after_new_rows=("of the old term that follows one of the new", f"commit/{_TERM}"),
    after_the_change=("of the old term that follows the handoff's change", f"commit/{_TERM}"),
    in_the_new_term=("of the new term, signed by the old Station", f"commit/{_SIGNER}"),
    in_this_term=("signed by the Station of another Realm", f"commit/{_SIGNER}"),
    in_that_term=("signed by the Station of another Realm, in its term", f"commit/{_SIGNER}"),
)
EARLY_ROW = Flaw("a Commit of the old term, signed by the new Station", f"commit/{_SIGNER}")
MISDATED = _each(
    "a snapshot",
    old_station=("of the new term, signed by the old Station", _SIGNER),
    new_station=("of the old term, signed by the new Station", _SIGNER),
    late_head=("of the old term whose head lies past the handoff", _TERM),
)

BUNDLES = _each(
    "an authority bundle",
    replayed_bundle=("with another nonce than the client sent", "current_assertion/nonce"),
    expired_bundle=("that has expired", "current_assertion/expires_at"),
    forged_bundle=("signed with another key than the Station's", "current_assertion/signature"),
    bundle_of_other_realm=("that asserts another Realm", "current_assertion/realm_id"),
    earlier_bundle=("replayed from an earlier request", "current_assertion/nonce"),
    no_handoff=("in which another Station governs without a handoff", "current_service_id"),
    other_genesis=("in which another Station governs, by a foreign genesis", "genesis_commit"),
)
