# Faults in the reference Station that no case notices, and why. A `gap` is one that a case should notice.
# `python benchmarks/mechanical.py` prints the id of each survivor that is missing here.
#
#   - kind: no visible effect    # or: lawful, outside our clauses, gap
#     why: One sentence, which holds for all of these.
#     faults:
#       - "module:Class.method:operator:source text"
format: 1
reasons:
  - kind: outside our clauses
    why: "What a malformed request gets is said in other chapters."
    faults:
      - "account_data.consent:Consent.request:call:require_valid(self.registry.operations[Op.REQUEST_CONSENT].request, request.body)"
      - "app:_demand_selected:guard:not selected"
      - "app:_demand_selected:guard:selected != [op]"
      - "app:_Gateway._admit:operand:not realm_ids"
      - "app:_Gateway._admit:guard:len(query) + len(realm_ids) < len(http.query)"
      - "app:_canonical_body:guard:'Content-Encoding' in http.headers"
      - "app:_canonical_body:guard:encode(body) != data"
      - "deliveries.inbox:Inbox.list_deliveries:guard:not (limit.isascii() and limit.isdecimal() and (len(limit) < 10) and int(limit))"
      - "deliveries.inbox:Inbox.list_deliveries:operand:limit.isascii()"
      - "deliveries.inbox:Inbox.list_deliveries:operand:limit.isdecimal()"
      - "deliveries.inbox:Inbox.list_deliveries:operand:len(limit) < 10"
      - "deliveries.inbox:Inbox.list_deliveries:operand:int(limit)"
      - "deliveries.inbox:Inbox.list_deliveries:bound:len(limit) < 10"
      - "deliveries.inbox:Inbox.acknowledge:call:require_valid(self.registry.operations[Op.ACK].request, request.body)"
      - "deliveries.outbox:Outbox.send:guard:request.idempotency_key is None"
      - "deliveries.outbox:Outbox.send:guard:not _IDEMPOTENCY_KEY.fullmatch(request.idempotency_key)"
      - "describe:describe:guard:service_kind != 'station'"
      - "drafts.proposals:Proposals.submit:call:require_valid(self.registry.operations[Op.SUBMIT_PRIVATE_EVENT].request, request.body)"
      - "drafts.proposals:Proposals.submit:guard:event['kind'] != DRAFT_PROPOSE"
      - "realms.authority:Authority.bundle:call:require_valid(self.registry.operations[Op.AUTHORITY_BUNDLE].request, body)"
      - "realms.commit_feeds:CommitFeeds.open:guard:request.query.keys() - {'after', 'catchup'} or catchup not in ('true', 'false')"
      - "realms.commit_feeds:CommitFeeds.open:operand:request.query.keys() - {'after', 'catchup'}"
      - "realms.commit_feeds:CommitFeeds.open:operand:catchup not in ('true', 'false')"
      - "realms.commit_feeds:CommitFeeds.open:guard:not 0 < len(set(realms)) == len(realms) <= _MAX_REALMS"
      - "realms.commit_feeds:CommitFeeds.open:bound:0 < len(set(realms))"
      - "realms.commit_feeds:CommitFeeds.open:guard:catchup == 'true' and after is None"
      - "realms.discovery:Discovery.limit:guard:text not in map(str, range(1, _MAX_LIMIT + 1))"
      - "realms.scans:Scans.scan:call:require_valid(self.registry.operations[Op.SCAN].request, body)"
      - "realms.scans:Scans.scan:guard:body['realm_id'] != body['stream_ref']['realm_id']"
      - "realms.snapshots:Snapshots.by_ref:operand:snapshot['realm_id'] != realm_id"
      - "realms.snapshots:_realm_of:guard:'realm_id' not in request.query"
      - "realms.submissions:Submissions.check_sender:call:self.events.check_id(event)"
      - "sessions:Sessions.authenticate:guard:scheme.lower() != 'dpop'"
      - "sessions:Sessions.find:operand:grant.isascii()"
      - "stream.cursors:Cursors.revoke:call:require_valid(self.registry.operations[Op.REVOKE_CURSOR].request, request.body)"
      - "stream.subscriptions:Subscriptions.read_filter:operand:text == ''"
      - "stream.subscriptions:Subscriptions.read_filter:operand:encode(chosen) != data"
  - kind: lawful
    why: "A key that matches no row may be stored or refused, and no length of key is prescribed."
    faults:
      - "account_data.key_policy:KeyPolicy.row_of:operand:len(key) <= MAX_KEY_LENGTH"
      - "account_data.key_policy:KeyPolicy.row_of:bound:len(key) <= MAX_KEY_LENGTH"
      - "account_data.operations:AccountData.get:call:self.policy.row_of(request.key)"
  - kind: lawful
    why: "A Station may store a malformed envelope, or refuse it (AD-3-9)."
    faults:
      - "account_data.key_policy:KeyPolicy.permit:call:self.check_value(row, write)"
      - "account_data.key_policy:KeyPolicy.check_value:call:self.check_envelope(write.content, write.event['actor_id'], write.key)"
      - "account_data.key_policy:KeyPolicy.check_envelope:guard:envelope['aad'] != aad_of(actor_id, key)"
      - "account_data.key_policy:KeyPolicy.check_envelope:guard:_size(envelope['nonce']) != NONCE_BYTES or _size(envelope['ciphertext']) < TAG_BYTES"
      - "account_data.key_policy:KeyPolicy.check_envelope:operand:_size(envelope['nonce']) != NONCE_BYTES"
      - "account_data.key_policy:KeyPolicy.check_envelope:operand:_size(envelope['ciphertext']) < TAG_BYTES"
  - kind: outside our clauses
    why: "Neither chapter sets this limit on size, count or lifetime."
    faults:
      - "account_data.key_policy:KeyPolicy.check_value:bound:json_size(write.content) > MAX_VALUE_BYTES"
      - "deliveries.outbox:Outbox.check:guard:not now < message['expires_at'] <= latest"
      - "deliveries.outbox:Outbox.check:bound:now < message['expires_at']"
      - "deliveries.outbox:Outbox.check:bound:message['expires_at'] <= latest"
      - "deliveries.outbox:Outbox.check:bound:json_size(message) > _MAX_MESSAGE_BYTES"
      - "deliveries.queue:Queue.page:bound:size > _PAGE_BYTES"
      - "deliveries.queue:Queue.page:operand:size > _PAGE_BYTES"
      - "messages:require_event_size:bound:len(encoded) > MAX_EVENT_BYTES"
      - "realms.access:Access.rows:bound:stored.size > room"
      - "realms.buckets:Buckets.news:bound:room > 0"
      - "realms.commit_feeds:CommitFeeds.open:bound:len(realms) <= _MAX_REALMS"
      - "account_data.key_policy:KeyPolicy.check_value:guard:json_size(write.content) > MAX_VALUE_BYTES"
  - kind: no visible effect
    why: "Another check refuses the same request, or gives the same result."
    faults:
      - "account_data.key_policy:KeyPolicy.row_of:operand:self.is_draft_key(key) or not key.startswith(DRAFT_KEY_PREFIX)"
      - "account_data.key_policy:KeyPolicy.is_draft_key:operand:key.startswith(DRAFT_KEY_PREFIX)"
      - "account_data.key_policy:KeyPolicy.is_draft_key:operand:list(map(_size, components)) == [32, 32]"
      - "account_data.key_policy:KeyPolicy.check_source:operand:write.event"
      - "account_data.registers:Registers.is_retry:operand:not write.event"
      - "account_data.registers:Registers.store:operand:register.event"
      - "accounts:Accounts.__init__:where:NOT EXISTS (SELECT 1 FROM station)"
      - "drafts.intents:Intents.check_available:operand:intent.state != 'available'"
      - "drafts.intents:Intents.finish:where:controller = ?"
      - "drafts.intents:Intents.collect:where:controller = ?~2"
      - "drafts.proposals:Proposals.accept:where:controller = ?"
      - "messages:require_valid:operand:schema"
      - "mls.welcomes:Welcomes.check_proof:operand:not signer"
      - "mls.welcomes:Welcomes.recipient:where:commit_event_id = ?"
      - "mls.welcomes:Welcomes.recipient:operand:not device"
      - "realms.bookmarks:Bookmarks.load:where:account = ?"
      - "realms.chains:Chains.read:bound:positions.step < 0"
      - "realms.snapshots:Snapshots.by_ref:call:self.access.demand_realm(account, realm_id, 'capability_denied')"
      - "realms.windows:Windows.context:bound:start > view.floor"
      - "routing:handler_of:guard:hasattr(type(part), name)"
      - "sessions:Sessions.find:operand:not (device := self.accounts.device(found[0]))"
      - "stream.changes:Changes.rewrite:where:account = ?"
      - "stream.changes:Changes.rewrite:where:channel = ?"
      - "stream.changes:Changes.head:where:name = 'changes'"
      - "stream.fanout:Fanout.hint:operand:device.kind is not Kind.HUMAN"
      - "stream.subscriptions:Subscriptions.realm_news:guard:bookmark is None or not chosen"
      - "stream.subscriptions:Subscriptions.realm_news:operand:bookmark is None"
      - "stream.subscriptions:Subscriptions.realm_news:operand:not chosen"
      - "account_data.key_policy:KeyPolicy.check_value:operand:row.encrypted"
      - "account_data.key_policy:KeyPolicy.check_value:operand:write.event"
  - kind: lawful
    why: "An Event's realm_id and scope_ref may be checked or not."
    faults:
      - "account_data.write_requests:SetEvents.check_author:guard:event['scope_ref'] != scope or event.get('realm_id') != caller.control_realm_id"
      - "account_data.write_requests:SetEvents.check_author:operand:event['scope_ref'] != scope"
      - "account_data.write_requests:SetEvents.check_author:operand:event.get('realm_id') != caller.control_realm_id"
  - kind: lawful
    why: "An exact retry may get its first outcome or a refusal, as long as the register stays as it is."
    faults:
      - "account_data.registers:Registers.write:guard:self.is_retry(write, current)"
      - "account_data.registers:Registers.is_retry:guard:not same_json(write.event, current.event)"
      - "account_data.registers:_register:operand:event"
      - "account_data.registers:Registers.collect:where:account = ?"
  - kind: no visible effect
    why: "It moves a deadline by one millisecond, which no request can aim at."
    faults:
      - "account_data.consent:Consent.quarantine:bound:entry['expires_at'] > now"
      - "account_data.registers:Registers.collect:bound:deleted_at_ms <= ?"
      - "drafts.intents:Intents.check_available:bound:self.clock.timestamp() >= intent.value['expires_at']"
      - "drafts.intents:Intents.expire:bound:due_ms <= ?"
      - "drafts.intents:Intents.collect:bound:due_ms <= ?"
      - "realms.bookmarks:Bookmarks.collect:bound:at_ms <= ?"
      - "realms.commit_feeds:CommitFeeds.round:bound:time.monotonic() < give_up"
      - "realms.snapshots:Snapshots.find:bound:until_ms > ?"
      - "realms.snapshots:Snapshots.collect:bound:until_ms <= ?"
      - "sessions:SpentProofs.spend:bound:next(iter(kept.values())) < now"
      - "sessions:Sessions.find:bound:self.clock.now_ms() >= found[2]"
      - "stream.changes:Changes.prune:bound:at_ms <= ?"
      - "stream.cursors:Cursors.check_expiry:bound:self.clock.now_ms() >= claims['at'] + self.ttl_ms"
      - "stream.cursors:Cursors.check_revocation:bound:issued_until_ms >= ?"
      - "stream.subscriptions:Subscriptions.round:bound:time.monotonic() < give_up"
  - kind: outside our clauses
    why: "What a consent request adds to the quarantine is said in another chapter."
    faults:
      - "account_data.consent:Consent.quarantine:guard:entry['expires_at'] > now"
      - "account_data.consent:Consent.quarantine:guard:(peer.account, scope) in asked"
      - "accounts:Accounts.find:operand:self._did(account)"
  - kind: outside our clauses
    why: "Client Sync names the channel device_lists, but does not say whom it lists."
    faults:
      - "accounts:Accounts.acquaintances:where:ours.account = ?"
      - "realms.governance:Governance.seat:call:self.fanout.introduce(account, self.access.members(stream_key(ref)))"
      - "stream.fanout:Fanout.introduce:call:self.changes.record(reader, Channel.DEVICE_LISTS, subject, actor)"
      - "stream.fanout:Fanout.devices_changed:call:self.changes.record(reader, Channel.DEVICE_LISTS, account, actor)"
  - kind: outside our clauses
    why: "Client Sync leaves it to the recipient to tell a repeated message by its id."
    faults:
      - "deliveries.outbox:Outbox.send:call:self.remember(*identity, outcome)"
      - "deliveries.outbox:Outbox.deliver:call:self.remember(*identity, {})"
  - kind: lawful
    why: "A Station need not wake a waiting poll."
    faults:
      - "wakeups:Wakeups.wake:call:event.set()"
      - "deliveries.queue:Queue.append:call:self.wakeups.wake(recipient.account)"
      - "realms.governance:Governance.commit:call:self.wakeups.wake(member)"
      - "realms.governance:Governance.seat:call:self.wakeups.wake(account)"
      - "stream.changes:Changes.record:call:self.wakeups.wake(account)"
  - kind: lawful
    why: "A Station may keep what it could collect, and need never remove a terminal intent."
    faults:
      - "account_data.registers:Registers.collect:call:self.database.execute(f'UPDATE registers SET updated_at = NULL, event = NULL, deleted_at_ms = NULL WHERE {old}', values)"
      - "app:station_app:call:app.cleanup_ctx.append(gateway.housekeeping)"
      - "app:_Gateway.housekeeping.collect_regularly:call:self._station.collect(account, self._station.clock.now_ms())"
      - "app:_Gateway.housekeeping.collect_regularly:call:asyncio.sleep(0)"
      - "drafts.intents:Intents.collect:call:self.changes.record(controller, Channel.INTENTS, intent.key, item, removes=True)"
      - "realms.bookmarks:Bookmarks.collect:call:self.database.execute(query, (account, as_of_ms - RETENTION_MS))"
      - "station:Station.collect:call:self.intents.expire(account)"
      - "station:Station.collect:call:self.changes.prune(account, as_of_ms)"
      - "station:Station.collect:call:self.intents.collect(account, as_of_ms)"
      - "station:Station.collect:call:self.snapshots.collect(account, as_of_ms)"
      - "station:Station.collect:call:self.bookmarks.collect(account, as_of_ms)"
      - "stream.changes:Changes.prune:call:self.database.execute(f'DELETE {old}', values)"
  - kind: no visible effect
    why: "It sweeps other accounts by the same rule, which shows only in what a hook returns."
    faults:
      - "realms.bookmarks:Bookmarks.collect:where:account = ?"
  - kind: outside our clauses
    why: "It concerns how the reference is hosted, or its control API."
    faults:
      - "accounts:Accounts.create:operand:did"
      - "app:_Gateway.housekeeping:call:collector.cancel()"
      - "app:_Gateway.housekeeping:call:self._station.stop()"
      - "app:_Gateway._base_url.forwarded:operand:proxied"
      - "app:_Gateway._base_url:operand:self._public_url"
      - "clock:Clock.advance:call:self._database.execute('UPDATE station SET clock_offset_ms = ?', (self._offset_ms,))"
      - "realms.authority:Authority.proof:call:self.notary.clock.use_time_of(genesis.event['actor_id']['account_id']['principal_id'])"
      - "station:Station.stop:call:self.wakeups.close()"
      - "station:Station._start:call:database.stop_syncing()"
      - "wakeups:Wakeups.close:call:self.wake(account)"
      - "drafts.intents:Intents.expire:where:controller = ?"
  - kind: outside our clauses
    why: "The admission of a proposal is said in another chapter."
    faults:
      - "drafts.proposals:Proposals.submit:call:self.events.verify(event, request.caller)"
      - "drafts.proposals:Proposals.accept:call:self.check_handoff(payload, controller)"
      - "drafts.proposals:Proposals.check_handoff:guard:payload['expires_at'] <= max(payload['created_at'], self.intents.clock.timestamp())"
      - "drafts.proposals:Proposals.check_handoff:bound:payload['expires_at'] <= max(payload['created_at'], self.intents.clock.timestamp())"
      - "drafts.proposals:Proposals.check_handoff:guard:device is None or device.hpke_key_digest != recipient['recipient_hpke_key_digest']"
      - "drafts.proposals:Proposals.check_handoff:operand:device is None"
      - "drafts.proposals:Proposals.check_handoff:operand:device.hpke_key_digest != recipient['recipient_hpke_key_digest']"
  - kind: lawful
    why: "An empty page may come with a token and a cursor."
    faults:
      - "deliveries.inbox:Inbox.render:guard:not page.deliveries"
  - kind: outside our clauses
    why: "Neither chapter says how a token that was never issued is answered. It deletes nothing here."
    faults:
      - "deliveries.queue:Queue.redeem:operand:claims is None"
      - "tokens:Tokens.open:operand:not token.startswith(prefix)"
  - kind: lawful
    why: "An old cursor may replay an intent as it was then."
    faults:
      - "drafts.intents:Intents.finish:call:self.changes.rewrite(intent.controller, Channel.INTENTS, intent.key, item)"
      - "stream.changes:Changes.rewrite:call:self.database.execute(query, (json_text(item), account, channel, key))"
  - kind: outside our clauses
    why: "Which member carries a draft's first value is said in another chapter, and deleting an absent key is unspecified."
    faults:
      - "account_data.key_policy:KeyPolicy.check_source:guard:write.source and (not (write.event and 'encrypted_payload' in write.event['payload']))"
      - "account_data.key_policy:KeyPolicy.check_source:operand:'encrypted_payload' in write.event['payload']"
  - kind: outside our clauses
    why: "Whether an MLS Commit or its Welcomes are valid is said in another chapter."
    faults:
      - "mls.groups:Groups.check:call:self.check_commit(_activated(group), payload)"
      - "mls.groups:Groups.check_commit:guard:any((self.edition.get(payload, name) != value for name, value in due.items()))"
      - "mls.welcomes:Welcomes.deliver_all:call:self.check_proof(event, welcome)"
      - "mls.welcomes:Welcomes.check_proof:guard:named != (event['event_id'], event['scope_ref'])"
      - "mls.welcomes:Welcomes.check_proof:guard:not signer or WELCOME.fault(self.edition, welcome, signer.public_key)"
      - "mls.welcomes:Welcomes.check_proof:operand:WELCOME.fault(self.edition, welcome, signer.public_key)"
      - "mls.welcomes:Welcomes.recipient:operand:not device.active"
  - kind: no visible effect
    why: "It changes only the wording of a Problem's detail."
    faults:
      - "messages:Refusal.__init__:call:super().__init__(detail)"
  - kind: lawful
    why: "A Station may withhold the Event that creates a Circle, from anybody."
    faults:
      - "realms.access:Access.may_see:operand:account == author"
      - "realms.access:Access.may_see:operand:bool(self.view(account, row.audience))"
  - kind: lawful
    why: "A frame may repeat what its reader has, or hold a bucket with no news."
    faults:
      - "realms.bookmarks:Bookmark.behind:guard:self.tail(view) != view.next_position"
      - "realms.buckets:Buckets.news:operand:(bucket := self.bucket(Order(account, realm_id, chosen, bookmark), room))"
      - "realms.buckets:Buckets.bucket:guard:bookmark.limited.get(order.realm_id) == limited and (not bookmark.behind(views))"
      - "realms.buckets:Buckets.state:operand:order.bookmark.tail(view)"
      - "realms.commit_feeds:CommitFeeds.round:guard:not bookmark.behind(self.views(scope)) and time.monotonic() < give_up"
      - "realms.current:Current.changed_since:where:position >= ?"
      - "stream.paging:Pager.deliveries:guard:not page.deliveries"
  - kind: lawful
    why: "A subscription with Realms may be asked to start over for their sake, and its baseline then brings every row."
    faults:
      - "realms.bookmarks:Bookmarks.collect:where:at_ms <= ?"
  - kind: outside our clauses
    why: "The text does not say what a Realm's bucket holds when a selection names none of its streams."
    faults:
      - "realms.buckets:Buckets.nothing_to_show:guard:self.selections.access.views(order.account, order.realm_id)"
  - kind: lawful
    why: "A new subscription to Commits may start anywhere, and may serve what is left of a selection."
    faults:
      - "realms.commit_feeds:CommitFeeds.open:call:self.access.demand_realm(request.caller.account, realm_id, 'capability_denied')"
      - "realms.commit_feeds:CommitFeeds.round:guard:handle is None"
  - kind: outside our clauses
    why: "No longest wait is prescribed for a poll."
    faults:
      - "realms.commit_feeds:CommitFeeds.round:operand:time.monotonic() < give_up"
  - kind: lawful
    why: "A Station may say that more follows, or that rows were passed over, when it cannot tell."
    faults:
      - "realms.discovery:Discovery.list_streams:bound:len(views) <= limit"
      - "realms.rosters:Rosters.roster:bound:len(members) + len(remote) > len(entries)"
      - "realms.windows:Windows.cut:bound:start > tail"
  - kind: outside our clauses
    why: "Which typed current results a Realm has is said in another chapter."
    faults:
      - "realms.governance:Governance.apply:call:self.current.set(commit, {'kind': kind.removeprefix('ak.').replace('.', '_')}, value)"
  - kind: lawful
    why: "Bad stream_refs may be refused, or served without the flaw."
    faults:
      - "realms.selections:Selections.check:guard:not listed or not self.access.view(account, stream_key(ref))"
      - "realms.selections:Selections.check:operand:not listed"
      - "realms.selections:Selections.check:operand:not self.access.view(account, stream_key(ref))"
  - kind: lawful
    why: "A Station may give a preview in place of any basis."
    faults:
      - "realms.snapshots:Snapshots.issue:call:self.database.execute('INSERT INTO snapshots VALUES (?, ?, ?, ?)', row)"
      - "realms.snapshots:Snapshots.issue:call:self.database.execute('REPLACE INTO snapshot_heads VALUES (?, ?, ?, ?)', at)"
      - "realms.snapshots:Snapshots.may_see:bound:view.floor > floor['oldest_position']"
      - "realms.snapshots:Snapshots.at:where:account = ?"
      - "realms.snapshots:Snapshots.collect:where:account = :account"
      - "realms.snapshots:Snapshots.collect:where:snapshot_id NOT IN (SELECT snapshot_id FROM snapshots WHERE account = :account)"
      - "realms.snapshots:Snapshots.collect:where:account = :account~2"
  - kind: lawful
    why: "A snapshot may be kept for longer than its cursor, and for any reader who may see all of it."
    faults:
      - "realms.snapshots:Snapshots.find:where:account = ?"
      - "realms.snapshots:Snapshots.find:where:until_ms > ?"
      - "realms.snapshots:Snapshots.keep:where:account = ?"
      - "realms.snapshots:Snapshots.keep:where:snapshot_id = ?"
      - "realms.snapshots:Snapshots.collect:call:self.database.execute(query, (account, as_of_ms))"
      - "realms.snapshots:Snapshots.collect:call:self.database.execute('DELETE FROM snapshot_heads WHERE account = :account AND snapshot_id NOT IN (SELECT snapshot_id FROM snapshots WHERE account = :account)', {'account': account})"
  - kind: outside our clauses
    why: "How long a session lasts, and what its proofs must hold, is said in another chapter."
    faults:
      - "sessions:Sessions.find:guard:self.clock.now_ms() >= found[2]"
      - "sessions:Sessions.check_freshness:operand:not isinstance(issued, int | float)"
      - "sessions:Sessions.check_freshness:bound:earliest <= issued"
      - "sessions:Sessions.check_freshness:bound:issued <= latest"
      - "sessions:Sessions.check_freshness:operand:not isinstance(jti, str)"
      - "sessions:Sessions.check_freshness:operand:not jti"
  - kind: no visible effect
    why: "It moves a limit on size by one byte, within a wide margin."
    faults:
      - "mls.welcomes:Welcomes.check_size:bound:json_size(welcome) > _MAX_WELCOME_BYTES"
      - "stream.paging:Pager.fit:bound:room < 0"
      - "stream.subscriptions:Subscriptions.round:bound:size <= self.round_bytes"
  - kind: lawful
    why: "A baseline may lag, as the delta that follows brings the newer revision."
    faults:
      - "stream.changes:Changes.record:where:superseded_at IS NULL"
  - kind: lawful
    why: "A baseline may hold removals."
    faults:
      - "stream.changes:Changes.snapshot:where:NOT removes"
  - kind: lawful
    why: "Any refusal will do for what is no cursor."
    faults:
      - "stream.cursors:Cursors.verify:guard:not cursor.startswith(PREFIX)"
  - kind: outside our clauses
    why: "Which cursors a revocation covers is said in another chapter."
    faults:
      - "stream.cursors:Cursors.check_revocation:where:issued_until_ms >= ?"
  - kind: lawful
    why: "Update hints are optional, and any device of the account may get one."
    faults:
      - "stream.fanout:Fanout.publish:call:self.hint(written, sender)"
      - "stream.fanout:Fanout.hint:guard:device == sender or device.kind is not Kind.HUMAN"
      - "stream.fanout:Fanout.hint:operand:device == sender"
      - "stream.fanout:Fanout.hint:call:self.outbox.queue.enqueue(device, 'device_message', envelope)"
  - kind: lawful
    why: "An Agent may be served a stream of its own account's, which holds nothing of its controller's."
    faults:
      - "stream.subscriptions:Subscriptions.open:call:self.check_caller(request.caller)"
      - "stream.subscriptions:Subscriptions.check_caller:guard:caller.kind is not Kind.HUMAN"
  - kind: lawful
    why: "The revocation ends the open round, with a frame that holds only device_lists."
    faults:
      - "stream.subscriptions:Subscriptions.obstacle:guard:reader.id not in self.accounts.active_devices(reader.account)"
  - kind: outside our clauses
    why: "No clause says which current results a bucket must hold."
    faults:
      - "realms.buckets:Buckets.state:operand:0"
      - "realms.current:Current.changed_since:bound:position >= ?"
  - kind: outside our clauses
    why: "`complete` is not defined (CS-4-1 only names it)."
    faults:
      - "realms.windows:Windows.cut:operand:bool(wanted)"
  - kind: no visible effect
    why: "Every Realm of the reference has the same profile."
    faults:
      - "realms.current:Current.value:where:stream = ?"
  - kind: lawful
    why: "A snapshot that was issued to a reader may be served to it for as long as its cursor lasts."
    faults:
      - "realms.snapshots:Snapshots.by_ref:operand:not self.may_see(account, snapshot)"
      - "realms.snapshots:Snapshots.may_see:guard:view is None or view.floor > floor['oldest_position']"
      - "realms.snapshots:Snapshots.may_see:operand:view.floor > floor['oldest_position']"
  - kind: outside our clauses
    why: "Delegation is said in another chapter."
    faults:
      - "account_data.write_requests:SetEvents.check_author:guard:'executed_by' in event"
  - kind: outside our clauses
    why: "Another chapter sets a founder's floor."
    faults:
      - "realms.governance:Governance.commit:call:self.access.admit(author, stream_key(ref), 0)"
  - kind: no visible effect
    why: "It takes two like snapshots in one millisecond."
    faults:
      - "realms.snapshots:Snapshots.issue:guard:(earlier := self.find(account, snapshot_id))"
  - kind: no visible effect
    why: "It only makes a poll wake early."
    faults:
      - "drafts.intents:Intents.next_expiry_ms:where:controller = ?"
      - "drafts.intents:Intents.next_expiry_ms:where:state = 'available'"
  - kind: outside our clauses
    why: "Neither chapter says how an unknown Realm is answered."
    faults:
      - "realms.authority:Authority.proof:guard:genesis is None"
  - kind: lawful
    why: "No clause forbids a repeated removal."
    faults:
      - "drafts.intents:Intents.collect:call:self.database.execute(\"UPDATE intents SET state = 'removed', due_ms = NULL WHERE controller = ? AND key = ?\", (controller, intent.key))"
  - kind: outside our clauses
    why: "The idempotency of a send is said in another chapter."
    faults:
      - "deliveries.outbox:Outbox.recall:guard:found and found[0] != _fingerprint(meaning)"
      - "deliveries.outbox:Outbox.recall:operand:found[0] != _fingerprint(meaning)"
  - kind: lawful
    why: "A stream that is new to a reader may be left to the stream list (CS-4.1-13)."
    faults:
      - "realms.buckets:Buckets.bucket:operand:bookmark.limited.get(order.realm_id) == limited"
  - kind: gap
    why: "It shows only after a minute of real time, and a run of the reference is shorter."
    faults:
      - "sessions:SpentProofs.spend:call:kept.popitem(last=False)"
  - kind: gap
    why: "It takes sixteen crowded Realms in one frame, which no case builds."
    faults:
      - "realms.buckets:Buckets.news:operand:room > 0"
