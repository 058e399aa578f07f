// One conversation over the HTTP API. The tab remembers it, so it outlives a reload.

import { asFault, events, Fault, request } from "../api.js";
import { parseExactly } from "../voice/json.js";

const CURRENT = "api/conversations/current";

/** @typedef {import("../voice/call.js").Approval} Approval */

/**
 * @typedef {object} Progress
 * @property {(text: string) => void} onText
 * @property {(name: string, running: boolean) => void} onTool
 */

/** @typedef {{answer?: string, approval?: Approval}} Outcome */

export class Conversation {
  #slot;
  #turn = 0;
  #leaving = new AbortController();
  /** @type {Approval | undefined} the one that is waiting, which the server would not tell again */
  approval;

  /**
   * @param {string} slot under which the tab remembers it
   * @param {{id: string, token?: string, approval?: Approval}} saved
   */
  constructor(slot, { id, token, approval }) {
    this.#slot = slot;
    this.id = id;
    this.token = token;
    this.remember(approval);
  }

  /**
   * @param {string} slot
   * @param {string} key
   * @param {string} login
   */
  static async create(slot, key, login) {
    const { conversationId, token } = await (await request("POST api/conversations", { bearer: key, body: login })).json();
    return new Conversation(slot, { id: conversationId, token });
  }

  /** @param {string} slot */
  static recall(slot) {
    const saved = sessionStorage.getItem(slot);
    return saved ? new Conversation(slot, parseExactly(saved)) : undefined;
  }

  /** @param {Approval | undefined} approval */
  remember(approval) {
    this.approval = approval;
    sessionStorage.setItem(this.#slot, JSON.stringify({ id: this.id, token: this.token, approval }));
  }

  forget() {
    sessionStorage.removeItem(this.#slot);
  }

  /** Hangs up on the running turn, which interrupts it. */
  leave() {
    this.#leaving.abort();
  }

  /** @returns {Promise<{role: "user" | "assistant", content: string}[]>} */
  async history() {
    const { lastTurn, history } = await (await this.#request(`GET ${CURRENT}`)).json();
    this.#turn = Math.max(this.#turn, lastTurn);
    return history;
  }

  /**
   * @param {string} transcript
   * @param {Progress} progress
   */
  async ask(transcript, progress) {
    const turn = ++this.#turn;
    try {
      return await this.#stream("POST api/reasoning", { transcript }, progress);
    } catch (error) {
      if (asFault(error).code !== "stale_turn") throw error;
      if (turn !== this.#turn) throw new Fault("interrupted", "A newer message overtook this one.");
      // A copy of this tab has used the number. A stale turn ran nothing, so it is safe to ask again.
      await this.history();
      this.#turn++;
      return this.#stream("POST api/reasoning", { transcript }, progress);
    }
  }

  /**
   * @param {string} id
   * @param {boolean} approve
   * @param {Progress} progress
   */
  decide(id, approve, progress) {
    return this.#stream(`POST ${CURRENT}/approvals/${encodeURIComponent(id)}`, { approve }, progress);
  }

  interrupt() {
    return this.#request(`POST ${CURRENT}/interrupt`);
  }

  /**
   * @param {string} route
   * @param {object} body
   * @param {Progress} progress
   * @returns {Promise<Outcome>}
   */
  async #stream(route, body, progress) {
    const options = { body: JSON.stringify(body), headers: { Accept: "text/event-stream" }, signal: this.#leaving.signal };
    for await (const [name, data] of events(await this.#request(route, options))) {
      if (name === "delta") progress.onText(data.text);
      else if (name === "done") return data;
      else if (name === "error") throw new Fault(data.error.code, data.error.message);
      else if (name.startsWith("tool.")) progress.onTool(data.name, name === "tool.started");
    }
    throw new Fault("unreachable", "The connection broke before the answer ended.");
  }

  /**
   * @param {string} route
   * @param {import("../api.js").Options} options
   */
  #request(route, options = {}) {
    /** @type {Record<string, string>} */
    const headers = { ...options.headers, "X-Vocero-Conversation": this.id };
    if (this.#turn > 0) headers["X-Vocero-Turn"] = String(this.#turn);
    return request(route, { ...options, bearer: this.token, headers });
  }
}
