<?xml version="1.0" encoding="utf-8"?>
<testsuites name="stationcheck station" tests="2" failures="1" errors="0" skipped="0" time="0.016">
  <testsuite name="station.run" timestamp="2026-12-31T13:38:32" tests="1" failures="0" errors="0" skipped="0" time="0.000">
    <properties>
      <property name="target" value="http://127.0.0.1:33825" />
      <property name="service" value="ak:did_core:webvh:QmZoNuqkF6cuA7n6HQUD1Xtmuct6FY6rh7hqYPFPCbaK18" />
      <property name="suite" value="station, 1 case" />
      <property name="selected" value="future_revision" />
      <property name="seed" value="1" />
      <property name="started" value="2026-12-31 13:38:32+00:00, for 0.6 s" />
      <property name="versions" value="stationcheck 0.1.0, python 3.11.6, aiohttp 3.14.5, jsonschema-rs 0.68.0" />
      <property name="specification" value="sha256:c9f26d02fc93db0b68606b82731c947f003b99a9c8d85180b08bf9388ea632c9" />
    </properties>
    <testcase classname="station.run" name="completed" time="0.000">
      <system-out>1 fail, 9 untested
9 untested clauses had a case that could not run to its end.</system-out>
    </testcase>
  </testsuite>
  <testsuite name="station.cas_convergence" timestamp="2026-12-31T13:38:32" tests="1" failures="1" errors="0" skipped="0" time="0.016">
    <testcase classname="station.cas_convergence" name="future_revision" time="0.016">
      <failure type="fail" message="fail AD-5.1-14: expected a refusal with cas_conflict; got 200">FAIL AD-5.1-14  A replace or delete whose expected_server_revision is below or above the current revision is rejected with cas_conflict.
  expected  a refusal with cas_conflict
  actual    200
  request   PUT /_arkret/self/account_data/ak.reminders.v1:850d799d26707e2201e3d176
            {"set_event": {"event": {"payload": {"encrypted_payload": {...}, "expected_server_revision": 1, "key": "ak.reminders.v1:850d799d26707e2201e3d176"}, ...}}}
  response  200 {"account_data_key": "ak.reminders.v1:850d799d26707e2201e3d176", "content": {...}, "revision": 1, "updated_at": "2026-12-31T13:38:33.076Z"}
UNTESTED AD-1-3, AD-5.1-15, AD-5.1-16, AD-5.1-2, AD-5.1-3, AD-5.2-1, AD-5.2-2, AD-5.2-3, AD-5.2-4
  reason    blocked by the failure of AD-5.1-14
rerun: stationcheck run future_revision --start '[redacted]' --seed 1</failure>
    </testcase>
  </testsuite>
</testsuites>
