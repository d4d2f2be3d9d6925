// Recomputes what `stationcheck vectors export` wrote, from the specification's recipes alone.
// It prints the name of each case that agrees, and exits 1 if any does not.
import { createHash, createHmac, hkdfSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";

const SCHEMA = "ak.schema.account_data_encrypted_value.v1";
const PROFILE = "ak.aead.xchacha20_poly1305.v1";

class Refusal extends Error {}
const insist = (holds, error) => {
  if (!holds) throw new Refusal(error);
};

const sha256 = (data) => createHash("sha256").update(data).digest();
const fromHex = (text) => Buffer.from(text, "hex");
const fromBase64Url = (text) => {
  const data = Buffer.from(String(text), "base64url");
  return data.toString("base64url") === text ? data : null;
};

// JSON.stringify and the default sort are RFC 8785's own rules.
function canonical(value) {
  if (typeof value === "number") insist(Number.isSafeInteger(value), "not_canonical");
  if (typeof value === "string") {
    insist(value === value.normalize("NFC") && !value.includes("\ufeff"), "not_canonical");
  }
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${canonical(name)}:${canonical(value[name])}`)}}`;
}
const canonicalBytes = (value) => Buffer.from(canonical(value));

function valueKey({ account_secret_hex, actor_id, account_data_key }) {
  const info = canonicalBytes({ schema: SCHEMA, actor_id, account_data_key });
  const salt = "arkret-account-data-value-hkdf-v1";
  return Buffer.from(hkdfSync("sha256", fromHex(account_secret_hex), salt, info, 32));
}
const keyRef = (key) => `sha256:${sha256(key).toString("hex")}`;
const header = ({ actor_id, account_data_key }) => ({
  actor_id,
  account_data_key,
  schema: SCHEMA,
  version: "1.0",
});
const cipher = (input, nonce) =>
  xchacha20poly1305(valueKey(input), nonce, canonicalBytes(header(input)));

const kinds = {
  value_key: (input) => ({
    key_hex: valueKey(input).toString("hex"),
    key_ref: keyRef(valueKey(input)),
  }),

  seal(input) {
    const [nonce, plaintext] = [fromHex(input.nonce_hex), canonicalBytes(input.value)];
    const envelope = {
      schema: SCHEMA,
      version: "1.0",
      aead_profile: PROFILE,
      key_ref: keyRef(valueKey(input)),
      nonce: nonce.toString("base64url"),
      ciphertext: Buffer.from(cipher(input, nonce).encrypt(plaintext)).toString("base64url"),
      aad: header(input),
    };
    return { plaintext_hex: plaintext.toString("hex"), envelope };
  },

  open(input) {
    const { key_ref, nonce, ciphertext, ...fixed } = input.envelope;
    const due = { schema: SCHEMA, version: "1.0", aead_profile: PROFILE, aad: header(input) };
    const [rawNonce, sealed] = [fromBase64Url(nonce), fromBase64Url(ciphertext)];
    insist(key_ref && isDeepStrictEqual(fixed, due), "malformed");
    insist(rawNonce?.length === 24 && sealed?.length >= 16, "malformed");
    try {
      return { value: JSON.parse(Buffer.from(cipher(input, rawNonce).decrypt(sealed))) };
    } catch {
      throw new Refusal("bad_tag");
    }
  },

  namespace_segment: ({ namespace_key_hex, input }) => ({
    segment: createHmac("sha256", fromHex(namespace_key_hex)).update(input).digest("base64url"),
  }),

  draft_key({ agent_id, draft_id }) {
    const part = (name, id) =>
      sha256(`ak.agent-draft.account-data-key.${name}.v1\n${id}`).toString("base64url");
    const parts = ["ak.agent.draft.v1", part("agent-id", agent_id), part("draft-id", draft_id)];
    return { account_data_key: parts.join(":") };
  },

  draft_key_form({ account_data_key }) {
    const [family, ...parts] = account_data_key.split(":");
    const digests = parts.every((part) => fromBase64Url(part)?.length === 32);
    return { valid: family === "ak.agent.draft.v1" && parts.length === 2 && digests };
  },

  event_id({ event: { event_id, producer_proof, ...content } }) {
    const digest = sha256(canonicalBytes(content));
    return {
      event_id: `ak:event:${Buffer.from([1, ...digest]).toString("base64url")}`,
      event_digest: `sha256:${digest.toString("hex")}`,
    };
  },
};

function recompute(kind, input) {
  try {
    return kinds[kind](input);
  } catch (error) {
    if (error instanceof Refusal) return { error: error.message };
    throw error;
  }
}

for (const [kind, { cases }] of Object.entries(JSON.parse(readFileSync(process.argv[2])).kinds)) {
  for (const { name, input, expected } of cases) {
    const found = recompute(kind, input);
    if (isDeepStrictEqual(found, expected)) {
      console.log(`${kind}/${name}`);
    } else {
      console.error(`${kind}/${name} differs: ${JSON.stringify(found)}`);
      process.exitCode = 1;
    }
  }
}
