// The supervision tree: a row for each actor, under the one that it works for.

import { h } from "../dom.js";
import { age, count, words } from "../format.js";
import { pill, shortId } from "./state.js";

/** @typedef {import("./operator.js").Actor} Actor */

const KINDS = {
  mcp_server: { label: "Server", parent: "" },
  child: { label: "Process", parent: "mcp_server" },
  conversation: { label: "Conversation", parent: "" },
  speech: { label: "Call", parent: "conversation" },
};

/**
 * An actor whose parent is on another page stands by itself.
 * @param {Actor[]} actors
 * @param {string} selected the conversation whose timeline is shown
 */
export function actorRows(actors, selected) {
  /** @param {Actor} actor */
  const parentOf = (actor) => (actor.ended_at ? undefined : actors.find(({ kind, id, node }) =>
    id === actor.parent && kind === KINDS[actor.kind]?.parent && (kind === "conversation" || node === actor.node)));
  const under = Map.groupBy(actors, parentOf);
  return (under.get(undefined) ?? []).flatMap((root) => [row(root, 1, selected), ...(under.get(root) ?? []).map((child) => row(child, 2, selected))]);
}

/**
 * @param {Actor} actor
 * @param {number} level
 * @param {string} selected
 */
function row(actor, level, selected) {
  const conversation = actor.kind === "conversation" ? actor.id : actor.kind === "speech" && actor.parent;
  const facts = [
    actor.close_reason && words(actor.close_reason),
    actor.pending_tool && `waits for ${actor.pending_tool}`,
    actor.node && `on ${actor.node}`,
    actor.pid && `pid ${actor.pid}`,
    actor.generation && `generation ${actor.generation}`,
    !actor.ended_at && actor.mailbox && `${actor.mailbox} in mailbox`,
    actor.restarts && count(actor.restarts, "restart"),
    actor.ended_at ? `lived ${age(actor.age_ms / 1000)}` : `up ${age(actor.age_ms / 1000)}`,
  ].filter(Boolean);
  const name = conversation
    ? h("a", { id: `${actor.kind}-${actor.id}`, href: `#watch/${conversation}`, title: conversation }, shortId(conversation))
    : actor.id;
  const since = actor.ended_at ? `${age(Math.max(0, Date.now() - Date.parse(actor.ended_at)) / 1000)} ago` : `for ${age(actor.state_ms / 1000)}`;
  return h("div", { class: "row actor", role: "listitem", "aria-level": level, "aria-current": actor.kind === "conversation" && actor.id === selected },
    h("div", {},
      h("p", {}, h("strong", {}, KINDS[actor.kind]?.label ?? actor.kind), " ", h("code", {}, name)),
      h("p", { class: "hint" }, facts.join(" · ")),
      actor.last_error && h("p", { class: "cause" }, actor.last_error)),
    actor.ended_at || actor.close_reason ? pill(actor.ended_at ? "ended" : "ending") : pill(actor.state, actor.state === "running" ? "good" : undefined),
    h("span", { class: "hint since" }, since));
}
