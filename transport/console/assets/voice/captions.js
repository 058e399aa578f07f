/**
 * @typedef {object} Caption
 * @property {string} itemId
 * @property {"user" | "assistant"} role
 * @property {string} text all of the item's words so far; empty while the user's are not yet known
 */

/** Gathers each item's words, which upstreams send in deltas, in whole chunks, or only at the end. */
export class Captions {
  /** @type {Map<string, {text: string, streamed: boolean}>} */
  #items = new Map();

  /**
   * @param {string} type the event's type, in its GA spelling
   * @param {any} event
   * @returns {Caption[]} those that the event changed
   */
  read(type, event) {
    const itemId = event.item_id;
    switch (type) {
      case "input_audio_buffer.speech_started":
        // The words may come after their answer, so this keeps their place.
        return itemId ? [{ itemId, role: "user", text: "" }] : [];
      case "conversation.item.input_audio_transcription.completed":
        return [{ itemId: itemId ?? crypto.randomUUID(), role: "user", text: event.transcript }];
      case "response.output_audio_transcript.delta":
      case "response.output_text.delta":
        return [this.#add(itemId, event.delta, true)];
      case "response.output_audio_transcript.done":
      case "response.output_text.done":
        return this.#items.get(itemId)?.streamed ? [] : [this.#add(itemId, `${(event.transcript ?? event.text).trim()} `, false)];
      case "response.done":
        return this.#unseen(event.response.output ?? []);
      default:
        return [];
    }
  }

  /** @param {{id: string, content?: {transcript?: string, text?: string}[]}[]} output */
  #unseen(output) {
    return output.flatMap(({ id, content = [] }) => {
      const text = content.map((part) => part.transcript ?? part.text ?? "").join("");
      return text && !this.#items.has(id) ? [this.#add(id, text, true)] : [];
    });
  }

  /**
   * @param {string} itemId
   * @param {string} more
   * @param {boolean} streamed
   * @returns {Caption}
   */
  #add(itemId, more, streamed) {
    const text = (this.#items.get(itemId)?.text ?? "") + more;
    this.#items.set(itemId, { text, streamed });
    return { itemId, role: "assistant", text: text.trim() };
  }
}
