// Runs in a scratch folder that tests/hosts/run has furnished.
import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, resolve } from "node:path";

import { HOSTS } from "./hosts.mjs";
import { startModel } from "./model.mjs";

const picture = { kind: "filesystem", rootId: "files", relativePath: "fax.tiff" };
const CALLS = [
  ["blackproof_verify_selected", {}],
  // Without a limit, this result has 60,000 bytes.
  ["list_evidence", { rootId: "files" }],
  ["get_tokens", { detail: true }],
  ["review_evidence", { reviewId: "r", objective: "o", evidence: [{ id: "a", role: "other", type: "image", filesystem: picture }] }],
];
const FLAGS = "--local-only --current export.json --root files=files --list-root files --show-pixels files --catalog builtin";

const guichet = (words) => execFileSync("./guichet", words.split(" "), { encoding: "utf8", stdio: "pipe" });

function run([program, ...words], cwd, env = {}) {
  const options = { cwd, env: { ...process.env, HOME: cwd, ...env }, timeout: 180_000 };
  return new Promise((done) => {
    execFile(program, words, options, (error, out, err) => done({ ok: !error, said: out + err })).stdin.end();
  });
}

/** The JSON in what a host passed on, or undefined if the host cut it or put something else there. */
function payload(result) {
  const text = typeof result === "string" ? result : result?.map((part) => part.text ?? "").join("\n");
  try {
    return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}

async function converse(host, snippet) {
  const { url, seen } = await startModel(CALLS);
  const { files, env, command } = HOSTS[host](snippet, url);
  const home = resolve(mkdtempSync("home-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(`${home}/${name}`), { recursive: true });
    writeFileSync(`${home}/${name}`, text);
  }
  return { ...(await run(command, home, env)), ...seen, payloads: seen.results.map(payload) };
}

async function tryHost(host) {
  const snippet = guichet(`host-config ${host} -- ${FLAGS}`);
  const { ok, said, text, tools, results, payloads } = await converse(host, snippet);
  const [verdict, listing, tokens, review] = payloads;
  const control = await converse(host, snippet.replace(/("--max-result-bytes",\s*)"\d+"/, '$1"1000000"'));
  if (!ok || results.length < CALLS.length) console.log(said, tools.map((it) => it.name), results);
  return {
    "the verdict arrives": verdict?.valid === true,
    "no word of the export arrives": text.length > 0 && !text.includes("CANARY-7f3a"),
    [`a long result arrives whole, in ${JSON.stringify(listing)?.length} bytes`]: listing?.nextOffset > 0,
    "without the limit, it does not": control.results.length === CALLS.length && !control.payloads[1]?.files,
    "the catalog answers": tokens?.tokens?.length > 0,
    "a picture arrives, with its result": review?.ok === true && text.includes("iVBORw0KGgo"),
  };
}

async function tryShadcn() {
  guichet("catalog build catalog -o pack");
  guichet("catalog export pack public");
  const server = createServer((request, response) => {
    try {
      response.end(readFileSync(`public${new URL(request.url, "http://loopback").pathname}`));
    } catch {
      response.writeHead(404).end();
    }
  }).unref();
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const { items } = JSON.parse(readFileSync("public/r/registry.json", "utf8"));
  const addresses = items.map((item) => `http://127.0.0.1:${server.address().port}/r/${item.name}.json`);
  const viewed = await run(["shadcn", "view", ...addresses], process.cwd());
  const validated = await run(["shadcn", "registry", "validate"], resolve("public/r"));
  for (const failed of [viewed, validated].filter((it) => !it.ok)) console.log(failed.said);
  return {
    [`view shows all ${items.length} items`]: viewed.ok && JSON.parse(viewed.said).length === items.length,
    "registry validate passes": validated.ok,
  };
}

mkdirSync("files");
copyFileSync("fax.tiff", "files/fax.tiff");
for (let number = 0; number < 300; number++) writeFileSync(`files/${`${number}-minutes-of-a-meeting`.padEnd(250, "-of-the-board")}`, "");

const chosen = process.argv.slice(2);
for (const name of chosen.length ? chosen : [...Object.keys(HOSTS), "shadcn"]) {
  for (const [claim, holds] of Object.entries(await (name === "shadcn" ? tryShadcn() : tryHost(name)))) {
    console.log(`${holds ? "ok    " : "FAILED"} ${name}: ${claim}`);
    if (!holds) process.exitCode = 1;
  }
}
