# Faults in the reference service that no case notices, and why. station.yaml shows the form.
format: 1
reasons:
  - kind: outside our clauses
    why: "Only a service on PostgreSQL, Redis or S3 runs this. The tests of the residue scan do."
    faults:
      - "blobs:Bucket.delete:call:self.client.delete_object(Bucket=self.name, Key=name)"
      - "blobs:Bucket.delete:call:self.client.delete_object(Bucket=self.name, Key=name, VersionId=version['VersionId'])"
      - "blobs:Bucket.delete:guard:not is_not_implemented(error)"
      - "blobs:Bucket.put:call:self.client.put_object(Bucket=self.name, Key=self.prefix + key, Body=data)"
      - "blobs:Redis.delete:call:self.client.delete(key)"
      - "blobs:Redis.put:call:self.client.set(key, data)"
      - "database:_postgresql:call:connection.execute(marked + _File.tables.read_text(encoding='utf-8'))"
      - "database:_postgresql:guard:'stationcheck_format' not in tables"
      - "database:_postgresql:guard:version != _POSTGRESQL_FORMAT"
      - "database:_postgresql:where:schemaname = current_schema()"
  - kind: outside our clauses
    why: "Starting, stopping and the lines that a service logs of itself are its own matter."
    faults:
      - "app:service_app.working:call:asyncio.wait([worker])"
      - "app:service_app.working:call:service.database.close()"
      - "app:service_app.working:call:service.journal.log('started')"
      - "app:service_app.working:call:worker.cancel()"
      - "database:Database.close:call:self._connection.close()"
      - "worker:Worker.run:call:self.journal.log(f'the worker failed with {type(error).__name__}')"
  - kind: outside our clauses
    why: "How tokens are issued and spelled is for OIDC to say."
    faults:
      - "app:service_app:call:app.router.add_get('/.well-known/jwks.json', jwks)"
      - "tokens:Tokens.account_of:operand:scheme.lower() == 'bearer'"
      - "tokens:Tokens.account_of:operand:token.isascii()"
  - kind: outside our clauses
    why: "The text does not say what a key that is not ASCII gets, or categories that are no list."
    faults:
      - "requests:Orders.categories:operand:not isinstance(named, list)"
      - "requests:Orders.key:operand:not header.isascii()"
  - kind: outside our clauses
    why: "The product's other endpoints are judged only on whether they show a frozen subject."
    faults:
      - "subjects:Subjects.rows:where:subject_id = ?"
      - "subjects:Subjects.start_export:call:self.database.insert('export_task', **task, status='PENDING')"
  - kind: outside our clauses
    why: "It serves the worker hook of a service that several runs share, or that a mutant pauses."
    faults:
      - "worker:Worker.run:operand:not self.paused"
      - "worker:_DUE:where:id = outbox.request_id"
  - kind: lawful
    why: "The text does not say what a new request about a frozen subject gets."
    faults:
      - "intake:Intake.accept:call:demand_active(subject)"
  - kind: lawful
    why: "The text demands an audit record when a request completes, and none when it is accepted."
    faults:
      - "intake:Intake.accept:call:self.journal.accepted(request_id, claim.requester_id, order)"
      - "records:Journal.accepted:call:self.audit(request_id, account_id, f'{order.type.lower()} requested')"
  - kind: lawful
    why: "A stranger may be refused with any 4xx."
    faults:
      - "roles:Access.demand:guard:role is None"
  - kind: lawful
    why: "No state between SUBMITTED and the end need be seen, and a retry may pass through them again."
    faults:
      - "worker:Worker.between_steps:call:asyncio.sleep(0)"
      - "worker:Worker.erase:call:self.between_steps()"
      - "worker:Worker.work:call:self.between_steps()"
      - "worker:Worker.work:call:self.database.rows(query, later, request_id, earlier)"
      - "worker:Worker.work:where:id = ?~2"
      - "worker:Worker.work:where:status = ?"
  - kind: lawful
    why: "The text sets no time by which the worker takes a request up, or retries it."
    faults:
      - "intake:Intake.accept:call:self.news.set()"
      - "worker:Worker.put_off:where:request_id = ?"
      - "worker:_DUE:bound:due_ms <= ?"
  - kind: no visible effect
    why: "An account that the adapter makes is in one tenant, so the requester names it."
    faults:
      - "intake:Intake.earlier:where:tenant_id = ?"
  - kind: no visible effect
    why: "Nothing reads the exception's own text."
    faults:
      - "messages:Refusal.__init__:call:super().__init__(code)"
  - kind: no visible effect
    why: "The check of the reader that follows gives the same 404."
    faults:
      - "views:Views.detail:guard:subject_id is None"
