// The Watch view: reads the operator API each second, and draws it.

import { asFault } from "../api.js";
import { byId, emptyState, h, tell, update } from "../dom.js";
import { count } from "../format.js";
import { actorRows } from "./actors.js";
import { attention } from "./attention.js";
import { charts } from "./charts.js";
import { Operator, poll } from "./operator.js";
import { serverRow } from "./servers.js";
import { shortId } from "./state.js";
import { waterfalls } from "./waterfall.js";

const PAGE_SIZE = "50";
const SLOWEST_SHOWN = "5";

/** @type {Record<string, [string, string]>} by the value of the view's radio button */
const NO_ACTORS = {
  "": ["No actors", "A conversation appears here while it is in memory. Start one in Talk."],
  busy: ["Nothing is busy", "Conversations with work in hand appear here, the longest wait first."],
  ended: ["Nothing has ended", "The latest actors to stop appear here, each with its reason."],
};

export class Watch {
  #operator;
  #refresh = () => {};
  #view = "";
  #cursors = [""]; // of this page, after those of the pages before
  #chosen = "";

  /** @param {import("../session.js").Session} session */
  constructor({ key, mayWatch }) {
    this.#operator = new Operator(key);
    if (!mayWatch) {
      byId("watch").replaceChildren(emptyState("This needs an operator’s key", "Sign in with a key that has the role viewer, developer or admin."));
      return;
    }
    const pause = byId("pause");
    pause.onclick = () => (pause.ariaPressed = String(pause.ariaPressed !== "true"));
    this.#refresh = poll(byId("watch"), () => this.#draw().catch((error) => this.#drawFailure(error)), () => pause.ariaPressed === "true");
    byId("actor-views").onchange = ({ target }) => {
      this.#view = /** @type {HTMLInputElement} */ (target).value;
      this.#turnTo([""]);
    };
  }

  /** @param {string} conversation whose timeline to show; by default, that of the slowest or else the newest */
  show(conversation) {
    this.#chosen = conversation;
    this.#refresh();
    if (conversation) document.querySelector("#timeline header")?.scrollIntoView({ block: "nearest" });
  }

  async #draw() {
    const operator = this.#operator;
    const [summary, servers, busy, page] = await Promise.all([
      operator.summary(),
      operator.servers(),
      operator.actors({ view: "busy", limit: SLOWEST_SHOWN }),
      operator.actors({ view: this.#view, limit: PAGE_SIZE, cursor: this.#cursors.at(-1) ?? "" }),
    ]);
    this.#chosen ||= [...busy.actors, ...page.actors].find(({ kind }) => kind === "conversation")?.id ?? "";
    const conversation = this.#chosen;
    const turns = conversation ? await operator.timeline(conversation) : [];

    const problems = attention(servers, busy.actors, summary);
    this.#drawVerdict(problems.length > 0 ? "warn" : "good", problems.length > 0 ? "Needs attention" : "All is well", "");
    update(byId("attention"), problems);
    update(byId("charts"), charts(summary));
    tell(byId("node"), summary.node);
    tell(byId("counts"), `${count(summary.counts.conversation, "conversation")} · ${summary.busy} busy · ${count(summary.counts.speech, "call")}`);
    this.#drawServers(servers);
    this.#drawActors(page, conversation);
    this.#drawTimeline(conversation, turns);
    byId("panels").hidden = false;
  }

  /** @param {unknown} error */
  #drawFailure(error) {
    const { code, message } = asFault(error);
    const problem = code === "unauthorized" ? "The server no longer accepts this tab’s key. Reload the page." : `${message} Trying again…`;
    this.#drawVerdict("bad", "Not live", problem);
  }

  /**
   * @param {string} tone
   * @param {string} verdict
   * @param {string} problem
   */
  #drawVerdict(tone, verdict, problem) {
    byId("verdict").className = tone;
    tell(byId("verdict"), verdict);
    tell(byId("watch-problem"), problem);
  }

  /** @param {import("./operator.js").Server[]} servers */
  #drawServers(servers) {
    const rows = servers.map((server) => serverRow(server, (action) => {
      if (action === "stop" && !confirm(`Stop ${server.name}? No caller can use its tools until it is started again.`)) return;
      this.#act(this.#operator.operate(server.name, action));
    }));
    update(byId("servers"), rows.length > 0 ? rows : [emptyState("No tool servers", "Add them under mcp_servers in the config.")]);
  }

  /**
   * @param {import("./operator.js").Page} page
   * @param {string} selected
   */
  #drawActors({ actors, next_cursor }, selected) {
    const rows = actorRows(actors, selected);
    update(byId("actors"), rows.length > 0 ? rows : [emptyState(...NO_ACTORS[this.#view])]);
    const cursors = this.#cursors;
    byId("pages").hidden = cursors.length === 1 && !next_cursor;
    byId("previous").toggleAttribute("disabled", cursors.length === 1);
    byId("next").toggleAttribute("disabled", !next_cursor);
    byId("previous").onclick = () => this.#turnTo(cursors.slice(0, -1));
    byId("next").onclick = () => this.#turnTo([...cursors, next_cursor]);
  }

  /** @param {string[]} cursors */
  #turnTo(cursors) {
    this.#cursors = cursors;
    this.#refresh();
  }

  /**
   * @param {string} conversation
   * @param {import("./operator.js").Turn[]} turns
   */
  #drawTimeline(conversation, turns) {
    const advice = conversation ? "This conversation has had none since the server started." : "Choose a conversation to see where the time of each turn went.";
    update(byId("turns"), turns.length > 0 ? waterfalls(turns) : [emptyState("No turns yet", advice)]);
    tell(byId("timeline-id"), conversation);
    byId("export").hidden = byId("end").hidden = !conversation;
    byId("export").onclick = () => this.#act(this.#operator.transcript(conversation).then((file) => download(file, `${conversation}.json`)));
    byId("end").onclick = () => {
      if (confirm(`End conversation ${shortId(conversation)}? Its turn is cut off and its history is erased.`)) this.#act(this.#operator.end(conversation));
    };
  }

  /** @param {Promise<unknown>} action */
  async #act(action) {
    const problem = byId("action-problem");
    tell(problem, "");
    await action.catch((error) => {
      tell(problem, `That was not done: ${asFault(error).message}`);
      problem.scrollIntoView({ block: "nearest" });
    });
    this.#refresh();
  }
}

/**
 * @param {Blob} file
 * @param {string} name
 */
function download(file, name) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
