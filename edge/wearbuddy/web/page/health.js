// How the service is doing.

import { $, el } from "./dom.js";

export function showHealth(status) {
  const figures = {
    "Frames a second": status.fps.toFixed(2),
    Dropped: `${status.dropped} of ${status.frames + status.dropped}`,
    Memory: `${Math.round(status.memory_mb)} MB`,
    Disk: `${(status.stored_mb / 1000).toFixed(2)} of ${status.quota_mb / 1000} GB`,
    Days: `${status.days_held} held` + (status.days_that_fit === null ? "" : `, room for ${status.days_that_fit} of 8 hours`),
    Host: status.host || "None",
  };
  const card = ([name, value]) => el("div", { class: "card" }, el("dt", {}, name), el("dd", {}, value));
  $("#figures").replaceChildren(...Object.entries(figures).map(card));
  fill($("#modules"), ["Module", "p50 ms", "p95 ms", "Calls", "Back end"], status.modules, (each) => [each.p50_ms.toFixed(1), each.p95_ms.toFixed(1), each.count, each.backend]);
  fill($("#processes"), ["Process", "State", "Memory MB", "Restarts"], status.processes, (each) => [each.ready ? "running" : "starting", Math.round(each.pss_mb), each.restarts]);
}

function fill(table, headings, items, cells) {
  const row = ([name, item]) => el("tr", {}, el("th", { scope: "row" }, name), cells(item).map((cell) => el("td", {}, String(cell))));
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  table.replaceChildren(table.caption, el("thead", {}, head), el("tbody", {}, Object.entries(items).map(row)));
}
