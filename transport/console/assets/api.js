// Requests to the server that served the page.

import { parseExactly } from "./voice/json.js";

const TIMEOUT_MS = 15_000;

/** An error as the server reports it. */
export class Fault extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @returns {Fault}
 */
export function asFault(error) {
  return error instanceof Fault ? error : new Fault("", error instanceof Error ? error.message : String(error));
}

/**
 * @typedef {object} Options
 * @property {string} [bearer]
 * @property {Record<string, string>} [headers]
 * @property {string} [body]
 * @property {AbortSignal} [signal] in place of the usual time limit
 */

/**
 * @param {string} route like "GET api/config", relative so that a proxy may add a prefix
 * @param {Options} options
 * @throws {Fault}
 */
export async function request(route, { bearer, headers, body, signal = AbortSignal.timeout(TIMEOUT_MS) } = {}) {
  const [method, path] = route.split(" ");
  if (bearer) headers = { ...headers, Authorization: `Bearer ${bearer}` };
  const response = await fetch(path, { method, headers, body, signal }).catch(() => {
    throw new Fault("unreachable", "The server does not answer.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({})); // a proxy's page is not JSON
  throw new Fault(error?.code ?? "unreachable", error?.message ?? `The server answered ${response.status}.`);
}

/**
 * Reads the server's events: a line with the name, and a line of JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<[name: string, data: any]>}
 */
export async function* events(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) return;
    const blocks = (pending + value).split("\n\n");
    pending = blocks.pop() ?? "";
    for (const block of blocks) {
      const match = /^event: (.*)\ndata: (.*)$/s.exec(block);
      if (match) yield [match[1], parseExactly(match[2])];
    }
  }
}
