// The day by tier and cluster, and search.

import { get } from "./api.js";
import { $, clock, el, on } from "./dom.js";
import { thumbnail } from "./pictures.js";

const day = $("#day");
day.valueAsNumber = Date.now() - 60000 * new Date().getTimezoneOffset();
const PAGE = 500;
let wanted = PAGE;
let drawn = "";

export async function loadTimeline() {
  if (!day.value) return;
  const from = new Date(`${day.value}T00:00`) / 1000;
  const stretches = await get("/timeline", { from, to: from + 86400, limit: wanted });
  $("#earlier").hidden = stretches.length < wanted;
  const state = JSON.stringify(stretches);
  if (state === drawn || $("#stretches").contains(document.activeElement)) return;
  drawn = state;
  const [start, end] = [stretches[0]?.start, Math.max(...stretches.map((each) => each.end)) + 1];
  const share = (seconds) => `${(100 * seconds) / (end - start)}%`;
  $("#band").replaceChildren(
    ...stretches.map((each) => {
      const part = el("span", { class: each.tier ?? "" });
      Object.assign(part.style, { left: share(each.start - start), width: share(each.end + 1 - each.start) });
      return part;
    }),
  );
  $("#stretches").replaceChildren(...stretches.reverse().map(render));
}

export function clearSearch() {
  $("#found").replaceChildren();
}

function render({ kind, start, end, tier, cluster, frame, text }) {
  const grouping = tier === "semi-active" ? (cluster === null ? ", a glimpse" : `, cluster ${cluster + 1}`) : "";
  const words = el(
    "div",
    {},
    el("p", { class: "tier" }, kind === "gap" ? "not recorded" : tier + grouping),
    el("p", {}, text),
    el("p", { class: "hint" }, `${clock(start)} to ${clock(end)}`),
  );
  return el("li", { class: `card ${tier ?? ""}` }, frame && thumbnail(frame, clock(start)), words);
}

on(day, "change", () => {
  wanted = PAGE;
  return loadTimeline();
});
on($("#earlier"), "click", () => {
  wanted += PAGE;
  return loadTimeline();
});
on($("#searching"), "submit", async ({ target }) => {
  const found = await get("/search", { q: target.words.value, limit: 7 });
  const results = found.map(({ frame, wall, tier, box, text }) => thumbnail(frame, `${clock(wall)}\n${text || tier}`, [{ box }]));
  const verdict = found.some(({ matches }) => matches) ? [] : [el("p", { class: "hint" }, "Nothing matches. These come nearest.")];
  $("#found").replaceChildren(...(results.length ? [...verdict, ...results] : ["Nothing has been seen yet."]));
});
