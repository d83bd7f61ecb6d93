// Lists a server's tools and calls them with an official TypeScript client, which
// also holds each result to its output schema. Prints what it saw, as JSON.
//
// Usage: node client.mjs 1|2|2-stateless CALLS COMMAND [ARGUMENT...]

const [generation, calls, command, ...args] = process.argv.slice(2);

const [{ Client }, { StdioClientTransport }] = await Promise.all(
  generation === "1"
    ? [import("@modelcontextprotocol/sdk/client/index.js"), import("@modelcontextprotocol/sdk/client/stdio.js")]
    : [import("@modelcontextprotocol/client"), import("@modelcontextprotocol/client/stdio")],
);

const options = generation === "2-stateless" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new Client({ name: "guichet-tests", version: "1" }, options);
await client.connect(new StdioClientTransport({ command, args }));

const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(calls)) {
  results.push(await client.callTool(call));
}
const revision = client.getNegotiatedProtocolVersion?.();
await client.close();
console.log(JSON.stringify({ revision, tools: tools.map((tool) => tool.name), results }));
