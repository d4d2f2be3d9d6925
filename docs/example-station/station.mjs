// An example Arkret Station for account data, on Node 20's standard library alone.
//
//   stationcheck run cas_convergence --start 'node station.mjs' --without gc,stream
//
// It is for learning and testing: all state is in memory, and the control API hands private keys
// to whoever asks. Section numbers (§) are those of the specification's Account Data chapter.

import { createHash, createPublicKey, generateKeyPairSync } from 'node:crypto';
import { randomBytes, randomUUID, verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer, STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { isDeepStrictEqual as same } from 'node:util';

const PORT = Number(process.env.PORT ?? 8448);
const ORIGIN = `http://127.0.0.1:${PORT}`;
const STATION_ID = 'ak:did_core:webvh:QmExampleStation';
const MAX_BODY_BYTES = 1024 * 1024;
const MAX_VALUE_BYTES = 64 * 1024;
const PROOF_WINDOW_SECONDS = 30;

const accounts = new Map(); // principal id -> { id, did, realmId, deviceKeys, registers }
const sessions = new Map(); // grant -> { account, proofKey, usedProofIds }

// ---- Refusals

const STATUS_OF = {
  json_invalid: 400, param_invalid: 400, unauthenticated: 401,
  signature_invalid: 401, capability_denied: 403, not_found: 404, unrecognized_endpoint: 404,
  cas_conflict: 409, failed_precondition: 409, payload_too_large: 413, schema_violation: 422,
  internal_error: 500,
};

class Refusal extends Error {
  constructor(code, detail, members = {}) {
    super(detail);
    const status = STATUS_OF[code];
    const type = `https://arkret.org/problems/${code}`;
    this.problem = { type, title: STATUS_CODES[status], status, detail, ...members };
  }
}

function demand(condition, code, detail) {
  if (!condition) throw new Refusal(code, detail);
}

// ---- Encoding and signatures

const b64u = (data) => Buffer.from(data).toString('base64url');
const fromB64u = (text) => Buffer.from(text, 'base64url');
const sha256 = (text) => createHash('sha256').update(text).digest();
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const isTimestamp = (value) => typeof value === 'string' && new Date(value).toJSON() === value;

function hasShape(value, required, optional = []) {
  return isObject(value) && required.every((name) => name in value)
    && Object.keys(value).every((name) => required.includes(name) || optional.includes(name));
}

function parseOrNull(bytes) {
  try {
    return JSON.parse(bytes);
  } catch {
    return null;
  }
}

// RFC 8785. JavaScript's own sort order and its way of writing scalars are the canonical ones.
function canonicalJson(value) {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const member = (name) => `${JSON.stringify(name)}:${canonicalJson(value[name])}`;
  return `{${Object.keys(value).sort().map(member).join(',')}}`;
}

function isSignedBy(publicKey, text, signature) {
  const key = createPublicKey({ key: publicKey, format: 'jwk' });
  return verify(null, Buffer.from(text), key, fromB64u(signature));
}

// ---- Sessions: a grant counts only with a fresh DPoP proof (RFC 9449) made for this request

function authenticate(request, path) {
  const check = (condition, detail) => demand(condition, 'unauthenticated', detail);
  const grant = request.headers.authorization?.match(/^DPoP (\S+)$/i)?.[1];
  const session = sessions.get(grant);
  check(session, 'the request has no known DPoP grant');

  const parts = (request.headers.dpop ?? '').split('.');
  check(parts.length === 3, 'the request has no DPoP proof');
  // The key bound to the grant decides, never the one that the proof brings along.
  check(isSignedBy(session.proofKey, `${parts[0]}.${parts[1]}`, parts[2]), 'bad proof signature');
  const [header, claims] = parts.slice(0, 2).map((part) => parseOrNull(fromB64u(part)));
  check(header?.typ === 'dpop+jwt' && header.alg === 'Ed25519', 'bad proof header');
  check(header.jwk?.x === session.proofKey.x, 'the proof names another key');
  check(claims?.htm === request.method, 'the proof is for another method');
  check(claims.htu === `http://${request.headers.host}${path}`, 'the proof is for another URL');
  check(claims.ath === b64u(sha256(grant)), 'the proof is for another grant');
  check(Math.abs(Date.now() / 1000 - claims.iat) <= PROOF_WINDOW_SECONDS, 'the proof is stale');
  check(typeof claims.jti === 'string', 'the proof has no jti');
  check(!session.usedProofIds.has(claims.jti), 'the proof has been used before');
  session.usedProofIds.add(claims.jti); // A long-lived Station would forget the stale ones.
  return session.account;
}

// ---- Events

const EVENT_MEMBERS = [
  'event_id', 'kind', 'actor_id', 'realm_id', 'scope_ref', 'created_at', 'payload',
  'producer_proof',
];
const PROOF_MEMBERS = ['kind', 'verification_method', 'event_digest', 'created_at', 'jws'];
const JWS_HEADER = b64u('{"alg":"Ed25519"}');

function unwrapEvent(body) {
  const check = (condition, detail) => demand(condition, 'schema_violation', detail);
  check(hasShape(body, ['set_event']) && hasShape(body.set_event, ['event']), 'send one set_event');
  const { event } = body.set_event;
  check(hasShape(event, EVENT_MEMBERS), 'the Event has missing or unsupported members');
  check(event.kind === 'ak.account_data.set', 'the Event is of another kind');
  const proof = event.producer_proof;
  check(hasShape(proof, PROOF_MEMBERS) && proof.kind === 'detached_jws', 'malformed proof');
  check(typeof proof.jws === 'string', 'malformed jws');
  check(isTimestamp(event.created_at) && isTimestamp(proof.created_at), 'malformed created_at');
  return event;
}

function checkPayload(payload, key, valueMembers) {
  const check = (condition, detail) => demand(condition, 'schema_violation', detail);
  const optional = [...valueMembers, 'updated_at', 'source_pending_event_id'];
  check(hasShape(payload, ['key', 'expected_server_revision'], optional), 'malformed payload');
  check(payload.key === key, 'the Event is for another key than the path');
  const expected = payload.expected_server_revision;
  check(Number.isInteger(expected) && expected >= 0, 'the revision is no unsigned integer');
  const given = valueMembers.filter((name) => name in payload);
  check(given.length === 1, `the payload needs exactly one of: ${valueMembers.join(', ')}`);
  const { tombstone = true, encrypted_payload = {}, updated_at } = payload;
  check(tombstone === true && isObject(encrypted_payload), `malformed ${given[0]}`);
  check(updated_at === undefined || isTimestamp(updated_at), 'malformed updated_at');
}

function checkAuthor(event, account) {
  const check = (condition, detail) => demand(condition, 'capability_denied', detail);
  const scope = { kind: 'realm', realm_id: account.realmId };
  check(same(event.actor_id, { kind: 'account', account_id: account.id }), 'not your Event');
  check(event.realm_id === account.realmId && same(event.scope_ref, scope), 'not your Realm');
  check(account.deviceKeys.has(event.producer_proof.verification_method), 'not your device');
}

function checkSignature(event, account) {
  const check = (condition, detail) => demand(condition, 'signature_invalid', detail);
  const { event_id, producer_proof, ...content } = event;
  const { event_digest, verification_method, created_at, jws } = producer_proof;
  const digest = sha256(canonicalJson(content));
  check(event_id === `ak:event:${b64u([0x01, ...digest])}`, 'event_id does not fit the content');
  check(event_digest === `sha256:${digest.toString('hex')}`, 'event_digest does not fit it');

  const [, header, signature] = /^([\w-]+)\.\.([\w-]+)$/.exec(jws) ?? [];
  check(header === JWS_HEADER, 'jws is no detached Ed25519 signature');
  const binding = canonicalJson({
    context: 'ak.event_proof.v1', actor_id: event.actor_id,
    event_digest, verification_method, created_at,
  });
  const deviceKey = account.deviceKeys.get(verification_method);
  check(isSignedBy(deviceKey, `${header}.${b64u(binding)}`, signature), 'bad Event signature');
}

// ---- The key registry (§5.4): what a holder may do to each key. <name> is a part that varies

const AGENT_DRAFT_PREFIX = 'ak.agent.draft.v1:';
const KEY_TABLE = [
  ...keyRows(['put', 'delete'], [
    'ak.account.blocklist', 'ak.client.ui_state', 'ak.collections.stickers', 'ak.dnd_schedule',
    'ak.presence.preference', 'ak.presence.visibility', 'ak.push_rules',
    'ak.read_receipt.preferences', 'ak.contacts.actor.<principal>', 'ak.contacts.realm.<realm>',
    'ak.tags.realm.<realm>', 'ak.views.private.<view>', 'ak.notifications.inbox.<notification>',
    'ak.reminders.v1:<id>', 'ak.scheduled_send.v1:<id>', 'ak.snooze.v1:<target>',
    'ak.saved.v1:<collection>:<target>', 'ak.draft.v1:<kind>:<target>:<slot>',
    'ak.search.index_manifest.v1:<realm>', `${AGENT_DRAFT_PREFIX}<agent>:<draft>`,
    'ak.agent.sidecar_view_state.v1:<controller>:<realm>:<strand>',
  ]),
  // Its deletion is itself a value, so that every device can always see it (§5.3).
  ...keyRows(['put'], ['ak.file_transfer.v1:<transfer>']),
  // Only a Station writes these, and this one never has cause to.
  ...keyRows([], ['ak.account.invite_delivery', 'ak.account.holder_quarantine']),
];

function keyRows(operations, patterns) {
  const toSource = (pattern) => pattern.replaceAll('.', '\\.').replace(/<\w+>/g, '.+');
  return patterns.map((pattern) => ({ regExp: new RegExp(`^${toSource(pattern)}$`), operations }));
}

function checkHolderMay(operation, payload) {
  const row = KEY_TABLE.find(({ regExp }) => regExp.test(payload.key));
  demand(row, 'param_invalid', 'the key is not registered');
  demand(row.operations.includes(operation), 'capability_denied', `no ${operation} on this key`);
  // A draft is created only by consuming an Agent's pending intent (§1), and there are none here.
  const needsIntent = payload.key.startsWith(AGENT_DRAFT_PREFIX)
    || 'source_pending_event_id' in payload;
  demand(!needsIntent, 'failed_precondition', 'this Station does not implement Agent drafts');
}

// ---- Registers (§5.1): each is { revision, entry }, and has an entry only while it holds a value

const registerOf = (account, key) => account.registers.get(key) ?? { revision: 0 };

// All that a client needs to merge and write again without another read (§5.2).
function conflictDetails(key, { revision, entry }) {
  return { account_data_key: key, current_revision: revision, current_entry: entry };
}

// Returns the revision for the caller to store. Nothing may be awaited between this comparison
// and that store: only so is the pair atomic.
function nextRevision(account, { key, expected_server_revision: expected }) {
  const current = registerOf(account, key);
  if (expected !== current.revision) {
    const detail = `the key is at revision ${current.revision}`;
    throw new Refusal('cas_conflict', detail, conflictDetails(key, current));
  }
  return current.revision + 1;
}

// ---- Operations

// The order matters: a conflict shows the current value, so every other check comes first.
function admitWrite({ account, key, body }, operation, valueMembers) {
  const event = unwrapEvent(parseOrNull(body));
  checkPayload(event.payload, key, valueMembers);
  checkAuthor(event, account);
  checkSignature(event, account);
  checkHolderMay(operation, event.payload);
  return event;
}

function replaceValue({ account, key, body }) {
  const event = admitWrite({ account, key, body }, 'put', ['encrypted_payload', 'body']);
  const { payload } = event;
  const content = payload.encrypted_payload ?? payload.body; // Opaque: never opened or merged.
  const size = Buffer.byteLength(canonicalJson(content));
  demand(size <= MAX_VALUE_BYTES, 'payload_too_large', 'the value is too large');
  const revision = nextRevision(account, payload);
  const updated_at = payload.updated_at ?? event.created_at;
  const entry = { account_data_key: key, revision, content, updated_at };
  account.registers.set(key, { revision, entry });
  return entry;
}

function deleteValue({ account, key, body }) {
  const { payload } = admitWrite({ account, key, body }, 'delete', ['tombstone']);
  const revision = nextRevision(account, payload);
  // The tombstone (§5.3). Its revision stays, or an old write could bring the value back.
  account.registers.set(key, { revision });
  return { account_data_key: key, revision };
}

function getValue({ account, key }) {
  const register = registerOf(account, key);
  if (register.entry) return register.entry;
  throw new Refusal('not_found', 'the key holds no value', conflictDetails(key, register));
}

function listValues({ account }) {
  const entries = [...account.registers.values()].map(({ entry }) => entry);
  return { account_data_entries: entries.filter(Boolean) };
}

const describe = () => ({
  protocol_version: '1.0', service_kind: 'station', service_id: STATION_ID,
  service_resolution: { did: 'did:webvh:QmExampleStation:example.net', version_id: '1',
    method_history_head: 'none' },
  trust_domain: 'ak:trust_domain:example.net', development_mode: true, supported_profiles: [],
  verified_profiles: [], supported_features: [], interop_surfaces: [],
  supported_operation_bundles: ['ak.operation_bundle.station.describe.v1'], transport_bindings: [],
  auth_metadata: {
    account_authority: { origin: ORIGIN, gate_account_base_url: `${ORIGIN}/_arkret/gate/account` },
    methods: [{ method: 'device_pairing', grant_exchange: { kind: 'account_handoff' } }],
  },
  limits: {}, plaintext_visibility: {}, rate_limit_policy: {},
});

// ---- The control API, by which stationcheck gets its test devices. Never serve it in production

function capabilities() {
  return { hooks: [], now: new Date().toISOString(), limits: { max_value_bytes: MAX_VALUE_BYTES } };
}

function createAccount() {
  const scid = `Qm${randomBytes(16).toString('hex')}`;
  const account = {
    id: { principal_id: `ak:did_core:webvh:${scid}`, station_id: STATION_ID },
    did: `did:webvh:${scid}:station.example.net`,
    realmId: `ak:realm:${b64u([0x01, ...randomBytes(32)])}`,
    deviceKeys: new Map(), // verification method -> public key
    registers: new Map(), // account-data key -> register
  };
  accounts.set(account.id.principal_id, account);
  return account;
}

function newKeyPair() {
  const jwk = { format: 'jwk' };
  const pair = generateKeyPairSync('ed25519', { publicKeyEncoding: jwk, privateKeyEncoding: jwk });
  return { seed: pair.privateKey.d, publicKey: pair.publicKey };
}

// Node 20 makes only version 4, so put the time and a 7 in front of a random one's tail.
function uuidV7() {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

function createDevice({ body }) {
  const wanted = parseOrNull(body);
  demand(isObject(wanted), 'json_invalid', 'the body is no JSON object');
  const { account_id } = wanted;
  const account = account_id ? accounts.get(account_id.principal_id) : createAccount();
  demand(account, 'not_found', 'there is no such account');

  const device_id = `ak:device:${uuidV7()}`;
  const verification_method = `${account.did}#${device_id}`;
  const [eventKey, proofKey, grant] = [newKeyPair(), newKeyPair(), b64u(randomBytes(32))];
  account.deviceKeys.set(verification_method, eventKey.publicKey);
  sessions.set(grant, { account, proofKey: proofKey.publicKey, usedProofIds: new Set() });
  return {
    account_id: account.id, device_id, verification_method, control_realm_id: account.realmId,
    signing_key: eventKey.seed, session: { scheme: 'DPoP', grant, proof_key: proofKey.seed },
  };
}

// ---- HTTP

const DATA = '/_arkret/self/account_data';
const ROUTES = new Map([
  ['POST /_conformance/v1/capabilities/get', [capabilities]],
  ['POST /_conformance/v1/devices/create', [createDevice]],
  ['GET /_arkret/describe', [describe, 'ak.server.read.describe.v1']],
  [`GET ${DATA}`, [listValues, 'ak.self.account_data.read.list.v1']],
  [`GET ${DATA}/{key}`, [getValue, 'ak.self.account_data.resource.get.v1']],
  [`PUT ${DATA}/{key}`, [replaceValue, 'ak.self.account_data.resource.replace.v1']],
  [`DELETE ${DATA}/{key}`, [deleteValue, 'ak.self.account_data.resource.delete.v1']],
]);

// With --login it has no control API, and saves one device's keys as a login would.
if (process.argv.includes('--login')) {
  for (const route of ROUTES.keys()) if (route.includes('/_conformance/')) ROUTES.delete(route);
  writeFileSync('login.json', JSON.stringify(createDevice({ body: '{}' })), { mode: 0o600 });
}

function keyInPath(path) {
  if (!path.startsWith(`${DATA}/`)) return undefined;
  const key = unescape(path.slice(DATA.length + 1));
  demand(/^[^\s\x00-\x1f\x7f/\\?#]{1,256}$/u.test(key), 'param_invalid', 'malformed key');
  return key;
}

async function readBody(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk); // Drain the rest, so that the refusal arrives.
  }
  demand(size <= MAX_BODY_BYTES, 'payload_too_large', 'the body is too large');
  return Buffer.concat(chunks);
}

function dispatch(request, body, response) {
  const [path] = request.url.split('?');
  const key = keyInPath(path);
  const route = ROUTES.get(`${request.method} ${key ? `${DATA}/{key}` : path}`);
  demand(route, 'unrecognized_endpoint', 'this Station has no such operation');
  const [handler, operation] = route;
  const account = path.startsWith(DATA) ? authenticate(request, path) : undefined;
  if (operation) response.setHeader('Arkret-Operation', operation);
  return handler({ account, key, body });
}

function send(response, status, contentType, answer) {
  const text = JSON.stringify(answer);
  response.writeHead(status, { 'Content-Type': contentType }).end(text);
}

createServer(async (request, response) => {
  try {
    const body = await readBody(request); // The only await: the rest of a request is one step.
    send(response, 200, 'application/json', dispatch(request, body, response));
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    const { problem } = error instanceof Refusal ? error : new Refusal('internal_error', 'a bug');
    send(response, problem.status, 'application/problem+json', problem);
  }
}).listen(PORT, '127.0.0.1', () => console.log(`Station listening on ${ORIGIN}`));
