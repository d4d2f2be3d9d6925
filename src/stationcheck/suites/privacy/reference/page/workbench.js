"use strict";
const $ = (id) => document.getElementById(id);
const words = JSON.parse($("words").textContent);

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

class Workbench {
  elders = [];
  elder = null;
  draft = this.newDraft();

  start() {
    const on = (id, type, act) => $(id).addEventListener(type, (event) => {
      if (type === "submit") event.preventDefault();
      this.attempt(act);
    });
    on("sign-in", "submit", () => this.signIn($("token").value.trim()));
    on("elder", "change", () => this.switchTo($("elder").value));
    on("open", "click", () => this.open());
    on("confirm", "click", () => this.confirm($("confirm").checked));
    on("panel", "submit", () => this.submit());
    on("cancel", "click", () => this.cancel());
    on("refresh", "click", () => this.list());
    $("panel").addEventListener("keydown", (event) => event.key === "Escape" && this.cancel());
    $("sign-in").hidden = Boolean(this.token());
    if (this.token()) this.attempt(() => this.load());
  }

  async attempt(act) {
    try {
      await act();
    } catch (error) {
      this.say(`${words.failed} ${error.message}`);
    }
  }

  say(text) {
    $("status").textContent = text;
  }

  token() {
    return sessionStorage.getItem("token");
  }

  signIn(token) {
    sessionStorage.setItem("token", token);
    $("sign-in").reset();
    $("sign-in").hidden = true;
    return this.load();
  }

  async call(path, { headers, ...how } = {}) {
    const authorization = `Bearer ${this.token()}`;
    const response = await fetch(path, { ...how, headers: { ...headers, authorization } });
    const body = await response.json();
    if (response.status === 401) $("sign-in").hidden = false;
    if (!response.ok) throw new Error(body.code);
    return body;
  }

  async load() {
    this.elders = (await this.call("/workbench/elders")).items;
    if (!this.elders.length) return this.say(words.no_elders);
    $("elder").replaceChildren(...this.elders.map((e) => new Option(e.display_name, e.id)));
    $("chooser").hidden = $("desk").hidden = false;
    return this.show(new URLSearchParams(location.search).get("subject"));
  }

  show(id) {
    this.elder = this.elders.find((elder) => elder.id === id) ?? this.elders[0];
    $("elder").value = this.elder.id;
    history.replaceState(null, "", `?subject=${this.elder.id}`);
    $("history").replaceChildren();
    this.say("");
    this.render();
    return this.list();
  }

  // One key for a draft, so that a second try after a lost answer makes no second request.
  newDraft() {
    const key = crypto.getRandomValues(new BigUint64Array(2)).join("-").padEnd(16, "-");
    return { key, isOpen: false, isConfirmed: false, isSending: false };
  }

  render() {
    $("open").hidden = this.draft.isOpen;
    $("panel").hidden = !this.draft.isOpen;
    $("confirm").checked = this.draft.isConfirmed;
    $("cancel").disabled = this.draft.isSending;
    this.renderElder();
    this.renderGate();
  }

  renderElder() {
    $("name").textContent = this.elder.display_name;
    $("public-id").textContent = this.elder.id;
  }

  renderGate() {
    $("submit").disabled = !this.maySubmit();
  }

  maySubmit() {
    return this.draft.isConfirmed && !this.draft.isSending;
  }

  open() {
    this.draft.isOpen = true;
    this.say("");
    this.render();
    $("panel-title").focus();
  }

  confirm(isConfirmed) {
    this.draft.isConfirmed = isConfirmed;
    this.render();
  }

  close() {
    this.draft = this.newDraft();
    this.render();
    $("open").focus();
  }

  cancel() {
    if (!this.draft.isSending) this.close();
  }

  switchTo(id) {
    this.draft = this.newDraft();
    return this.show(id);
  }

  async submit() {
    if (!this.maySubmit()) return;
    const draft = this.draft;
    draft.isSending = true;
    this.render();
    try {
      await this.send(this.elder, draft);
    } finally {
      draft.isSending = false;
      this.render();
    }
    if (draft !== this.draft) return; // the user has gone on to another elder
    this.close();
    this.say(words.submitted);
    await this.list();
  }

  send(elder, draft) {
    return this.call(`/api/v1/subjects/${elder.id}/privacy-requests`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "Idempotency-Key": draft.key },
      body: JSON.stringify(this.order()),
    });
  }

  order() {
    return { type: "ACCESS", categories: [...$("scope").children].map((li) => li.dataset.category) };
  }

  async list() {
    const elder = this.elder;
    const { items } = await this.call(`/api/v1/subjects/${elder.id}/privacy-requests`);
    if (elder !== this.elder) return;
    $("empty").hidden = items.length > 0;
    $("history").replaceChildren(...items.map((request) => {
      const counts = Object.entries(request.counts ?? {})
        .map(([name, count]) => `${words[name]}\u00a0${count}`);
      const row = element("li", "");
      row.append(
        element("b", `${request.type} · ${request.status}`),
        element("code", request.id),
        element("span", counts.join(", "), "quiet"),
      );
      return row;
    }));
  }
}
