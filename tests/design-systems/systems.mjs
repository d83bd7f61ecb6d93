// What each package holds, as its own documentation or layout says, and not as Guichet finds it.
//
// sheets:      the style sheets that a user loads.
// themes:      by Guichet's name, the attributes that choose it. The first is the default.
// components:  the names that must be found.
// examples:    the pages whose code blocks must be valid.
import { readFileSync, readdirSync } from "node:fs";

const json = (path) => JSON.parse(readFileSync(path, "utf8"));
const folders = (path) =>
  readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("_"))
    .map((entry) => entry.name);
const each = (names, attributes) => Object.fromEntries(names.map((name) => [name, attributes(name)]));
const byAttribute = (attribute) => each(["light", "dark"], (name) => ({ [attribute]: name }));
const withAttribute = { light: { "data-theme": "light" }, dark: { "data-theme": "dark", prefers: "dark" } };

const ACCENTS = `amber blue bronze brown crimson cyan gold grass green indigo iris jade lime mint orange
  pink plum purple red ruby sky teal tomato violet yellow gray`.split(/\s+/);
const radix = (scheme, accent, more) => ({
  class: `radix-themes ${scheme}`,
  "data-accent-color": accent,
  "data-radius": "medium",
  "data-scaling": "100%",
  "data-panel-background": "solid",
  ...more,
});

const patternflyThemes = {};
for (const scheme of ["light", "dark"]) {
  for (const brand of [[], ["felt"]]) {
    for (const contrast of [[], ["high-contrast"], ["glass"]]) {
      const names = [scheme, ...brand, ...contrast];
      patternflyThemes[names.join(",")] = { class: names.map((name) => `pf-v6-theme-${name}`).join(" ") };
    }
  }
}

export default [
  {
    spec: "@carbon/styles@1.121.0",
    sheets: ["css/styles.css"],
    themes: each(["white", "g10", "g90", "g100"], (name) => ({ class: `cds--${name}` })),
    components: () => ["cds--btn", "cds--accordion", "cds--modal", "cds--tag", "cds--tile", "cds--data-table"],
  },
  {
    spec: "@carbon/web-components@2.69.0",
    components: (root) => json(`${root}/custom-elements.json`).tags.map((tag) => tag.name),
    examples: /^README\.md$/,
  },
  {
    spec: "@radix-ui/themes@3.3.0",
    sheets: ["styles.css"],
    themes: {
      ...each(ACCENTS, (accent) => radix("light", accent)),
      ...each(ACCENTS.map((accent) => `dark,${accent}`), (name) => radix("dark", name.slice(5))),
      "dark,gray,slate,110,full": radix("dark", "gray", {
        "data-gray-color": "slate",
        "data-scaling": "110%",
        "data-radius": "full",
      }),
    },
    components: (root) =>
      [...readFileSync(`${root}/src/components/index.tsx`, "utf8").matchAll(/export (?:\{\s*|\* as )([A-Z]\w+)/g)].map(
        (match) => match[1],
      ),
  },
  { spec: "@picocss/pico@2.1.1", sheets: ["css/pico.css"], themes: byAttribute("data-theme"), examples: /^README\.md$/ },
  {
    spec: "@gouvfr/dsfr@1.15.4",
    sheets: ["dist/dsfr.css"],
    themes: byAttribute("data-fr-theme"),
    components: (root) => folders(`${root}/src/dsfr/component`),
    examples: /^src\/dsfr\/component\/.*\.md$/,
  },
  {
    spec: "@patternfly/patternfly@6.7.0",
    sheets: ["patternfly.css"],
    themes: patternflyThemes,
    components: (root) => folders(`${root}/docs/components`),
    examples: /^docs\/components\/.*\.md$/,
  },
  {
    spec: "bootstrap@5.3.9",
    sheets: ["dist/css/bootstrap.css"],
    themes: byAttribute("data-bs-theme"),
    components: () =>
      `accordion alert badge breadcrumb btn btn-group card carousel btn-close collapse dropdown list-group modal
      navbar nav offcanvas pagination placeholder popover progress spinner-border toast tooltip`.split(/\s+/),
  },
  {
    spec: "style-dictionary@4.4.0",
    folder: "examples/advanced/multi-brand-multi-platform",
    themes: each([1, 2, 3].flatMap((n) => ["web", "ios", "android"].map((it) => `brand-${n},${it}`)), () => ({})),
    tokenFiles: /^tokens\/.*\.json$/,
  },
  { spec: "tailwindcss@4.3.5", sheets: ["index.css"], themes: { default: {} } },
  {
    spec: "@radix-ui/colors@3.0.0",
    sheets: (root) => readdirSync(root).filter((name) => name.endsWith(".css")).sort((a, b) => a.includes("dark") - b.includes("dark")),
    themes: each(["light", "dark"], (name) => ({ class: name })),
  },
  {
    spec: "@shopify/polaris-tokens@9.4.2",
    sheets: ["dist/css/styles.css"],
    themes: each(["light", "light-mobile", "light-high-contrast-experimental", "dark-experimental"], (name) => ({
      class: `p-theme-${name}`,
    })),
  },
  { spec: "open-props@1.7.23", sheets: ["open-props.min.css"], themes: withAttribute },
  {
    spec: "bulma@1.0.4",
    sheets: ["css/bulma.css"],
    themes: byAttribute("data-theme"),
    components: () => "breadcrumb card dropdown menu message modal navbar pagination panel tabs button tag".split(" "),
  },
  {
    spec: "@mantine/core@8.3.0",
    sheets: ["styles.css"],
    themes: byAttribute("data-mantine-color-scheme"),
    components: (root) => folders(`${root}/lib/components`),
  },
  {
    spec: "@primer/primitives@11.0.0",
    sheets: ["light", "dark", "dark-dimmed"].map((name) => `dist/css/functional/themes/${name}.css`),
    themes: {
      light: { "data-color-mode": "light", "data-light-theme": "light" },
      dark: { "data-color-mode": "dark", "data-dark-theme": "dark" },
      "dark-dimmed": { "data-color-mode": "dark", "data-dark-theme": "dark_dimmed" },
    },
  },
];
