// A text with its settings: what is stored, and what a link carries.

import { pack, unpack } from "./packing";

export const SWITCHES = ["nondet", "deadlock", "all", "symbolic", "table"] as const;

export interface Settings {
  /** What was typed into the field of each constant. */
  constants: [name: string, values: string][];
  names: string;
  find: string;
  switches: (typeof SWITCHES)[number][];
}

export interface Sheet {
  name: string;
  text: string;
  settings: Settings;
}

/** Of a file that is opened, and of what a link unpacks to. */
export const MOST_BYTES = 2 << 20;

const LINK = "#sheet=";

/** A sheet from data that anyone may have written. What is not of the right kind is left out. */
export function readSheet(data: unknown): Sheet {
  const field = (from: unknown, key: string): unknown => (Object(from) as Record<string, unknown>)[key];
  const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  const line = (value: unknown) => (typeof value === "string" ? value.replace(/\p{Cc}/gu, " ") : "");
  const [text, settings] = [field(data, "text"), field(data, "settings")];
  if (typeof text !== "string") throw new TypeError("it holds no text");
  return {
    name: line(field(data, "name")).slice(0, 100) || "untitled.txt",
    text,
    settings: {
      constants: list(field(settings, "constants")).map((pair) => [line(list(pair)[0]), line(list(pair)[1])]),
      names: line(field(settings, "names")),
      find: line(field(settings, "find")),
      switches: SWITCHES.filter((name) => list(field(settings, "switches")).includes(name)),
    },
  };
}

export async function toFragment(sheet: Sheet) {
  const json = new TextEncoder().encode(JSON.stringify(sheet));
  if (json.length > MOST_BYTES) throw new RangeError("This text is too long for a link. Save it as a file.");
  return LINK + (await pack(json));
}

export const isLink = (fragment: string) => fragment.startsWith(LINK);

export async function fromFragment(fragment: string) {
  return readSheet(JSON.parse(new TextDecoder().decode(await unpack(fragment.slice(LINK.length), MOST_BYTES))));
}
