// Gamemaster's tabs talk through localStorage: a sender writes under the receiver's name.

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} line */
const note = (line) => field("log").append(`${line.slice(0, 200)}\n`);

/** @param {string} message */
async function relay(message) {
  note(`manager: ${message}`);
  const response = await fetch(field("url").value, { method: "POST", body: message });
  const reply = await response.text();
  if (reply) note(`${response.ok ? "player" : "error"}: ${reply}`);
  if (reply && response.ok) localStorage.setItem("manager", reply);
}

// One message at a time, since each `play` builds on the one before.
let relayed = Promise.resolve();

addEventListener("storage", ({ key, newValue }) => {
  if (key !== field("name").value || !newValue) return;
  relayed = relayed.then(() => relay(newValue)).catch((error) => note(`error: ${error}`));
});
