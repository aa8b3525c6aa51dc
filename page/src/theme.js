// Light or dark: the system's choice, unless the reader has made another.
//
// The storage throws in a sandboxed frame, or where the browser is told to keep nothing. The choice then lasts as long
// as the page.

import { html } from "./dom.js";

const THEME_KEY = "riscal-rs-report-theme";

export function themeButton() {
  return html("button", { type: "button", id: "theme", click: switchTheme }, "◐ Theme");
}

export function restoreTheme() {
  try {
    const theme = localStorage.getItem(THEME_KEY);
    if (theme) document.documentElement.style.colorScheme = theme;
  } catch {}
}

function switchTheme() {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  style.colorScheme = theme === system ? "" : theme;
  try {
    if (theme === system) localStorage.removeItem(THEME_KEY);
    else localStorage.setItem(THEME_KEY, theme);
  } catch {}
}
