// Scores Guichet's pack of each published design system against Chromium and the package's own layout.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

import systems from "./systems.mjs";

const { chromium } = createRequire(new URL("../peers/", import.meta.url))("playwright-core");
const work = `${tmpdir()}/guichet-design-systems`;
const asUser = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const LANGUAGES = ["html", "css", "scss", "jsx", "tsx", "vue"];
const parsed = new Set();
const detail = process.env.DETAIL ? console.error : () => {};

/** Unpacks it without running any of its scripts. */
function install(spec) {
  const root = `${work}/${spec.replaceAll("/", "-")}`;
  if (!existsSync(root)) {
    const archive = execFileSync("npm", ["pack", "--silent", spec], { cwd: work, encoding: "utf8" }).trim();
    mkdirSync(root);
    execFileSync("tar", ["xzf", archive, "-C", root, "--strip-components=1", "--no-same-owner"], { cwd: work });
    execFileSync("chmod", ["-R", "a+rX", root]);
  }
  return root;
}

function serve(pack) {
  const server = spawn(`${work}/guichet`, ["serve", "--catalog", pack], { ...asUser, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  let id = 0;
  async function call(name, args) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "tools/call", params: { name, arguments: args } })}\n`);
    const reply = JSON.parse((await lines.next()).value);
    const result = reply.error ? { error: reply.error.message } : JSON.parse(reply.result.content[0].text);
    if (result.error !== "rate_limited") return result;
    await new Promise((resolve) => setTimeout(resolve, 500));
    return call(name, args);
  }
  return { call, stop: () => server.stdin.end() };
}

async function tokensOf(server, theme) {
  const tokens = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await server.call("get_tokens", { theme, limit: 200, offset });
    if (page.error) return null;
    tokens.push(...page.tokens);
    offset = page.nextOffset;
  }
  return tokens;
}

/** Runs in the page: every custom property of `body`, and the tokens that Chromium disagrees with. */
function compare(tokens) {
  const style = getComputedStyle(document.body);
  const names = [...document.body.computedStyleMap().keys()].filter((name) => name.startsWith("--"));
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    for (const layer of ["#808080", colour]) {
      context.fillStyle = layer;
      context.fillRect(0, 0, 1, 1);
    }
    return [...context.getImageData(0, 0, 1, 1).data];
  };
  const looksLike = (hex, value) => {
    const [ours, theirs] = [paint(hex), paint(CSS.supports("color", value) ? value : `hsl(${value})`)];
    return ours.every((channel, at) => Math.abs(channel - theirs[at]) <= 1);
  };
  const squeezed = (value) => value.replaceAll(/\/\*.*?\*\/|\s/g, "").replace(/^0px$/, "0");
  const [wrong, unset] = [[], []];
  for (const { name, value, hex } of tokens) {
    const computed = style.getPropertyValue(name);
    if (computed === "" && (value === "" || /var\(|^inherit$/.test(value))) {
      unset.push(name);
    } else if (squeezed(computed) !== squeezed(value) || (hex && !looksLike(hex, computed))) {
      wrong.push(`${name}: ${value} ${hex ?? ""}, not ${computed}`);
    }
  }
  return { names, wrong, unset };
}

async function inChromium(page, root, sheets, { prefers, ...attributes }, tokens) {
  await page.emulateMedia({ colorScheme: prefers ?? "light" });
  const paths = sheets.map((name) => `${root}/${name}`);
  for (const path of paths.filter((path) => !parsed.has(path))) {
    // As Tailwind's compiler would.
    const text = readFileSync(path, "utf8").replaceAll(/@theme[a-z ]*\{/g, ":root{").replaceAll("--theme(", "var(");
    await page.evaluate(([path, text]) => (window.sheets[path] = new CSSStyleSheet()).replaceSync(text), [path, text]);
    parsed.add(path);
  }
  await page.evaluate(
    ([paths, attributes]) => {
      const top = document.documentElement;
      document.adoptedStyleSheets = paths.map((path) => window.sheets[path]);
      top.getAttributeNames().forEach((name) => top.removeAttribute(name));
      for (const [name, value] of Object.entries(attributes)) top.setAttribute(name, value);
    },
    [paths, attributes],
  );
  return page.evaluate(compare, tokens);
}

function pathsInJson(tree, path = []) {
  if (typeof tree !== "object") return [];
  return "value" in tree ? [path.join(".")] : Object.entries(tree).flatMap(([key, it]) => pathsInJson(it, [...path, key]));
}

const filesIn = (root, pattern) => readdirSync(root, { recursive: true }).filter((name) => pattern?.test(name));

async function scoreTokens(system, root, server, page) {
  const sheets = typeof system.sheets === "function" ? system.sheets(root) : (system.sheets ?? []);
  const [expected, found] = [new Set(), new Set()];
  const score = { themes: 0, compared: 0, wrong: 0, uncompared: 0 };
  for (const name of filesIn(root, system.tokenFiles)) {
    pathsInJson(JSON.parse(readFileSync(`${root}/${name}`, "utf8"))).forEach((path) => expected.add(path));
  }
  for (const [theme, attributes] of Object.entries(system.themes ?? {})) {
    const tokens = await tokensOf(server, theme);
    score.themes += tokens ? 1 : 0;
    if (!tokens) detail("  no theme", theme);
    tokens?.forEach(({ name, path }) => found.add(name).add(path));
    if (sheets.length === 0) continue;
    const { names } = await inChromium(page, root, sheets, attributes, []);
    names.forEach((name) => expected.add(name));
    // A token that the main sheets lack is checked with its own sheet loaded over them.
    const bySheet = new Map();
    for (const token of tokens ?? []) {
      const own = names.includes(token.name) || sheets.includes(token.source) ? "" : token.source;
      bySheet.set(own, [...(bySheet.get(own) ?? []), token]);
    }
    for (const [own, group] of bySheet) {
      if (own.endsWith(".json")) {
        score.uncompared += group.length;
        continue;
      }
      const { wrong, unset } = await inChromium(page, root, own ? [...sheets, own] : sheets, attributes, group);
      score.compared += group.length - unset.length;
      score.uncompared += unset.length;
      score.wrong += wrong.length;
      if (wrong.length > 0 && score.wrong < 100) detail(`  ${theme} ${own}: ${wrong[0].slice(0, 250)}`);
    }
  }
  const missing = [...expected].filter((name) => !found.has(name));
  detail("  missing tokens:", missing.slice(0, 12).join(" "));
  return { ...score, tokens: [expected.size - missing.length, expected.size] };
}

async function scoreComponents(system, root, server) {
  const names = [...new Set(system.components?.(root) ?? [])];
  const missing = [];
  for (const slug of names) if ((await server.call("get_component", { slug })).error) missing.push(slug);
  detail("  missing components:", missing.join(" "));
  return [names.length - missing.length, names.length];
}

async function scoreExamples(system, root, server) {
  let [invalid, all] = [0, 0];
  for (const name of filesIn(root, system.examples)) {
    for (const [, fence, code] of readFileSync(`${root}/${name}`, "utf8").matchAll(/^```(\w+).*\n([^]*?)^```/gm)) {
      const language = fence.toLowerCase();
      if (!LANGUAGES.includes(language) || !code.trim()) continue;
      const result = await server.call("validate_snippet", { language, code });
      all += 1;
      if (result.valid) continue;
      invalid += 1;
      const line = code.split("\n")[result.violations?.[0]?.line - 1]?.trim().slice(0, 90);
      detail(`  ${name}: ${result.error ?? result.violations[0]?.message ?? result.unchecked[0]} | ${line}`);
    }
  }
  return [invalid, all];
}

mkdirSync(`${work}/packs`, { recursive: true });
chmodSync(`${work}/packs`, 0o777);
for (const end of ["", "-worker"]) copyFileSync(process.env.GUICHET_BINARY + end, `${work}/guichet${end}`);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
// The narrowest screen, on which no `min-width` query applies.
const page = await browser.newPage({ viewport: { width: 300, height: 600 } });
await page.route("**", (route) => route.abort());
await page.evaluate(() => (window.sheets = {}));

console.log("| Package | In the pack | Tokens | Themes | Components | Values unlike Chromium's | Not compared | Examples not valid |");
console.log("|---|---|---|---|---|---|---|---|");
const wanted = process.argv.slice(2);
for (const system of systems.filter(({ spec }) => wanted.length === 0 || wanted.some((it) => spec.includes(it)))) {
  const root = `${install(system.spec)}/${system.folder ?? ""}`;
  const pack = `${work}/packs/${system.spec.replaceAll("/", "-")}`;
  const built = spawnSync(`${work}/guichet`, ["catalog", "build", root, "-o", pack], { ...asUser, encoding: "utf8" });
  detail(`${built.stdout}${built.stderr.split("\n").slice(0, 14).map((line) => line.slice(0, 260)).join("\n")}`);
  if (built.status !== 0) {
    console.log(`| ${system.spec} | No pack: ${built.stderr.trim().split("\n").at(-2)} |`);
    process.exitCode = 1;
    continue;
  }
  const server = serve(pack);
  const { tokens, themes, compared, wrong, uncompared } = await scoreTokens(system, root, server, page);
  const found = [tokens, [themes, Object.keys(system.themes ?? {}).length], await scoreComponents(system, root, server)];
  const examples = await scoreExamples(system, root, server);
  server.stop();
  const shown = ([part, all]) => (all ? `${part}/${all}` : "");
  const cells = [system.spec, built.stdout.match(/\d+ tokens?, .* components?/)[0], ...found.map(shown), shown([wrong, compared]), uncompared || "", shown(examples)];
  console.log(`| ${cells.join(" | ")} |`);
  const passes = found.every(([part, all]) => part >= all * 0.95) && wrong === 0 && examples[0] <= examples[1] * 0.02;
  if (!passes) process.exitCode = 1;
}
await browser.close();
