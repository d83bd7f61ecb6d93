// A stand-in for a model service. It makes the calls that it is given, one a turn, in each of three protocols.
import { createServer } from "node:http";

const event = (type, rest) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;

const PROTOCOLS = {
  responses: {
    tools: (body) =>
      body.tools.flatMap((it) => it.tools?.map((tool) => ({ ...tool, namespace: it.name })) ?? [it]),
    results: (body) => body.input.filter((it) => it.type === "function_call_output").map((it) => it.output),
    reply(call) {
      const item = call
        ? { type: "function_call", call_id: call.id, name: call.name, namespace: call.namespace, arguments: call.json }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
      const response = { id: "response" };
      return (
        event("response.created", { response }) +
        event("response.output_item.done", { item }) +
        event("response.completed", { response })
      );
    },
  },
  messages: {
    tools: (body) => body.tools,
    results: (body) =>
      body.messages.flatMap((it) => it.content).filter((it) => it.type === "tool_result").map((it) => it.content),
    reply(call) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const [block, delta] = call
        ? [{ type: "tool_use", id: call.id, name: call.name, input: {} }, { type: "input_json_delta", partial_json: call.json }]
        : [{ type: "text", text: "" }, { type: "text_delta", text: "Done." }];
      const message = { id: call?.id ?? "last", type: "message", role: "assistant", model: "stand-in", content: [], usage };
      return (
        event("message_start", { message }) +
        event("content_block_start", { index: 0, content_block: block }) +
        event("content_block_delta", { index: 0, delta }) +
        event("content_block_stop", { index: 0 }) +
        event("message_delta", { delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage }) +
        event("message_stop", {})
      );
    },
  },
  completions: {
    tools: (body) => body.tools.map((it) => it.function),
    results: (body) => body.messages.filter((it) => it.role === "tool").map((it) => it.content),
    reply(call) {
      const delta = call
        ? { tool_calls: [{ index: 0, id: call.id, type: "function", function: { name: call.name, arguments: call.json } }] }
        : { content: "Done." };
      const choice = { index: 0, delta, finish_reason: call ? "tool_calls" : "stop" };
      return `data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`;
    },
  },
};

/** `calls` are pairs of a tool's name and its arguments. `seen` holds the last request that offered tools. */
export async function startModel(calls) {
  const seen = { tools: [], results: [], text: "" };
  const server = createServer(async (request, response) => {
    let text = "";
    for await (const chunk of request.setEncoding("utf8")) text += chunk;
    const protocol = PROTOCOLS[request.url.split("?")[0].split("/").at(-1)];
    if (!protocol) return response.writeHead(404).end();
    const body = JSON.parse(text);
    let call;
    if (body.tools?.length) {
      Object.assign(seen, { tools: protocol.tools(body), results: protocol.results(body), text });
      const [wanted, input] = calls[seen.results.length] ?? [];
      const tool = seen.tools.find((it) => wanted && it.name?.endsWith(wanted));
      call = tool && { ...tool, id: `call_${seen.results.length}`, json: JSON.stringify(input) };
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).end(protocol.reply(call));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  server.unref();
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}
