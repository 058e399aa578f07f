// Who is using the console. The key lives in this tab's storage, and ends with it.

import { asFault, Fault, request } from "./api.js";
import { byId, field, tell } from "./dom.js";

/**
 * @typedef {object} Setup
 * @property {boolean} voice
 * @property {boolean} login
 * @property {boolean} publicLogin
 * @property {string} [key] in the demo, as are the callers and examples
 * @property {{name: string, login: string}[]} [callers]
 * @property {string[]} [examples]
 */

/** @typedef {Setup & {key: string, demo: boolean, mayWatch: boolean}} Session */

/** @returns {Promise<Session>} once there is a key that the server knows, or none is needed */
export async function signIn() {
  /** @type {Setup} */
  const setup = await (await request("POST api/console")).json();
  /** @param {string} key */
  const open = async (key) => ({ ...setup, key, demo: Boolean(setup.callers), mayWatch: key !== "" && (await mayWatch(key)) });

  if (setup.callers) keepKeyOfLink();
  const known = setup.key ?? sessionStorage.getItem("key");
  try {
    if (known !== null) return await open(known);
  } catch (error) {
    if (asFault(error).code !== "unauthorized") throw error;
    sessionStorage.clear();
    tell(byId("sign-in-problem"), "The server no longer accepts this tab’s key.");
  }
  return askForKey(open, setup.publicLogin);
}

/** The demo's link may end in its key, which should not stay in the address bar. */
function keepKeyOfLink() {
  if (!location.hash.startsWith("#key=")) return;
  sessionStorage.setItem("key", location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname);
}

export function signOut() {
  sessionStorage.clear();
  location.reload();
}

/**
 * @param {string} key
 * @throws {Fault} "unauthorized" if it is no key at all
 */
async function mayWatch(key) {
  if (!/^[ -~]+$/.test(key)) throw new Fault("unauthorized", "No header could carry it.");
  try {
    await request("GET api/operator/actors?limit=1", { bearer: key });
    return true;
  } catch (error) {
    if (asFault(error).code === "forbidden") return false;
    throw error;
  }
}

/**
 * @param {(key: string) => Promise<Session>} open
 * @param {boolean} optional
 * @returns {Promise<Session>}
 */
function askForKey(open, optional) {
  const form = byId("sign-in");
  form.hidden = false;
  byId("no-key").hidden = !optional;
  field("key").focus();
  return new Promise((resolve) => {
    /** @param {string} key */
    async function attempt(key) {
      try {
        resolve(await open(key));
        sessionStorage.setItem("key", key);
        form.remove();
      } catch (error) {
        const { code, message } = asFault(error);
        tell(byId("sign-in-problem"), code === "unauthorized" ? "The server does not know this key." : message);
      }
    }
    byId("no-key").onclick = () => attempt("");
    form.onsubmit = (event) => {
      event.preventDefault();
      const key = field("key").value.trim();
      if (key) attempt(key);
    };
  });
}
