// What has been said and done in a conversation, on the page.

import { byId, h, icon } from "../dom.js";

export class Transcript {
  #list = byId("transcript");
  /** @type {{name: string, chip: HTMLElement}[]} */
  #running = [];
  /** @type {((outcome: string) => void) | undefined} */
  #closeApproval;

  clear() {
    this.#list.replaceChildren();
    this.#running = [];
    this.#closeApproval = undefined;
  }

  /**
   * @param {"user" | "assistant"} role
   * @param {string} text
   */
  message(role, text) {
    if (role === "user") byId("scroller").scrollTop = 0; // the end: it is laid out from the bottom
    return this.#add(h("p", { class: `message ${role}`, dir: "auto" }, text));
  }

  /** @param {string} text */
  note(text) {
    return this.#add(h("p", { class: "note" }, text));
  }

  /** @param {{code: string, message: string}} fault */
  problem({ code, message }) {
    this.#add(h("p", { class: "problem", role: "alert" }, message, code && h("code", {}, code)));
  }

  /**
   * @param {string} name
   * @param {boolean} running
   */
  tool(name, running) {
    if (running) {
      const last = this.#list.lastElementChild;
      const row = last?.matches(".tools") ? last : this.#add(h("div", { class: "tools" }));
      const chip = row.appendChild(h("span", { class: "tool" }, ...toolLabel("spin", name, "running")));
      this.#running.push({ name, chip });
      return;
    }
    const i = this.#running.findIndex((call) => call.name === name);
    if (i < 0) return;
    const [{ chip }] = this.#running.splice(i, 1);
    chip.replaceChildren(...toolLabel("check", name, "finished"));
  }

  /** Marks the calls whose turn ended before they did. */
  cutTools() {
    for (const { name, chip } of this.#running.splice(0)) chip.replaceChildren(...toolLabel("cross", name, "turn ended first"));
  }

  /**
   * @param {import("../voice/call.js").Approval} approval
   * @param {(approve: boolean) => void} decide
   */
  approval({ name, arguments: args }, decide) {
    this.voidApproval();
    const title = h("strong", {}, "Allow ", h("code", {}, name), "?");
    /** @param {boolean} approve */
    const answer = (approve) => () => {
      this.#closeApproval?.(approve ? "Approved" : "Declined");
      decide(approve);
    };
    const footer = h("footer", {},
      h("span", {}, "It runs only if you approve."),
      h("button", { onclick: answer(false) }, "Decline"),
      h("button", { class: "primary", onclick: answer(true) }, "Approve"));
    const card = h("div", { class: "approval waiting", role: "group", "aria-label": `Approval for ${name}` },
      h("header", {}, icon("shield"), title), argumentList(args), footer);
    this.#add(card);
    this.#closeApproval = (outcome) => {
      this.#closeApproval = undefined;
      card.classList.remove("waiting");
      footer.remove();
      title.after(h("span", { class: outcome === "Approved" ? "pill good" : "pill" }, outcome));
    };
  }

  voidApproval() {
    this.#closeApproval?.("Not run");
  }

  /** @param {HTMLElement} element */
  #add(element) {
    return this.#list.appendChild(element);
  }
}

/**
 * @param {string} symbol
 * @param {string} name
 * @param {string} status
 */
function toolLabel(symbol, name, status) {
  return [icon(symbol), h("code", {}, name), h("span", {}, status)];
}

/**
 * Shows every argument in full, with characters that would hide or reorder text spelled out.
 * @param {unknown} args
 */
function argumentList(args) {
  /** @param {unknown} value */
  const show = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2))
    .replace(/\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  const entries = Object.entries(args ?? {});
  return entries.length > 0 && h("dl", {}, ...entries.flatMap(([name, value]) => [h("dt", {}, show(name)), h("dd", {}, show(value))]));
}
