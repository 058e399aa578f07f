// OpenAI's Node SDK on /v1/realtime. Prints the same as realtime.py.

import OpenAI from "openai";
import { OpenAIRealtimeWebSocket } from "openai/realtime/websocket";
import { OpenAIRealtimeWS } from "openai/realtime/ws";

// One sends its key in a header; the other, as a browser must, in a subprotocol.
const Realtime = { ws: OpenAIRealtimeWS, browser: OpenAIRealtimeWebSocket }[process.argv[2]];
const client = new OpenAI({ apiKey: process.env.VOCEROD_KEY, baseURL: `${process.env.VOCEROD_URL.replace("http", "ws")}/v1` });
const call = new Realtime({ model: "any" }, client);
const locate = { type: "function", name: "locate", parameters: { type: "object", properties: {} } };

function answer(item) {
  call.send({ type: "conversation.item.create", item });
  call.send({ type: "response.create" });
}

call.on("session.created", () => call.send({ type: "session.update", session: { type: "realtime", instructions: "Be brief.", tools: [locate] } }));
call.on("session.updated", ({ session }) => {
  console.log("session:", session.instructions, ...session.tools.map((tool) => tool.name));
  answer({ type: "message", role: "user", content: [{ type: "input_text", text: "How are sales here?" }] });
});
for (const type of ["vocero.tool.started", "vocero.tool.finished"]) {
  call.on(type, ({ name }) => console.log(type, name));
}
call.on("response.output_audio.delta", ({ delta }) => console.log("heard:", atob(delta).replaceAll("\0", "")));
call.on("response.done", ({ response }) => {
  for (const item of response.output) {
    if (item.type === "message") {
      console.log("said:", item.content[0].transcript);
      call.close();
    } else {
      console.log("function:", item.name);
      answer({ type: "function_call_output", call_id: item.call_id, output: "Lima" });
    }
  }
});
