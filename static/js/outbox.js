// Answers on their way to the server. Each stays in the browser's storage until it is
// acknowledged, and carries an id by which the server recognises a retry.
import { keepTrying } from "./retrying.js";
import { forget, keys, recall, remember } from "./store.js";

const TIMEOUT_MS = 25000;
const KEY = /^(\/p\/[^/]+\/)answers#/;
const REFUSALS = [400, 403, 409];

export class Outbox {
  #base;
  #listeners;
  #entries;
  #sending = false;
  #latestCall = 0;

  // listeners: saved(reply), refreshed(reply), refused(message), delayed()
  constructor(base, listeners) {
    this.#base = base;
    this.#listeners = listeners;
    this.#entries = this.#stored();
    addEventListener("beforeunload", (event) => {
      if (this.#entries.some((entry) => entry.atRisk)) event.preventDefault();
    });
    this.#sendStranded();
  }

  get waiting() {
    return this.#entries.map((entry) => entry.body);
  }

  add(content) {
    const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const order = Math.max(Date.now(), (this.#entries.at(-1)?.order ?? 0) + 1);
    const entry = { order, body: { ...content, request } };
    entry.atRisk = !remember(this.#key(request), entry);
    this.#entries.push(entry);
    this.flush();
  }

  // Send what another tab left behind, or else fetch the current state.
  async catchUp() {
    if (this.#sending) return;
    this.#entries = this.#stored();
    if (this.#entries.length) return this.flush();
    const call = this.#latestCall + 1;
    const reply = await this.#post("desk", {});
    // A reply that a later request overtook would bring back an answered face.
    if (reply?.step && call === this.#latestCall) this.#listeners.refreshed(reply);
  }

  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#entries.length) {
      const entry = this.#entries[0];
      const delayed = () => {
        // Closing the tab now could leave it unsent, so leaving asks first.
        entry.atRisk = true;
        this.#listeners.delayed();
      };
      const reply = await keepTrying(() => this.#post("answers", entry.body), delayed);
      this.#entries.shift();
      forget(this.#key(entry.body.request));
      if (reply.error) this.#listeners.refused(reply.error);
      else this.#listeners.saved(reply);
    }
    this.#sending = false;
  }

  // Whoever comes back by the study's link has another address than the one that they left
  // answers under. Each goes to its own address, so it reaches nobody else's record.
  async #sendStranded() {
    const stranded = stored().filter((entry) => entry.base !== this.#base);
    const unreachable = new Set();
    for (const { base, body } of stranded) {
      if (unreachable.has(base)) continue;
      if (await send(`${base}answers`, body)) forget(`${base}answers#${body.request}`);
      else unreachable.add(base);
    }
    if (stranded.length) this.catchUp();
  }

  #post(path, body) {
    this.#latestCall += 1;
    return send(this.#base + path, body);
  }

  #stored() {
    return stored().filter((entry) => entry.base === this.#base);
  }

  #key(request) {
    return `${this.#base}answers#${request}`;
  }
}

// Every unsent answer in this browser, oldest first, with the address that it is for.
function stored() {
  const entries = keys().filter((key) => KEY.test(key)).map((key) => ({ ...recall(key), base: key.match(KEY)[1] }));
  return entries.filter((entry) => entry.body).sort((a, b) => a.order - b.order);
}

// Null unless the reply is our server's own: a proxy or a hotel's sign-in page may answer too.
async function send(address, body) {
  try {
    const response = await fetch(address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      keepalive: true,
      signal: AbortSignal.timeout?.(TIMEOUT_MS),
    });
    const reply = await response.json();
    const ours = response.ok ? reply.step : REFUSALS.includes(response.status) && reply.error;
    return ours ? reply : null;
  } catch {
    return null;
  }
}
