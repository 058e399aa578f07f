/**
 * Parses JSON, but leaves a number that JavaScript would alter as it was written,
 * for JSON.stringify to show. Nobody should approve a rounded id or amount.
 * @param {string} json
 */
export function parseExactly(json) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const exact = (_, value, context) =>
    (typeof value === "number" && rawJSON && context && context.source !== String(value) ? rawJSON(context.source) : value);
  return JSON.parse(json, exact);
}
