# Faults in the reference client that no case notices, and why. station.yaml shows the form.
format: 1
reasons:
  - kind: no visible effect
    why: "Another check refuses the same input a moment later, or the step finds its work done."
    faults:
      - "account_data.editor:Editor.edit:guard:refusal.code != 'cas_conflict'"
      - "account_data.editor:Editor.fetch:guard:refusal.code != 'not_found'"
      - "realms.authority:Authority.fetch:operand:bundle['realm_id'] == realm_id"
      - "realms.buckets:Buckets.fill_in:guard:a['stream_ref'] not in shown"
      - "realms.buckets:Buckets.recover:call:self.authority.forget()"
      - "realms.snapshots:Snapshots.check:call:demand(snapshot['realm_id'] == realm_id, 'a snapshot is of another Realm')"
      - "realms.snapshots:Snapshots.check_contents:operand:head"
      - "realms.tails:Tails.reach:bound:head.position < 0"
      - "realms.tails:Tails.reach:guard:link_of(row).position <= position"
      - "realms.tails:Tails.reach:operand:link_of(wanted[-1]).position <= head.position"
      - "realms.tails:Tails.reach:bound:link_of(wanted[-1]).position <= head.position"
      - "realms.tails:Tails.catch_up:guard:self.position_of(a['stream_ref']) < a['next_position'] - 1"
      - "realms.tails:Tails.catch_up:bound:self.position_of(a['stream_ref']) < a['next_position'] - 1"
      - "realms.tails:Tails.start_anew:operand:signed"
      - "realms.tails:Tails.start_anew:bound:signed.position > self.position_of(ref)"
      - "realms.timelines:Timelines.add:call:self.check_unforked(ref, rows)"
      - "realms.windows:Windows.apply:call:self.rows.check_link(ref, head, below)"
      - "realms.windows:Windows.apply:call:self.timelines.check_unforked(ref, rows)"
      - "realms.windows:Windows.context:call:self.rows.check_link(ref, anchor, below)"
      - "wire:Wire.validated:operand:schema"
  - kind: no visible effect
    why: "The edge is one millisecond, one byte or one status wide, and no Station can aim at it."
    faults:
      - "realms.authority:Authority.check_freshness:bound:from_timestamp(assertion['expires_at']) > now_ms()"
      - "wire:Wire._send:bound:response.status < 300"
      - "wire:_frame:bound:len(line) > _MOST_BYTES"
      - "wire:_parsed:bound:len(data) <= _MOST_BYTES"
  - kind: no visible effect
    why: "The same value is written again, or is taken from another place that holds it too."
    faults:
      - "client:Client.__init__:operand:registry"
      - "drafts.intents:Intents.supersedes:bound:position >= known[0]"
      - "failures:Refused.__init__:operand:members(problem.get('details'))"
      - "realms.current:Current.supersedes:bound:position >= ?"
      - "realms.history:History.descend:operand:floor"
      - "realms.rows:Rows.scan:operand:answer['truncated']"
      - "realms.rows:Rows.scan:operand:bool(rows)"
  - kind: no visible effect
    why: "Under an honest Station, the position and the state each keep an ended intent ended without the other."
    faults:
      - "drafts.intents:Intents.supersedes:operand:json.loads(known[1])['state'] == 'available'"
      - "drafts.intents:Intents.supersedes:operand:not available"
      - "drafts.intents:Intents.supersedes:operand:value['state'] == 'available'"
      - "drafts.intents:Intents.supersedes:operand:position >= known[0]"
      - "drafts.intents:Intents.supersedes:operand:not revives"
  - kind: lawful
    why: "It makes more requests, or makes them later, and ends with the same state."
    faults:
      - "account_data.editor:Editor.keep:call:self.registers.apply(entry)"
      - "account_data.moves:Moves.move:guard:old.content is not None"
      - "account_data.moves:Moves.move:guard:refusal.code != 'cas_conflict'"
      - "deliveries.inbox:Inbox.settle:call:self.store.set_note(_BEHIND, None)"
      - "deliveries.inbox:Inbox.acknowledge:guard:refusal.code != 'param_invalid'"
      - "deliveries.inbox:Inbox.acknowledge:call:self.store.set_note(_TOKEN, None)"
      - "deliveries.inbox:Inbox.catch_up:operand:page['has_more']"
      - "deliveries.inbox:Inbox.catch_up:operand:page['deliveries']"
      - "realms.windows:Windows.context:guard:head and head.position >= below.position"
      - "realms.windows:Windows.context:bound:head.position >= below.position"
      - "realms.windows:Windows.context:guard:below.position < 0"
      - "stream.subscriber:Subscriber.sync:call:self.inbox.settle()"
      - "stream.subscriber:Subscriber.on_refusal:operand:self.cursor()"
      - "stream.subscriber:Subscriber.on_refusal:call:self.round()"
  - kind: lawful
    why: "The rest of a limited page of deliveries may be left to the next frame."
    faults:
      - "deliveries.inbox:Inbox.receive:call:self.store.set_note(_BEHIND, True)"
      - "deliveries.inbox:Inbox.settle:call:self.catch_up()"
  - kind: lawful
    why: "A preview need not be lifted, a gap under a basis may be left for backfill, and a stream that has jumped may stay stopped."
    faults:
      - "realms.history:History.stays_preview:operand:below != BEFORE_GENESIS"
      - "realms.tails:Tails.start_anew:call:self.timelines.move_head(ref, signed)"
      - "realms.windows:Windows.context:operand:head and self.fill_gap(ref, head, below)"
  - kind: lawful
    why: "What cannot be used is dropped, and the text does not demand that the client says so."
    faults:
      - "account_data.revisions:Registers.apply_all:call:unreadable.append(error)"
      - "realms.buckets:Buckets.apply_windows:call:demand(not rows, 'a bucket has rows of a stream without a window')"
      - "stream.subscriber:Subscriber.round:guard:unreadable"
  - kind: outside our clauses
    why: "How two edits of one note are merged is the application's rule. The reference's own tests hold it."
    faults:
      - "account_data.merging:changes:operand:after or isinstance(before, dict)"
      - "account_data.merging:changes:operand:isinstance(before, dict)"
      - "account_data.merging:with_member:operand:member == {}"
      - "account_data.merging:with_member:operand:isinstance(value, dict)"
      - "account_data.merging:with_member:guard:member is ABSENT and (not isinstance(value, dict))"
      - "account_data.merging:with_member:operand:not isinstance(value, dict)"
      - "account_data.merging:with_member:guard:each is not ABSENT"
      - "account_data.moves:Moves.move:call:self.remember(_MERGED, newest, own and {newest: own})"
      - "account_data.moves:Moves.move:operand:own"
      - "account_data.moves:Moves.move:operand:{newest: own}"
      - "account_data.moves:Moves.copy:call:self.remember(_MERGED, new.key, taken)"
      - "account_data.moves:Moves.copy:call:self.remember(_SENT, new.key, None)"
      - "account_data.moves:Moves.merged:operand:not contested"
      - "account_data.moves:Moves.merged:operand:old.updated_at >= new.updated_at"
      - "account_data.moves:Moves.merged:bound:old.updated_at >= new.updated_at"
      - "account_data.moves:Moves.merged:operand:wins"
      - "account_data.moves:Moves.merged:operand:member is not ABSENT or saw_it"
      - "account_data.moves:Moves.merged:operand:saw_it"
      - "account_data.moves:Moves.send:call:self.remember(_SENT, new.key, {'taken': taken, 'presumed': False})"
      - "account_data.moves:Moves.last_merge:operand:new.revision == own['revision']"
      - "account_data.moves:Moves.last_merge:operand:same(self.value_of(new), own['value'])"
      - "account_data.moves:Moves.last_merge:operand:shown"
      - "account_data.moves:Moves.last_merge:operand:sent['presumed']"
      - "account_data.moves:Moves.last_merge:operand:new.revision > own['revision']"
      - "account_data.moves:Moves.last_merge:bound:new.revision > own['revision']"
      - "account_data.moves:Moves.remember:call:store.execute('DELETE FROM notes WHERE name = ?', (name,))"
  - kind: outside our clauses
    why: "It guards against the application's own mistakes, or words an error."
    faults:
      - "account_data.editor:Editor.write:guard:value is None"
      - "client:_open:guard:store.note('owner') != owner"
      - "failures:Refused.__init__:call:super().__init__(f'the Station refused {op} with {code}')"
      - "failures:Jump.__init__:call:super().__init__(f\"a {stream_ref['kind']} stream skips positions\")"
      - "realms.history:History.backfill:call:demand(head, 'the stream has no verified head yet')"
      - "store:Store.__init__:call:file.touch(384, exist_ok=False)"
  - kind: outside our clauses
    why: "Sessions, DPoP nonces, content ids and the limits of an answer's size are other chapters' matter."
    faults:
      - "realms.authority:Authority.check:call:demand(form.id_of(signed) == signed[form.id_member], 'an id is not that of its content')"
      - "stream.subscriber:Subscriber.round:guard:frame['kind'] == 'unauthorized'"
      - "wire:Wire._credentials:guard:seed is None"
      - "wire:Wire._send:operand:retries_left"
      - "wire:_frame:guard:line.endswith(b'\\n') or len(line) > _MOST_BYTES"
      - "wire:_frame:operand:line.endswith(b'\\n')"
      - "wire:_frame:operand:len(line) > _MOST_BYTES"
      - "wire:_parsed:call:demand(len(data) <= _MOST_BYTES, f'an answer is over {_MOST_BYTES} bytes')"
      - "wire:_asks_for_nonce:operand:response.status in (400, 401)"
      - "wire:_asks_for_nonce:operand:any((_NONCE_ERROR in str(each) for each in words))"
      - "wire:_asks_for_nonce:operand:asks"
      - "wire:_asks_for_nonce:operand:NONCE_HEADER in response.headers"
  - kind: gap
    why: "The scripted Station sends no malformed conflict details or account-data Event, refuses no Event with a 200, and omits no floor."
    faults:
      - "account_data.editor:Editor.current_in:call:demand(not violation, f'the details of {refusal.code} are malformed: {violation}')"
      - "account_data.revisions:Registers.apply_all:call:demand(not schema.violation(event['payload']), 'an account-data Event is malformed')"
      - "realms.submissions:Submissions.submit:guard:'commit' not in outcome"
      - "realms.tails:Tails.reach:operand:page.floor"
  - kind: gap
    why: "No story edits a note that still lies under an older namespace key."
    faults:
      - "account_data.namespaces:Contacts.edit:call:self.moves.move(newest, older)"
  - kind: gap
    why: "No story has a baseline page that names an intent which the client holds at a later position."
    faults:
      - "drafts.intents:Intents.apply:call:self.store.execute('UPDATE intents SET seen = 1 WHERE key = ?', (key,))"
  - kind: gap
    why: "No story sends a window in parts, or under another Realm's bucket."
    faults:
      - "realms.buckets:Buckets.apply_windows:call:demand(window['stream_ref']['realm_id'] == realm_id, 'a window is in another bucket')"
      - "realms.windows:Windows.apply:guard:not rows and (not window['complete'])"
      - "realms.windows:Windows.apply:operand:not rows"
      - "realms.windows:Windows.apply:operand:not window['complete']"
      - "realms.windows:Windows.apply:operand:window['complete']"
  - kind: gap
    why: "No story has a window that starts at position 1, or a floor that has risen to just above the head."
    faults:
      - "realms.tails:Tails.reach:bound:page.floor.position > head.position + 1"
      - "realms.windows:Windows.context:bound:below.position < 0"
  - kind: gap
    why: "No story needs the newest snapshot's own results, or has one that lacks a stream or lies behind the client."
    faults:
      - "realms.tails:Tails.catch_up:call:self.current.install(realm_id, snapshot['current_state_entries'])"
      - "realms.tails:Tails.follow:operand:signed"
      - "realms.tails:Tails.start_anew:operand:signed.position > self.position_of(ref)"
  - kind: gap
    why: "No story lifts a preview with another Commit at its position, or backfills one stream while another has a preview."
    faults:
      - "realms.timelines:Timelines.check_unforked:call:demand(known in (None, commit_id), 'a stream has two Commits at one position')"
      - "realms.timelines:Timelines.has_previews:where:stream = ?"
