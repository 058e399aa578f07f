import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["e2e/interop/.tools/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["transport/console/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Text stays text: use dom.js." }))],
    },
  },
  {
    files: ["transport/console/assets/voice/**"],
    rules: { "no-restricted-imports": ["error", { patterns: [{ group: ["../*"], message: "This folder is meant to be copied by itself." }] }] },
  },
  { files: ["transport/console/assets/voice/capture.js"], languageOptions: { globals: globals.audioWorklet } },
  { files: ["e2e/**"], languageOptions: { globals: globals.node } },
];
