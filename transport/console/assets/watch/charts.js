// Load and latency over the last few minutes: a figure, and a bar for each interval.

import { h, svg } from "../dom.js";
import { duration } from "../format.js";

/** @typedef {import("./operator.js").Point} Point */

/** @param {import("./operator.js").Summary} summary */
export function charts({ points, interval_s }) {
  const period = `${Math.round((points.length * interval_s) / 60)} min`;
  /** @param {"turns" | "failed" | "interrupted" | "tool_calls"} name */
  const total = (name) => points.reduce((sum, point) => sum + point[name], 0).toLocaleString("en");
  const spoken = points.some((point) => point.first_audio_ms);
  return [
    chart("Turns", total("turns"), `${total("failed")} failed · ${total("interrupted")} interrupted`, period,
      { main: points.map((point) => point.turns), failed: points.map((point) => point.failed) }),
    chart("Tool calls", total("tool_calls"), `in the last ${period}`, period, { main: points.map((point) => point.tool_calls) }),
    latencyChart("Turn time", period, points.map((point) => point.turn_ms)),
    latencyChart("First token", period, points.map((point) => point.first_token_ms)),
    ...(spoken ? [latencyChart("First audio", period, points.map((point) => point.first_audio_ms))] : []),
  ];
}

/**
 * @param {string} title
 * @param {string} period
 * @param {import("./operator.js").Latency[]} samples
 */
function latencyChart(title, period, samples) {
  const latest = samples.findLast(Boolean);
  const tail = samples.map((sample) => sample?.p95 ?? 0);
  const caption = latest ? `latest p50 · peak p95 ${duration(Math.max(...tail))}` : "no samples yet";
  return chart(title, latest ? duration(latest.p50) : "–", caption, period, { tail, main: samples.map((sample) => sample?.p50 ?? 0) });
}

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} caption
 * @param {string} period
 * @param {Record<string, number[]>} series by CSS class, back to front, on one scale
 */
function chart(title, figure, caption, period, series) {
  const top = Math.max(...Object.values(series).flat());
  const bars = Object.entries(series).map(([name, values]) =>
    svg("path", { class: name, d: values.map((value, i) => (value > 0 ? `M${i} 100v-${Math.max(4, (100 * value) / top)}h.75V100z` : "")).join("") }));
  return h("figure", { class: "card chart", "aria-label": title },
    h("figcaption", {}, h("span", {}, title), h("strong", {}, figure), h("span", { class: "hint" }, caption)),
    svg("svg", { viewBox: `0 0 ${series.main.length} 100`, preserveAspectRatio: "none", "aria-hidden": true }, ...bars),
    h("div", { class: "axis", "aria-hidden": true }, h("span", {}, `${period} ago`), h("span", {}, "now")));
}
