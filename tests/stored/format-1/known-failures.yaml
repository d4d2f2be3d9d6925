# What this server is known not to pass yet. Anything else fails the run, and so does an entry
# that no longer holds. `stationcheck report accept` updates this file, and keeps your reasons.
format: 1
entries:
  - clause: AD-5.1-14
    reason: Revisions above the current one are taken.
    cases:
      - recreate
      - future_revision
