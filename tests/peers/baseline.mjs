// The benchmark's baseline: a one-tool server on the official TypeScript SDK.
//
// Usage: node baseline.mjs 1|2

const [{ McpServer }, { StdioServerTransport }] = await Promise.all(
  process.argv[2] === "1"
    ? [import("@modelcontextprotocol/sdk/server/mcp.js"), import("@modelcontextprotocol/sdk/server/stdio.js")]
    : [import("@modelcontextprotocol/server"), import("@modelcontextprotocol/server/stdio")],
);

const server = new McpServer({ name: "baseline", version: "1" });
server.registerTool("hello", { description: "Says hello." }, () => ({
  content: [{ type: "text", text: "hello" }],
}));
await server.connect(new StdioServerTransport());
