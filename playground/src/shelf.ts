// The reader's own texts, kept in the browser.
//
// Invariant: a stored text changes only by an edit of that very text. An example, a link or a file becomes a text of its
// own, and so does one that another tab has changed in the meantime.

import { readSheet, type Sheet } from "./sheet";

const PREFIX = "riscal-rs/sheet/";
const LAST = "riscal-rs/last";

export class Shelf {
  /** The key of the sheet in the editor, if it is stored, and the text that this tab last saw there. */
  private open: { key: string; text: string } | undefined;

  get openKey() {
    return this.open?.key;
  }

  /** The oldest first. */
  list(): [key: string, sheet: Sheet][] {
    const keys = attempt(() => Object.keys(localStorage)) ?? [];
    return keys.sort().flatMap((key) => {
      const sheet = key.startsWith(PREFIX) ? read(key) : undefined;
      return sheet ? [[key, sheet]] : [];
    });
  }

  /** Gives a stored sheet, to which later edits go. */
  take(key: string) {
    const sheet = read(key);
    this.open = sheet && { key, text: sheet.text };
    return sheet;
  }

  /** The editor now has a sheet that is not stored. */
  release() {
    this.open = undefined;
  }

  /** False if the browser refuses, as when its storage is full or switched off. */
  store(sheet: Sheet) {
    const isOurs = this.open && read(this.open.key)?.text === this.open.text;
    const key = isOurs && this.open ? this.open.key : `${PREFIX}${String(Date.now())}-${String(Math.random())}`;
    try {
      localStorage.setItem(key, JSON.stringify(sheet));
    } catch {
      return false;
    }
    this.open = { key, text: sheet.text };
    return true;
  }

  remove() {
    if (this.open) localStorage.removeItem(this.open.key);
    this.release();
  }
}

/** What to open next time: the key of a stored sheet, or an example with the settings that the reader gave it. */
export type Place = string | Sheet;

/** A tab comes back to its own place, and a new tab to the latest of any. */
export function remember(place: Place) {
  attempt(() => {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(LAST, JSON.stringify(place));
  });
}

export function recall(): Place | undefined {
  return attempt(() => {
    const place: unknown = JSON.parse(sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST) ?? "");
    return typeof place === "string" ? place : readSheet(place);
  });
}

function read(key: string) {
  return attempt(() => readSheet(JSON.parse(localStorage.getItem(key) ?? "")));
}

/** Even to name the storage can throw. */
function attempt<T>(work: () => T) {
  try {
    return work();
  } catch {
    return undefined;
  }
}
