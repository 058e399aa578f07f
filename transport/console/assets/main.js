// Signs in, and shows the view that the address names: #talk, #watch or #watch/<conversation>.

import { asFault } from "./api.js";
import { byId, tell } from "./dom.js";
import { signIn, signOut } from "./session.js";
import { startTalk } from "./talk/talk.js";
import { startTheme } from "./theme.js";
import { Watch } from "./watch/watch.js";

/** @param {import("./session.js").Session} session */
function start(session) {
  byId("views").hidden = false;
  byId("demo-badge").hidden = !session.demo;
  byId("sign-out").hidden = session.demo;
  byId("sign-out").onclick = signOut;

  startTalk(session);
  const watch = new Watch(session);
  function route() {
    const [name, conversation = ""] = location.hash.slice(1).split("/");
    const view = name === "watch" ? "watch" : "talk";
    byId("talk").hidden = view !== "talk";
    byId("watch").hidden = view !== "watch";
    for (const link of byId("views").querySelectorAll("a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    document.title = `${view === "watch" ? "Watch" : "Talk"} · vocerod`;
    if (view === "watch") watch.show(conversation);
  }
  addEventListener("hashchange", route);
  route();
}

startTheme();
signIn().then(start, (error) => tell(byId("unreachable"), `${asFault(error).message} Reload the page to try again.`));
