// Invariant: no text of a reader's or of a link's is ever parsed as HTML in this page. It is set as text.

export function byId<T extends HTMLElement>(id: string, kind: new () => T) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`the page has no #${id}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Our messages put code between backquotes. */
export function prose(text: string) {
  return text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

export function messageOf(error: unknown) {
  return error instanceof Error ? error.message : String(error);
}

/** Says something about the text or the files, until the next edit. */
export function notify(...message: (Node | string)[]) {
  byId("notice", HTMLElement).replaceChildren(...message);
}

/** A failure of `action` becomes a notice. */
export function attempting(action: () => unknown) {
  return () => {
    const run = async () => await action();
    run().catch((error: unknown) => {
      notify(...prose(messageOf(error)));
    });
    // To an editor's key binding, this means that the key is dealt with.
    return true;
  };
}

export function onClick(id: string, action: () => unknown) {
  byId(id, HTMLButtonElement).addEventListener("click", attempting(action));
}

export function download(name: string, contents: string, type: string) {
  const href = URL.createObjectURL(new Blob([contents], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
