// Writes the site into `dist/`, around the WebAssembly file that is its argument. `playground/build` runs it.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { zlibAsync } from "@gfx/zopfli";
import { buildSync, type BuildOptions } from "esbuild";

import { Instance } from "../src/checker/instance";
import { readSheet, SWITCHES } from "../src/sheet";
import { jobOf, runsOf, withoutRuns } from "./runs";

/** With this many moves the puzzle can just be solved, so there is a trace to step through. */
const OPENING = { name: "frogs.txt", run: ["check", "-D", "L=21"] };

const read = (path: string) => readFileSync(path, "utf8");

function script(entry: string, options: BuildOptions = {}) {
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, minify: true, ...options, write: false });
  return outputFiles.map((file) => file.text).join("");
}

/** Each has the settings of its first `run:`, if that is a check. One with no check at all is too large for one. */
function examples() {
  const others = readdirSync("../specs").filter((name) => /\.(txt|hrf|kif)$/.test(name) && name !== OPENING.name);
  return [OPENING.name, ...others.sort()].map((name) => {
    const text = read(`../specs/${name}`);
    const run = name === OPENING.name ? OPENING.run : runsOf(text)[0];
    const flags = run?.[0] === "check" ? jobOf(run).flags : {};
    const settings = {
      constants: flags.constants?.map((define) => define.split("=")),
      names: flags.names?.join(" "),
      find: flags.find,
      switches: SWITCHES.filter((name) => flags[name]),
    };
    const isChecked = runsOf(text).some(([command]) => command === "check");
    return { ...readSheet({ name, text: withoutRuns(text), settings }), isChecked };
  });
}

/** The first rule of the report's style, which the site and the game's page share. */
function colours() {
  const rule = /^:root \{[^}]*\}\n/m.exec(read("../page/style/base.css"))?.[0];
  if (!rule) throw new Error("page/style/base.css names no colours");
  return rule;
}

function gamePage() {
  const style = `<style>${colours()}${read("../page/game/play.css")}</style>`;
  const code = script("../page/game/play.js", { inject: ["src/frame-fetch.ts"] });
  return read("../page/game/play.html")
    .replace(/<link rel="stylesheet".*>/, () => style)
    .replace(/<script .*<\/script>/, () => `<script type="module">${code}</script>`);
}

/** Ours, and those of the packages that the site's script is made of. */
function licences() {
  const { packages } = JSON.parse(read("package-lock.json")) as { packages: Record<string, { dev?: boolean }> };
  const bundled = Object.keys(packages).filter((path) => path && !packages[path]?.dev);
  const theirs = bundled.map((path) => {
    const files = readdirSync(path).filter((file) => /^licen[cs]e/i.test(file));
    return [path.replace("node_modules/", ""), ...files.map((file) => read(`${path}/${file}`))].join("\n\n");
  });
  const ours = `riscal-rs, under either of these\n\n${read("../LICENSE-MIT")}\n${read("../LICENSE-APACHE")}`;
  return [ours, ...theirs].join(`\n${"-".repeat(80)}\n`);
}

/** As `pack` in src/packing.ts, but a twentieth smaller, which the limit on the site's size needs. */
async function packTightly(bytes: Uint8Array) {
  return Buffer.from(await zlibAsync(bytes, { numiterations: 1 })).toString("base64url");
}

const wasm = readFileSync(process.argv[2] ?? "");
const checker = await Instance.create(await WebAssembly.compile(wasm), () => undefined);
const vocabulary = await checker.ask({ kind: "vocabulary" });
if ("error" in vocabulary) throw new Error(vocabulary.error);

const constants = {
  WORKER_SCRIPT: script("src/checker/worker.ts"),
  GAME_PAGE: gamePage(),
  VOCABULARY: vocabulary.result,
  EXAMPLES: examples(),
};
const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
const site = {
  "index.html": read("index.html"),
  "style.css": colours() + read("style.css"),
  "playground.js": script("src/main.ts", { define }),
  "checker.js": `var PACKED_CHECKER = "${await packTightly(wasm)}";\n`,
  "LICENSES.txt": licences(),
};
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const [name, contents] of Object.entries(site)) writeFileSync(`dist/${name}`, contents);
