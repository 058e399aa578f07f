// The Talk view: its controls, and the thread that they act on.

import { byId, field, h } from "../dom.js";
import { startBackstage } from "./backstage.js";
import { offerCallers } from "./callers.js";
import { Thread } from "./thread.js";
import { Transcript } from "./transcript.js";

/** @param {import("../session.js").Session} session */
export function startTalk(session) {
  /** @type {Thread | undefined} */
  let thread;
  offerCallers(session, function show(caller) {
    thread?.close();
    thread = new Thread(session.key, caller);
    byId("welcome-title").textContent = caller.welcome;
    byId("new").onclick = () => {
      thread?.conversation?.forget();
      show(caller);
      field("message").focus();
    };
  });

  /** @param {string} text */
  const example = (text) => h("button", { onclick: () => thread?.say(text) }, text);
  const { examples = [] } = session;
  byId("examples").append(...examples.map(example));
  byId("suggestions").append(...examples.slice(1).map(example)); // the first is how a conversation opens
  onSend(async (text) => Boolean(await thread?.say(text)));
  byId("stop").onclick = () => thread?.stop();
  addEventListener("keydown", ({ key }) => key === "Escape" && byId("talk").checkVisibility() && thread?.stop());
  byId("call").onclick = () => (session.voice ? thread?.call() : explainNoVoice(session.demo));
  if (session.mayWatch) startBackstage(session.key, () => thread?.conversation?.id);
}

/** @param {(text: string) => Promise<boolean>} send reports whether the text was taken */
function onSend(send) {
  const input = field("message");
  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (text && !(await send(text))) input.value ||= text;
  }
  byId("composer").onsubmit = submit;
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  };
}

/** @param {boolean} demo */
function explainNoVoice(demo) {
  const remedy = demo ? "Start the demo with OPENAI_API_KEY set, or with --speech-url." : "Set speech.url in the config.";
  new Transcript().problem({ code: "", message: `A call needs a speech upstream, and this server has none. ${remedy}` });
}
