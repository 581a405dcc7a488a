// Alerts, which are shown and spoken whichever section is open.

import { get } from "./api.js";
import { el, hint, part, toast } from "./dom.js";
import { showEvidence } from "./evidence.js";
import { drawRows } from "./rows.js";
import { keptFresh } from "./service.js";
import { sayNext } from "./speech.js";
import { dated, now } from "./time.js";

const STILL_NEWS_SECONDS = 600;

/** The alerts that this page knows of, once it has loaded any. @type {Set<string> | null} */
let known = null;

/** @param {Alert} alert */
const idOf = ({ id }) => `alert-${id}`;

/** @param {Alert} alert */
function isNews(alert) {
  // A reminder that fell due during a stop is raised before any page is open.
  const isUntold = known ? !known.has(idOf(alert)) : alert.late;
  return isUntold && now() - alert.wall < STILL_NEWS_SECONDS;
}

/** @param {Alert[]} alerts */
function draw(alerts) {
  const news = alerts.filter(isNews);
  known = new Set(alerts.map(idOf));
  if (news.length) toast(news.map(({ text }) => text).join(" "));
  for (const { id, text } of news) sayNext(text, { route: "/alerts", id });
  drawRows(part("alert-list"), alerts.reverse(), idOf, render);
}

/** @param {Alert} alert */
const render = ({ wall, text, evidence }) =>
  el("li", { class: "card" }, el("p", {}, text), hint(dated(wall)), showEvidence(evidence));

keptFresh(["alert"], () => get("/alerts"), draw);
