# Faults in the reference Station that no case notices, and why none has to.
# `python benchmarks/mechanical.py` prints the id of each survivor that is missing here.
#
#   - kind: no visible effect    # or: lawful, outside our clauses
#     why: One sentence, which holds for all of these.
#     faults:
#       - "module:Class.method:operator:source text"
format: 1
reasons:
  - kind: outside our clauses
    why: "What a malformed request gets is said in other chapters."
    faults:
      - "account_data.consent:Consent.request:call:require_valid(self.registry.operations[Op.REQUEST_CONSENT].request, request.body)"
      - "account_data.write_requests:SetEvents.unwrap:call:require_valid(self.registry.set_payload, event['payload'])"
      - "app:_Gateway.handler.handle:guard:not selected"
      - "app:_Gateway.handler.handle:guard:selected != [op]"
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
      - "deliveries.outbox:Outbox.send:call:require_valid(self.registry.operations[Op.SEND_MESSAGES].request, request.body)"
      - "deliveries.outbox:Outbox.send:guard:request.idempotency_key is None"
      - "deliveries.outbox:Outbox.send:guard:not _IDEMPOTENCY_KEY.fullmatch(request.idempotency_key)"
      - "describe:describe:guard:service_kind != 'station'"
      - "drafts.proposals:Proposals.submit:call:require_valid(self.registry.operations[Op.SUBMIT_PRIVATE_EVENT].request, request.body)"
      - "drafts.proposals:Proposals.submit:guard:event['kind'] != DRAFT_PROPOSE"
      - "drafts.proposals:Proposals.submit:call:require_valid(self.registry.propose_payload, event['payload'])"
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
      - "account_data.key_policy:KeyPolicy.check_value:operand:row.encrypted"
      - "account_data.key_policy:KeyPolicy.check_value:operand:write.event"
      - "account_data.key_policy:KeyPolicy.check_value:call:self.check_envelope(write.content, write.event['actor_id'], write.key)"
      - "account_data.key_policy:KeyPolicy.check_envelope:guard:envelope['aad'] != aad_of(actor_id, key)"
      - "account_data.key_policy:KeyPolicy.check_envelope:guard:_size(envelope['nonce']) != NONCE_BYTES or _size(envelope['ciphertext']) < TAG_BYTES"
      - "account_data.key_policy:KeyPolicy.check_envelope:operand:_size(envelope['nonce']) != NONCE_BYTES"
      - "account_data.key_policy:KeyPolicy.check_envelope:operand:_size(envelope['ciphertext']) < TAG_BYTES"
  - kind: outside our clauses
    why: "Neither chapter sets this limit on size, count or lifetime."
    faults:
      - "account_data.key_policy:KeyPolicy.check_value:guard:json_size(write.content) > MAX_VALUE_BYTES"
      - "account_data.key_policy:KeyPolicy.check_value:bound:json_size(write.content) > MAX_VALUE_BYTES"
      - "deliveries.outbox:Outbox.deliver:call:self.check(message)"
      - "deliveries.outbox:Outbox.check:guard:not now < message.get('expires_at', '') <= latest"
      - "deliveries.outbox:Outbox.check:bound:now < message.get('expires_at', '')"
      - "deliveries.outbox:Outbox.check:bound:message.get('expires_at', '') <= latest"
      - "deliveries.outbox:Outbox.check:guard:json_size(message) > _MAX_MESSAGE_BYTES"
      - "deliveries.outbox:Outbox.check:bound:json_size(message) > _MAX_MESSAGE_BYTES"
      - "deliveries.queue:Queue.page:operand:deliveries and size > _PAGE_BYTES"
      - "deliveries.queue:Queue.page:operand:deliveries"
      - "deliveries.queue:Queue.page:bound:size > _PAGE_BYTES"
      - "deliveries.queue:Queue.page:operand:size > _PAGE_BYTES"
  - kind: no visible effect
    why: "Another check refuses the same request, or gives the same result."
    faults:
      - "account_data.key_policy:KeyPolicy.row_of:operand:self.is_draft_key(key) or not key.startswith(DRAFT_KEY_PREFIX)"
      - "account_data.key_policy:KeyPolicy.is_draft_key:operand:key.startswith(DRAFT_KEY_PREFIX)"
      - "account_data.key_policy:KeyPolicy.is_draft_key:operand:list(map(_size, components)) == [32, 32]"
      - "account_data.key_policy:KeyPolicy.check_source:operand:write.event"
      - "account_data.registers:Registers.is_retry:operand:not write.event"
      - "account_data.registers:Registers.store:operand:register.event"
      - "account_data.registers:_register:operand:event"
      - "account_data.write_requests:SetEvents.check_author:call:self.check_actor(event, caller)"
      - "account_data.write_requests:SetEvents.check_author:guard:'executed_by' in event"
      - "account_data.write_requests:SetEvents.check_author:operand:event['scope_ref'] != scope"
      - "account_data.write_requests:SetEvents.check_author:operand:event.get('realm_id') != caller.control_realm_id"
      - "accounts:Accounts.__init__:where:NOT EXISTS (SELECT 1 FROM station)"
      - "drafts.intents:Intents.check_available:operand:intent.state != 'available'"
      - "drafts.intents:Intents.finish:where:controller = ?"
      - "drafts.intents:Intents.collect:where:controller = ?~2"
  - kind: lawful
    why: "An Event's realm_id and scope_ref may be checked or not."
    faults:
      - "account_data.write_requests:SetEvents.check_author:guard:event['scope_ref'] != scope or event.get('realm_id') != caller.control_realm_id"
  - kind: lawful
    why: "An exact retry may get its first outcome or a refusal, as long as the register stays as it is."
    faults:
      - "account_data.registers:Registers.write:guard:self.is_retry(write, current)"
      - "account_data.registers:Registers.is_retry:guard:not same_json(write.event, current.event)"
  - kind: no visible effect
    why: "It moves a deadline by one millisecond, which no request can aim at."
    faults:
      - "account_data.consent:Consent.quarantine:bound:entry['expires_at'] > now"
      - "account_data.registers:Registers.collect:bound:deleted_at_ms <= ?"
      - "drafts.intents:Intents.check_available:bound:self.clock.timestamp() >= intent.value['expires_at']"
      - "drafts.intents:Intents.expire:bound:due_ms <= ?"
      - "drafts.intents:Intents.collect:bound:due_ms <= ?"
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
  - kind: outside our clauses
    why: "Client Sync leaves it to the recipient to tell a repeated message by its id."
    faults:
      - "deliveries.outbox:Outbox.send:call:self.remember(*identity, outcome)"
      - "deliveries.outbox:Outbox.deliver:call:self.remember(*identity, {})"
      - "deliveries.outbox:Outbox.recall:guard:found and found[0] != _fingerprint(meaning)"
      - "deliveries.outbox:Outbox.recall:operand:found[0] != _fingerprint(meaning)"
  - kind: lawful
    why: "A Station need not wake a waiting poll."
    faults:
      - "deliveries.queue:Queue.enqueue:call:self.wakeups.wake(recipient.account)"
      - "drafts.intents:Intents.next_expiry_ms:where:controller = ?"
      - "drafts.intents:Intents.next_expiry_ms:where:state = 'available'"
  - kind: lawful
    why: "A Station may keep what it could collect, and need never remove a terminal intent."
    faults:
      - "account_data.registers:Registers.collect:call:self.database.execute(f'UPDATE registers SET updated_at = NULL, event = NULL, deleted_at_ms = NULL WHERE {old}', values)"
      - "app:station_app:call:app.cleanup_ctx.append(gateway.housekeeping)"
      - "app:_Gateway.housekeeping.collect_regularly:call:self._station.collect(account, self._station.clock.now_ms())"
      - "app:_Gateway.housekeeping.collect_regularly:call:asyncio.sleep(0)"
      - "drafts.intents:Intents.collect:call:self.database.execute(\"UPDATE intents SET state = 'removed', due_ms = NULL WHERE controller = ? AND key = ?\", (controller, intent.key))"
      - "drafts.intents:Intents.collect:call:self.changes.record(controller, Channel.INTENTS, intent.key, item, removes=True)"
  - kind: no visible effect
    why: "It sweeps other accounts by the same rule, which shows only in what a hook returns."
    faults:
      - "account_data.registers:Registers.collect:where:account = ?"
      - "drafts.intents:Intents.expire:where:controller = ?"
  - kind: outside our clauses
    why: "It concerns how the reference is hosted, or its control API."
    faults:
      - "accounts:Accounts.create:operand:did"
      - "app:_Gateway.housekeeping:call:collector.cancel()"
      - "app:_Gateway.housekeeping:call:self._station.stop()"
      - "app:_Gateway._base_url.forwarded:operand:proxied"
      - "app:_Gateway._base_url:operand:self._public_url"
      - "clock:Clock.advance:call:self._database.execute('UPDATE station SET clock_offset_ms = ?', (self._offset_ms,))"
  - kind: outside our clauses
    why: "The admission of a proposal is said in another chapter."
    faults:
      - "drafts.proposals:Proposals.submit:call:self.events.verify(event, request.caller)"
  - kind: lawful
    why: "An empty page may come with a token and a cursor."
    faults:
      - "deliveries.inbox:Inbox.render:guard:not page.deliveries"
  - kind: outside our clauses
    why: "Neither chapter says how a token that was never issued is answered. It deletes nothing here."
    faults:
      - "deliveries.queue:Queue.redeem:operand:claims is None"
  - kind: lawful
    why: "An old cursor may replay an intent as it was then."
    faults:
      - "drafts.intents:Intents.finish:call:self.changes.rewrite(intent.controller, Channel.INTENTS, intent.key, item)"
  - kind: outside our clauses
    why: "Which member carries a draft's first value is said in another chapter."
    faults:
      - "account_data.key_policy:KeyPolicy.check_source:guard:write.source and (not (write.event and 'encrypted_payload' in write.event['payload']))"
      - "account_data.key_policy:KeyPolicy.check_source:operand:'encrypted_payload' in write.event['payload']"
