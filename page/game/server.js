// Talks to the server, which holds the game.

/** What a request fails with if nobody answers it. */
export class Unreachable extends Error {}

/** @param {import("./view.js").Action} action */
export async function send(action) {
  let response;
  let text;
  try {
    response = await fetch("game", { method: "POST", body: JSON.stringify(action) });
    text = await response.text();
  } catch {
    throw new Unreachable();
  }
  if (!response.ok) throw new Error(text.trim());
  return JSON.parse(text);
}
