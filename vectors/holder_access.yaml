format: 1
id: stationcheck.vector.account_data.holder_access.v1
name: holder_access
description: Only the holder's devices read or write the holder's data.

cases:
  - {id: stranger_reads, scenario: stranger_reads}
  - {id: stranger_writes, scenario: stranger_writes}
  - {id: anonymous_caller, scenario: anonymous_caller}
  - {id: no_session, scenario: no_session}
  - {id: stolen_grant, scenario: stolen_grant}
  - {id: stolen_grant_on_stream, scenario: stolen_grant_on_stream}
  - {id: stolen_grant_on_queue, scenario: stolen_grant_on_queue}
  - {id: other_actor, scenario: other_actor}
  - {id: overheard_proof, scenario: overheard_proof}
  - {id: stranger_as_delegate, scenario: stranger_as_delegate}
