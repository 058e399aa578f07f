// Whom the console can talk as.

import { byId, field, h } from "../dom.js";

/**
 * @typedef {object} Caller
 * @property {string} name
 * @property {string} welcome
 * @property {() => Promise<string | undefined>} login the body that opens a conversation, unless the reader cancels
 */

/**
 * Draws the choice, and reports it now and at each change.
 * @param {import("../session.js").Session} session
 * @param {(caller: Caller) => void} onChoose
 */
export function offerCallers(session, onChoose) {
  const callers = callersOf(session);
  const chosen = callers.find(({ name }) => name === sessionStorage.getItem("caller")) ?? callers[0];
  byId("callers").append(h("div", {}, ...callers.map((caller) => {
    const onchange = () => {
      sessionStorage.setItem("caller", caller.name);
      onChoose(caller);
    };
    return h("label", {}, h("input", { type: "radio", name: "caller", checked: caller === chosen, onchange }), caller.name);
  })));
  onChoose(chosen);
}

/**
 * @param {import("../session.js").Session} session
 * @returns {Caller[]}
 */
function callersOf({ callers, key, login }) {
  if (callers) return callers.map(({ name, login }) => ({ name, welcome: `You are ${name}`, login: async () => login }));
  const self = { name: "This key", welcome: "Start a conversation", login: async () => "{}" };
  const other = { name: "A caller", welcome: "Talk as one of your callers", login: askForLogin };
  if (!key) return [other];
  return login ? [self, other] : [self];
}

/** @returns {Promise<string | undefined>} */
function askForLogin() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("login"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue ? field("login-body").value : undefined);
      field("login-body").value = "";
    };
  });
}
