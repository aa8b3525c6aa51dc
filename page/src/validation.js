// The questions about a contract with their answers, and the results that it admits.

import { card, html, prose } from "./dom.js";

/**
 * @param {string} subject
 * @param {Contract} contract
 */
export function contractCards(subject, { answers, table }) {
  const rows = answers.map(({ question, reply, status, evidence }) =>
    html(
      "tr",
      {},
      html("td", {}, question),
      html("td", {}, html("strong", { class: status }, reply)),
      html("td", { class: "findings" }, evidence),
    ),
  );
  return [
    answers.length > 0 && card(`Contract of ${subject}`, html("table", { class: "conditions" }, rows)),
    table && admittedResultsCard(subject, table),
  ];
}

/**
 * @param {string} subject
 * @param {ResultTable} table
 */
function admittedResultsCard(subject, { parameters, rows, notes }) {
  const names = [...parameters, "admitted results"].map((name) => html("th", { scope: "col" }, name));
  const body = rows.map((row) => {
    const cells = row.map((cell) => html("td", {}, html("code", {}, cell)));
    return html("tr", {}, cells);
  });
  return card(
    `Results of ${subject}`,
    html("div", { class: "wide" }, html("table", { class: "admitted" }, html("tr", {}, names), body)),
    notes.map((note) => html("p", { class: "faint" }, prose(note))),
  );
}
