// Which sheet is in the editor, and the ways to another: the list, files and links.

import type { Checker } from "./checker/client";
import { attempting, byId, download, element, notify, onClick } from "./dom";
import { fromFragment, isLink, MOST_BYTES, readSheet, toFragment, type Sheet } from "./sheet";
import { recall, remember, Shelf } from "./shelf";

export interface Desk {
  /** The text in the editor, and the settings in the fields. */
  read(): Omit<Sheet, "name">;
  /** An example that can be checked is checked at once. Anything else may be long work, and waits to be asked. */
  show(sheet: Sheet, checksAtOnce: boolean): void;
}

const UNSTORED = "This browser does not keep your text, as its storage is full or switched off. Save it as a file.";

export class Documents {
  private readonly shelf = new Shelf();
  private readonly list = byId("sheets", HTMLSelectElement);
  private readonly nameField = byId("name", HTMLInputElement);
  private readonly picker = byId("file", HTMLInputElement);
  private origin: "example" | "link" | "own" = "example";
  /** There are edits that the browser has refused to store. */
  private isAtRisk = false;

  constructor(
    private readonly desk: Desk,
    private readonly decoder: Checker,
  ) {
    const listeners: [EventTarget, string, () => unknown][] = [
      [this.list, "change", this.choose.bind(this)],
      [this.nameField, "input", this.keep.bind(this)],
      [this.picker, "change", this.openFile.bind(this)],
      [window, "hashchange", this.openLink.bind(this)],
      [window, "storage", this.showList.bind(this)],
    ];
    for (const [target, event, action] of listeners) target.addEventListener(event, attempting(action));
    onClick("new", () => this.mayLeave() && this.open(readSheet({ text: "" }), "own"));
    onClick("open", this.pickFile.bind(this));
    onClick("save", this.save.bind(this));
    onClick("link", this.share.bind(this));
    onClick("delete", this.remove.bind(this));
    addEventListener("beforeunload", (event) => {
      if (this.isAtRisk) event.preventDefault();
    });
  }

  get sheet(): Sheet {
    return readSheet({ name: this.nameField.value, ...this.desk.read() });
  }

  async start() {
    try {
      if (await this.openLink()) return;
    } catch (error) {
      this.resume();
      throw error;
    }
    this.resume();
  }

  /** The text has been edited, which makes it the reader's own. */
  keep() {
    this.origin = "own";
    const before = this.shelf.openKey;
    this.isAtRisk = !this.shelf.store(this.sheet);
    notify(this.isAtRisk ? UNSTORED : "");
    if (this.isAtRisk) return;
    this.settle();
    if (this.shelf.openKey !== before || document.activeElement === this.nameField) this.showList();
  }

  keepSettings() {
    if (this.origin === "own") this.keep();
    else if (this.origin === "example") this.settle();
  }

  pickFile() {
    this.picker.click();
  }

  save() {
    const { name, text } = this.sheet;
    download(name, text, "text/plain;charset=utf-8");
  }

  private resume() {
    const place = recall();
    const stored = typeof place === "string" && this.shelf.take(place);
    if (stored) return this.open(stored, "own", true);
    const example = typeof place === "object" && EXAMPLES.find(({ name }) => name === place.name);
    return this.open(example ? { ...example, settings: place.settings } : readSheet(EXAMPLES[0]), "example");
  }

  private open(sheet: Sheet, origin: typeof this.origin, isStored = false) {
    if (!isStored) this.shelf.release();
    [this.origin, this.isAtRisk, this.nameField.value] = [origin, false, sheet.name];
    notify();
    const checksAtOnce = origin === "example" && EXAMPLES.some((it) => it.name === sheet.name && it.isChecked);
    this.desk.show(sheet, checksAtOnce);
    if (origin !== "link") this.settle();
    this.showList();
    return true;
  }

  /** From now on a reload comes back here, and not to a link in the address. */
  private settle() {
    if (isLink(location.hash)) history.replaceState(null, "", location.href.split("#")[0]);
    const place = this.origin === "example" ? { ...this.sheet, text: "" } : this.shelf.openKey;
    if (place) remember(place);
  }

  private mayLeave() {
    return !this.isAtRisk || confirm("This text is not stored. Leave it all the same?");
  }

  private choose() {
    const { value } = this.list;
    if (!this.mayLeave()) return this.showList();
    const example = EXAMPLES.find(({ name }) => name === value);
    const sheet = example ?? this.shelf.take(value);
    return sheet ? this.open(sheet, example ? "example" : "own", !example) : this.showList();
  }

  private showList() {
    const group = (label: string, options: HTMLOptionElement[]) =>
      options.length > 0 ? [element("optgroup", { label }, ...options)] : [];
    const seen = new Map<string, number>();
    const own = this.shelf.list().map(([key, { name }]) => {
      const number = (seen.get(name) ?? 0) + 1;
      seen.set(name, number);
      return new Option(number > 1 ? `${name} (${String(number)})` : name, key);
    });
    const value = this.origin === "example" ? this.nameField.value : this.shelf.openKey;
    const loose = value ? [] : [new Option(this.nameField.value, "")];
    const examples = EXAMPLES.map(({ name }) => new Option(name, name));
    this.list.replaceChildren(
      ...group(this.origin === "link" ? "From a link" : "New", loose),
      ...group("Your texts", own),
      ...group("Examples", examples),
    );
    this.list.value = value ?? "";
    byId("delete", HTMLButtonElement).disabled = !this.shelf.openKey;
    return false;
  }

  private async openFile() {
    const file = this.picker.files?.[0];
    this.picker.value = "";
    if (!file) return;
    if (file.size > MOST_BYTES) throw new RangeError("This file has more than 2 MiB, the most that is opened here.");
    const bytes = Array.from(new Uint8Array(await file.arrayBuffer()));
    const text = await this.decoder.ask("decode", { name: file.name, bytes });
    if (this.mayLeave() && this.open(readSheet({ name: file.name, text }), "own")) this.keep();
  }

  private async openLink() {
    if (!isLink(location.hash)) return false;
    const sheet = await fromFragment(location.hash).catch(() => {
      throw new Error("The text in this link cannot be read. Has the link been cut short?");
    });
    if (!this.mayLeave()) return false;
    this.open(sheet, "link");
    notify("This text comes from a link. Your own texts are in the list, as you left them.");
    return true;
  }

  private async share() {
    const value = `${location.href.split("#")[0] ?? ""}${await toFragment(this.sheet)}`;
    const field = element("input", { value, readOnly: true, ariaLabel: "The link" });
    // A page without HTTPS has no clipboard.
    const copy = async () => navigator.clipboard.writeText(value);
    const words = await copy().then(
      () => "The link is copied. It holds the whole text:",
      () => "Copy this link. It holds the whole text:",
    );
    notify(words, field);
    field.select();
  }

  private remove() {
    if (!confirm(`Delete “${this.nameField.value}” from this browser?`)) return;
    this.shelf.remove();
    this.resume();
    this.list.focus();
  }
}
