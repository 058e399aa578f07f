// One caller's conversation while it is on the page: its turns, typed or spoken.

import { asFault } from "../api.js";
import { byId } from "../dom.js";
import { Conversation } from "./conversation.js";
import { placeCall } from "./phone.js";
import { Transcript } from "./transcript.js";

/** @typedef {import("./conversation.js").Progress} Progress */
/** @typedef {import("./conversation.js").Outcome} Outcome */

export class Thread {
  #key;
  #caller;
  #slot;
  #transcript = new Transcript();
  /** @type {Promise<unknown>} what must end before the conversation can be used */
  #ready;
  /** @type {import("../voice/call.js").VoiceCall | undefined} */
  #call;
  /** @type {Progress | undefined} of the typed turn that is running */
  #turn;
  #closed = false;

  /**
   * Shows the caller's conversation, if this tab has one.
   * @param {string} key
   * @param {import("./callers.js").Caller} caller
   */
  constructor(key, caller) {
    this.#key = key;
    this.#caller = caller;
    this.#slot = `conversation:${caller.name}`;
    this.conversation = Conversation.recall(this.#slot);
    this.#transcript.clear();
    this.#ready = this.#resume().catch((error) => this.#fail(error));
  }

  /**
   * @param {string} text
   * @returns {Promise<boolean>} whether there was a conversation to say it in
   */
  async say(text) {
    const conversation = await this.#open();
    if (!conversation) return false;
    this.#supersede();
    this.#transcript.message("user", text);
    if (this.#liveCall()) this.#call?.say(text);
    else this.#run((progress) => conversation.ask(text, progress));
    return true;
  }

  async call() {
    const conversation = await this.#open();
    if (!conversation || this.#call) return;
    this.#call = placeCall(conversation, this.#transcript, {
      onApproval: (approval) => this.#askApproval(approval),
      onState: (state) => {
        if (state === "hearing") this.#supersede();
        if (state === "ended") {
          this.#call = undefined;
          this.#transcript.cutTools();
        }
        this.#showBusy();
      },
    });
  }

  stop() {
    if (this.#turn) this.conversation?.interrupt().catch((error) => this.#fail(error));
    else if (this.#callIsAnswering()) {
      this.#supersede();
      this.#call?.interrupt();
    }
  }

  close() {
    this.#closed = true;
    this.#call?.hangUp();
    this.conversation?.leave();
    this.#turn = undefined;
    this.#showBusy();
  }

  async #resume() {
    const history = await this.conversation?.history();
    if (!history || this.#closed) return;
    for (const { role, content } of history) this.#transcript.message(role, content);
    if (this.conversation?.approval) this.#askApproval(this.conversation.approval);
  }

  /** Returns the conversation, which is made when it is first needed. */
  async #open() {
    this.#ready = this.#ready.then(async () => {
      const login = this.conversation ? undefined : await this.#caller.login();
      if (login !== undefined) this.conversation = await Conversation.create(this.#slot, this.#key, login);
    }).catch((error) => this.#fail(error));
    await this.#ready;
    return this.#closed ? undefined : this.conversation;
  }

  /** A new turn ends all that the last one left open. */
  #supersede() {
    this.#transcript.cutTools();
    this.#transcript.voidApproval();
    this.conversation?.remember(undefined);
    if (this.#turn) this.#transcript.note("Interrupted");
    this.#turn = undefined;
  }

  /** @param {(progress: Progress) => Promise<Outcome>} start */
  async #run(start) {
    /** @type {HTMLElement | undefined} */
    let reply;
    const current = () => this.#turn === turn;
    /** @type {Progress} */
    const turn = {
      onText: (text) => current() && (reply ??= this.#transcript.message("assistant", "")).append(text),
      onTool: (name, running) => {
        if (current()) this.#transcript.tool(name, running);
        reply = undefined;
      },
    };
    this.#turn = turn;
    this.#showBusy();
    try {
      const { answer, approval } = await start(turn);
      if (approval && current()) this.#askApproval(approval);
      if (answer && !reply) turn.onText(answer);
    } catch (error) {
      if (current()) this.#fail(error);
    }
    if (current()) this.#turn = undefined;
    if (!this.#closed) this.#showBusy();
  }

  /** @param {import("../voice/call.js").Approval} approval */
  #askApproval(approval) {
    const conversation = this.conversation;
    if (!conversation) return;
    conversation.remember(approval);
    this.#transcript.approval(approval, (approve) => {
      conversation.remember(undefined);
      byId("scroller").focus(); // the button is gone
      if (this.#liveCall()) this.#call?.decide(approval.id, approve);
      else this.#run((progress) => conversation.decide(approval.id, approve, progress));
    });
  }

  /** @param {unknown} error */
  #fail(error) {
    if (this.#closed) return;
    const fault = asFault(error);
    this.#transcript.cutTools();
    if (fault.code === "interrupted") this.#transcript.note("Interrupted");
    else if (fault.code === "unauthorized" && this.conversation) {
      this.conversation.forget();
      this.conversation = undefined;
      this.#transcript.note("That conversation has ended. Your next message starts a new one.").classList.add("rule");
    } else this.#transcript.problem(fault);
  }

  #liveCall() {
    return this.#call !== undefined && this.#call.state !== "connecting";
  }

  #callIsAnswering() {
    return this.#call?.state === "thinking" || this.#call?.state === "speaking";
  }

  #showBusy() {
    byId("transcript").ariaBusy = String(Boolean(this.#turn)); // a screen reader waits for the whole answer
    byId("stop").hidden = !this.#turn && !this.#callIsAnswering();
  }
}
