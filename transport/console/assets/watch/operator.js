// The operator API, as docs/operations.md describes it.

import { request } from "../api.js";

const POLL_MS = 1000;

/**
 * @typedef {object} Actor
 * @property {string} id
 * @property {"mcp_server" | "child" | "conversation" | "speech"} kind
 * @property {string} [name]
 * @property {string} parent
 * @property {string} [node] in a cluster
 * @property {string} state
 * @property {number} state_ms
 * @property {number} age_ms
 * @property {number} mailbox
 * @property {number} restarts
 * @property {number} generation
 * @property {string} [pending_tool]
 * @property {number} [pid]
 * @property {string} last_error
 * @property {string} [close_reason]
 * @property {string} [ended_at]
 */

/** @typedef {{actors: Actor[], next_cursor: string}} Page */
/** @typedef {{name: string, state: string, last_error?: string, sessions: number, tools: number, drifted?: string[]}} Server */

/**
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} [name]
 * @property {string} [server]
 * @property {string} [verdict]
 * @property {number} start_ms
 * @property {number} duration_ms
 * @property {string} outcome
 * @property {boolean} [stale]
 */

/**
 * @typedef {object} Turn
 * @property {"text" | "voice"} surface
 * @property {number} [turn]
 * @property {string} [request_id]
 * @property {string} started_at
 * @property {number} duration_ms
 * @property {number} [first_token_ms]
 * @property {number} [first_audio_ms]
 * @property {string} outcome
 * @property {string} [error]
 * @property {{input: number, output: number}} [tokens]
 * @property {Step[] | null} steps
 * @property {number} [omitted_steps]
 */

/** @typedef {{p50: number, p95: number} | null} Latency */
/** @typedef {{turns: number, failed: number, interrupted: number, tool_calls: number, turn_ms: Latency, first_token_ms: Latency, first_audio_ms: Latency}} Point */
/** @typedef {{node: string, counts: Record<Actor["kind"], number>, busy: number, interval_s: number, points: Point[]}} Summary */

export class Operator {
  #key;

  /** @param {string} key */
  constructor(key) {
    this.#key = key;
  }

  /**
   * @param {Record<string, string>} query
   * @returns {Promise<Page>}
   */
  actors(query) {
    return this.#get(`actors?${new URLSearchParams(query)}`);
  }

  /** @returns {Promise<Server[]>} */
  async servers() {
    return (await this.#get("servers")).servers ?? [];
  }

  /** @returns {Promise<Summary>} */
  summary() {
    return this.#get("summary");
  }

  /**
   * @param {string} conversation
   * @returns {Promise<Turn[]>}
   */
  async timeline(conversation) {
    return (await this.#get(`conversations/${encodeURIComponent(conversation)}/timeline`)).turns ?? [];
  }

  /** @param {string} conversation */
  async transcript(conversation) {
    return (await this.#act("GET", `conversations/${encodeURIComponent(conversation)}/transcript`)).blob();
  }

  /** @param {string} conversation */
  end(conversation) {
    return this.#act("DELETE", `conversations/${encodeURIComponent(conversation)}`);
  }

  /**
   * @param {string} server
   * @param {"start" | "stop"} action
   */
  operate(server, action) {
    return this.#act("POST", `servers/${encodeURIComponent(server)}/${action}`);
  }

  /** @param {string} path */
  async #get(path) {
    return (await request(`GET api/operator/${path}`, { bearer: this.#key })).json();
  }

  /**
   * An action may wait for a server to connect, or for its calls to end.
   * @param {string} method
   * @param {string} path
   */
  #act(method, path) {
    return request(`${method} api/operator/${path}`, { bearer: this.#key, signal: AbortSignal.timeout(180_000) });
  }
}

/**
 * Calls refresh every second, never twice at once, and only while someone can see the result.
 * @param {HTMLElement} view
 * @param {() => Promise<void>} refresh
 * @param {() => boolean} paused
 * @returns {() => void} asks for a refresh now, paused or not
 */
export function poll(view, refresh, paused = () => false) {
  let running = false;
  let again = false;
  async function now() {
    again = running;
    if (running || document.hidden || !view.checkVisibility()) return;
    running = true;
    await refresh().finally(() => (running = false));
    if (again) now();
  }
  setInterval(() => running || paused() || now(), POLL_MS);
  return now;
}
