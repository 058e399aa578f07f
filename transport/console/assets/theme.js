// The page follows the system's light or dark, unless the reader has switched it.

import { byId } from "./dom.js";

export function startTheme() {
  const root = document.documentElement.style;
  root.colorScheme = localStorage.getItem("theme") ?? "";
  byId("theme").onclick = () => {
    const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    root.colorScheme = root.colorScheme === opposite ? "" : opposite;
    localStorage.setItem("theme", root.colorScheme);
  };
}
