// Beside the conversation, for an operator: the timeline of its turns.

import { asFault } from "../api.js";
import { byId, emptyState, update } from "../dom.js";
import { Operator, poll } from "../watch/operator.js";
import { waterfalls } from "../watch/waterfall.js";

/**
 * @param {string} key
 * @param {() => string | undefined} currentConversation
 */
export function startBackstage(key, currentConversation) {
  const operator = new Operator(key);
  const empty = () => emptyState("No turns yet", "Each turn is drawn here as it runs: the model’s rounds, the tools, the writes to disk, and any interruption.");
  byId("backstage").hidden = false;
  update(byId("backstage-turns"), [empty()]);
  poll(byId("backstage"), async () => {
    const id = currentConversation();
    byId("backstage-link").hidden = !id;
    byId("backstage-link").setAttribute("href", `#watch/${id}`);
    try {
      const turns = id ? await operator.timeline(id) : [];
      update(byId("backstage-turns"), turns.length > 0 ? waterfalls(turns) : [empty()]);
    } catch (error) {
      update(byId("backstage-turns"), [emptyState("No timeline", asFault(error).message)]);
    }
  });
}
