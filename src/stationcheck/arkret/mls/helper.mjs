// Puts ts-mls behind lines of JSON. It keeps nothing between calls, so one process serves any
// number of groups. Bytes are base64url. Its argument is the folder of the library's modules.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

// Not its index, which would load every cipher suite.
const modules = [
  "clientConfig", "clientState", "createCommit", "createMessage", "extension", "keyPackage",
  "message", "processMessages", "ratchetTree", "requiredCapabilities", "crypto/ciphersuite",
  "crypto/implementation/default/provider",
];
const load = (name) => import(pathToFileURL(`${process.argv[2]}/${name}.js`));
const mls = Object.assign({}, ...(await Promise.all(modules.map(load))));

const SUITE = "MLS_128_DHKEMX25519_AES128GCM_SHA256_Ed25519";
const suite = await mls.defaultCryptoProvider.getCiphersuiteImpl(mls.getCiphersuiteFromName(SUITE));

const bytes = (text) => new Uint8Array(Buffer.from(text, "base64url"));
const text = (data) => Buffer.from(data).toString("base64url");
const framed = (message) => text(mls.encodeMlsMessage({ version: "mls10", ...message }));

function whole(decode, encoded) {
  const data = bytes(encoded);
  const [value, length] = decode(data, 0) ?? [];
  if (length !== data.length) throw new Error("the bytes are malformed");
  return value;
}

const restored = (state) => ({
  ...whole(mls.decodeGroupState, state),
  clientConfig: mls.defaultClientConfig,
});

const described = (state) => ({
  state: text(mls.encodeGroupState(state)),
  group_id: text(state.groupContext.groupId),
  epoch: Number(state.groupContext.epoch),
  authenticator: text(state.keySchedule.epochAuthenticator),
  extensions: state.groupContext.extensions.map((each) => [
    mls.extensionTypeToNumber(each.extensionType),
    text(each.extensionData),
  ]),
});

const privateKeys = (own) => ({
  initPrivateKey: bytes(own.init_key),
  hpkePrivateKey: bytes(own.encryption_key),
  signaturePrivateKey: bytes(own.signature_key),
});

const listed = (extensions) =>
  extensions.map(([extensionType, data]) => ({ extensionType, extensionData: bytes(data) }));

function inContext({ extensions, required }) {
  const needs = { extensionTypes: required, proposalTypes: [], credentialTypes: [] };
  const extensionData = mls.encodeRequiredCapabilities(needs);
  return [{ extensionType: "required_capabilities", extensionData }, ...listed(extensions)];
}

const withPsks = (state, psks) =>
  mls.makePskIndex(
    state,
    Object.fromEntries(psks.map(([id, psk]) => [Buffer.from(bytes(id)).toString("base64"), bytes(psk)])),
  );

// The library then builds all else on the wrong value, so the result has that one flaw.
function spoiling(spoil) {
  const flipped = (data, is) => data.map((byte, at) => (is && at === 0 ? byte ^ 1 : byte));
  const sign = async (key, content) => {
    const label = Buffer.from(content.subarray(1, 1 + content[0])).toString();
    return flipped(await suite.signature.sign(key, content), label === `MLS 1.0 ${spoil}`);
  };
  const mac = async (key, content) => {
    const tag = content.length === suite.kdf.size ? "confirmation_tag" : "membership_tag";
    return flipped(await suite.hash.mac(key, content), tag === spoil);
  };
  return { ...suite, signature: { ...suite.signature, sign }, hash: { ...suite.hash, mac } };
}

const calls = {
  async key_package({ identity, seed, public_key, extensions, supported, lifetime }) {
    const { publicPackage, privatePackage } = await mls.generateKeyPackageWithKey(
      { credentialType: "basic", identity: bytes(identity) },
      { versions: ["mls10"], ciphersuites: [SUITE], extensions: supported, proposals: [], credentials: ["basic"] },
      { notBefore: BigInt(lifetime[0]), notAfter: BigInt(lifetime[1]) },
      [],
      { signKey: bytes(seed), publicKey: bytes(public_key) },
      suite,
      listed(extensions),
    );
    return {
      public: text(mls.encodeKeyPackage(publicPackage)),
      init_key: text(privatePackage.initPrivateKey),
      encryption_key: text(privatePackage.hpkePrivateKey),
      signature_key: seed,
    };
  },

  async create({ own, group_id, context }) {
    const keyPackage = whole(mls.decodeKeyPackage, own.public);
    const state = await mls.createGroup(bytes(group_id), keyPackage, privateKeys(own), inContext(context), suite);
    const groupInfo = await mls.createGroupInfo(state.groupContext, state.confirmationTag, state, [], suite);
    return {
      group: described(state),
      group_info: framed({ wireformat: "mls_group_info", groupInfo }),
      tree: text(mls.encodeRatchetTree(state.ratchetTree)),
    };
  },

  async commit({ state: saved, context, add, remove, spoil }) {
    const state = restored(saved);
    const leafOf = (key) =>
      state.ratchetTree.findIndex((node) => node?.leaf && text(node.leaf.signaturePublicKey) === key) / 2;
    const extraProposals = [
      { proposalType: "group_context_extensions", groupContextExtensions: { extensions: inContext(context) } },
      ...remove.map((key) => ({ proposalType: "remove", remove: { removed: leafOf(key) } })),
      ...add.map((each) => ({ proposalType: "add", add: { keyPackage: whole(mls.decodeKeyPackage, each) } })),
    ];
    const { newState, commit, welcome } = await mls.createCommit(
      { state, cipherSuite: spoil ? spoiling(spoil) : suite },
      { extraProposals, wireAsPublicMessage: true, ratchetTreeExtension: true },
    );
    return {
      group: described(newState),
      commit: framed(commit),
      welcome: welcome ? framed({ wireformat: "mls_welcome", welcome }) : null,
    };
  },

  async join({ own, welcome, tree, psks }) {
    const state = await mls.joinGroup(
      whole(mls.decodeMlsMessage, welcome).welcome,
      whole(mls.decodeKeyPackage, own.public),
      privateKeys(own),
      withPsks(undefined, psks),
      suite,
      tree ? whole(mls.decodeRatchetTree, tree) : undefined,
    );
    return { group: described(state) };
  },

  async follow({ state: saved, message, psks }) {
    const state = restored(saved);
    const { publicMessage } = whole(mls.decodeMlsMessage, message);
    if (!publicMessage) throw new Error("a handshake is no PublicMessage");
    const { newState } = await mls.processPublicMessage(state, publicMessage, withPsks(state, psks), suite);
    return { group: newState.groupActiveState.kind === "active" ? described(newState) : null };
  },

  async encrypt({ state, plaintext, aad }) {
    const { newState, privateMessage } = await mls.createApplicationMessage(
      restored(state), bytes(plaintext), suite, bytes(aad),
    );
    return { group: described(newState), message: framed({ wireformat: "mls_private_message", privateMessage }) };
  },

  async decrypt({ state: saved, message, aad }) {
    const state = restored(saved);
    const { privateMessage } = whole(mls.decodeMlsMessage, message);
    if (privateMessage?.contentType !== "application") throw new Error("it is no application message");
    if (text(privateMessage.authenticatedData) !== aad) throw new Error("it has other authenticated data");
    const opened = await mls.processPrivateMessage(state, privateMessage, withPsks(state, []), suite);
    return { group: described(opened.newState), plaintext: text(opened.message) };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { call, ...given } = JSON.parse(line);
  const reply = await calls[call](given).catch((error) => ({ refused: String(error.message) }));
  process.stdout.write(`${JSON.stringify(reply)}\n`);
}
