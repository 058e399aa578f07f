// OpenAI's Node SDK on /v1/responses. Prints the same as responses.py.

import OpenAI from "openai";

const client = new OpenAI({ baseURL: `${process.env.VOCEROD_URL}/v1`, apiKey: process.env.VOCEROD_KEY, maxRetries: 0 });
const reports = { type: "mcp", server_label: "reports", server_url: "vocero/reports" };
const trusted = { ...reports, require_approval: "never" };
const locate = { type: "function", name: "locate", parameters: { type: "object", properties: {} }, strict: false };

function show(step, response) {
  console.log(`${step}: ${response.status} [${response.output.map((item) => item.type).join(" ")}] ${response.output_text}`.trim());
}

const create = (request) => client.responses.create({ model: "default", ...request });

// The helper throws on an event that does not fit the response so far.
async function stream(request) {
  const deltas = [];
  const events = client.responses.stream({ model: "default", ...request });
  const response = await events.on("response.output_text.delta", (event) => deltas.push(event.delta)).finalResponse();
  console.log("deltas:", deltas.join("|") || "none");
  return response;
}

console.log("models:", (await client.models.list()).data.some((model) => model.id === "default") ? "True" : "False");
let ran;
for (const send of [create, stream]) {
  ran = await send({ input: "How are sales?", tools: [trusted] });
  show("tool", ran);

  const asked = await send({ input: "Book it.", tools: [reports], previous_response_id: ran.id });
  show("ask", asked);
  const answer = { type: "mcp_approval_response", approval_request_id: asked.output.at(-1).id, approve: send === create };
  show("answer", await send({ input: [answer], tools: [reports], previous_response_id: asked.id }));

  // With nothing stored, the output goes back as input.
  const history = [{ role: "user", content: "Where am I?" }];
  const called = await send({ input: history, tools: [trusted, locate], store: false });
  show("function", called);
  history.push(...called.output, { type: "function_call_output", call_id: called.output.at(-1).call_id, output: "Lima" });
  show("output", await send({ input: history, tools: [trusted, locate], store: false }));

  show("failure", await send({ input: "Break it.", tools: [trusted] }));
}

for (let n = 0; n < 2; n++) {
  const events = await Array.fromAsync(await create({ input: "Tell a story.", stream: true }));
  console.log("ending:", events.at(-1).type);
}

const schema = { type: "object", properties: { percent: { type: "integer" } }, required: ["percent"], additionalProperties: false };
const parsed = await client.responses.parse({ model: "default", input: "As JSON.", text: { format: { type: "json_schema", name: "Sales", schema } } });
console.log("parsed:", parsed.output_parsed.percent);
show("stored", await client.responses.retrieve(ran.id));
await client.responses.delete(ran.id);
for (const attempt of [
  () => client.responses.retrieve(ran.id),
  () => create({ input: "Hello", tools: [{ ...reports, server_url: "vocero/absent" }] }),
  () => client.withOptions({ apiKey: "wrong" }).models.list(),
]) {
  await attempt().catch((error) => console.log("refused:", error.constructor.name, error.status));
}
