// The official TypeScript MCP clients, over HTTP. Makes the calls that are given as JSON.

const clients = {
  async v1() {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
    return { Client, StreamableHTTPClientTransport };
  },
  v2: () => import("@modelcontextprotocol/client"),
};

const [version, mode, calls] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } = await clients[version]();
const transport = new StreamableHTTPClientTransport(new URL("/mcp", process.env.VOCEROD_URL), {
  requestInit: { headers: { Authorization: `Bearer ${process.env.VOCEROD_KEY}` } },
});
const client = new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode } });
await client.connect(transport);
client.onerror = (error) => {
  throw error;
};

// The client checks each list, and each result against the tool's output schema.
const seen = {
  revision: transport.protocolVersion,
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  prompts: (await client.listPrompts()).prompts.map((prompt) => prompt.name),
  results: [],
};
const { resources } = await client.listResources();
seen.resources = await Promise.all(resources.map(({ uri }) => client.readResource({ uri })));
for (const call of JSON.parse(calls)) {
  seen.results.push(await client.callTool(call));
}
console.log(JSON.stringify(seen));

client.onerror = undefined; // closing aborts the stream of notices
await transport.terminateSession();
await client.close();
