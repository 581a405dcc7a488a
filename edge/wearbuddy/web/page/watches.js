// Watches, and their alerts, which are shown and spoken whichever section is open.

import { call, get, post } from "./api.js";
import { $, clock, el, on, smallButton, toast } from "./dom.js";
import { thumbnail } from "./pictures.js";
import { sayNext } from "./speech.js";

const STILL_NEWS_SECONDS = 600;
const VERBS = { seen: "See", read: "Read", heard: "Hear" };
const dated = (wall) => `${new Date(1000 * wall).toLocaleDateString()} ${clock(wall)}`;
let drawnWatches = "";
let drawnAlerts = "";
let newestAlert = null;

export async function loadWatches() {
  const watches = await get("/watches");
  const drawn = JSON.stringify(watches);
  if (drawn === drawnWatches) return;
  drawnWatches = drawn;
  $("#watch-list").replaceChildren(...watches.map(renderWatch));
}

export async function loadAlerts() {
  const alerts = await get("/alerts");
  const drawn = JSON.stringify(alerts);
  if (drawn === drawnAlerts) return;
  drawnAlerts = drawn;
  $("#alert-list").replaceChildren(...alerts.map(renderAlert).reverse());
  // A reminder that fell due during a stop is raised before any page is open.
  const wasMissed = ({ late, wall }) => late && Date.now() / 1000 - wall < STILL_NEWS_SECONDS;
  const news = alerts.filter(newestAlert === null ? wasMissed : ({ id }) => id > newestAlert);
  newestAlert = Math.max(newestAlert ?? 0, ...alerts.map(({ id }) => id));
  if (news.length) toast(news.map(({ text }) => text).join(" "));
  for (const { text } of news) sayNext(text);
}

function renderWatch({ id, kind, target, say, due, standing, expires }) {
  const what = kind === "time" ? `At ${dated(due)}` : `${VERBS[kind]} “${target}”`;
  const facts = [say && `Say “${say}”`, standing ? "every time" : "once", expires && `until ${dated(expires)}`];
  const remove = async () => {
    await call("DELETE", `/watches/${id}`);
    await loadWatches();
  };
  return el(
    "li",
    { class: "card row" },
    el("div", { class: "grow" }, el("p", {}, what), el("p", { class: "hint" }, facts.filter(Boolean).join(", "))),
    smallButton("Remove", remove, { "aria-label": `Remove: ${what}` }),
  );
}

function renderAlert({ wall, text, evidence }) {
  const pictures = evidence.filter(({ frame }) => frame).map(({ frame, box }) => thumbnail(frame, clock(wall), [{ box }]));
  return el("li", { class: "card row" }, el("div", { class: "grow" }, el("p", {}, text), el("p", { class: "hint" }, dated(wall))), pictures);
}

const form = $("#watching");
on(form.elements.kind, "change", ({ target }) => {
  const isTimed = target.value === "time";
  for (const [name, isWanted] of [["target", !isTimed], ["due", isTimed]]) {
    form.elements[name].disabled = !isWanted;
    form.elements[name].closest("label").hidden = !isWanted;
  }
});
on(form, "submit", async () => {
  const { kind, target, due, say, standing } = form.elements;
  const aDay = 86400;
  const what = kind.value === "time" ? { due: new Date(due.value) / 1000, cooldown_seconds: aDay } : { target: target.value };
  await post("/watches", { kind: kind.value, say: say.value.trim() || null, standing: standing.checked, ...what });
  target.value = say.value = "";
  await loadWatches();
});
