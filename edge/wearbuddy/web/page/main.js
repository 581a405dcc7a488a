// The sections, the sign of recording, pause and forget.

import { get, post } from "./api.js";
import { loadBank } from "./bank.js";
import { loadHistory } from "./conversation.js";
import { $, confirmErasing, on, toast } from "./dom.js";
import { showHealth } from "./health.js";
import { showListening } from "./listening.js";
import { showView } from "./live.js";
import "./microphone.js";
import { clearSearch, loadTimeline } from "./timeline.js";
import { loadAlerts, loadWatches } from "./watches.js";

const SECTIONS = { ask: loadHistory, timeline: loadTimeline, watches: loadWatches, bank: loadBank, health: () => showHealth(status) };
const section = () => (Object.hasOwn(SECTIONS, location.hash.slice(1)) ? location.hash.slice(1) : "ask");
let status;

// A screen reader would repeat text that is set again.
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

async function refresh() {
  try {
    status = await get("/status");
    say($("#state"), status.recording ? "Recording" : status.paused ? "Paused" : "Not recording");
    $("#state").className = status.recording ? "recording" : "";
    say($("#pause"), status.paused ? "Resume" : "Pause");
    say($("#problem"), status.problem);
    $("#person").disabled = !status.offers.people;
    say($("#person"), status.offers.people ? "A person" : "A person (switched off)");
    showView(status);
    showListening(status);
    await loadAlerts();
    await SECTIONS[section()]();
  } catch (error) {
    say($("#state"), "Unknown");
    say($("#problem"), error.message);
  }
}

function showSection() {
  for (const name of Object.keys(SECTIONS)) {
    $(`#${name}-view`).hidden = name !== section();
    $(`nav a[href="#${name}"]`).ariaCurrent = name === section() ? "page" : null;
  }
  return refresh();
}

on(window, "hashchange", showSection);
on($("#pause"), "click", async () => {
  await post(status.paused ? "/resume" : "/pause");
  await refresh();
});
on($("#forget"), "click", async () => {
  if (!(await confirmErasing("Forget", { chooseSpan: true }))) return;
  const from = $("#span").value;
  const gone = await post("/forget", from ? { from, to: "now" } : { all: true });
  const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  toast(`Forgot ${counted(gone.frames, "frame")} and ${counted(gone.answers, "answer")}.`);
  $("#viewer img").removeAttribute("src");
  $("#announcer").textContent = "";
  clearSearch();
  await Promise.all([refresh(), loadHistory(), loadTimeline(), loadBank(), loadWatches()]);
});

await showSection();
while (true) {
  await new Promise((done) => setTimeout(done, 1000));
  await (document.hidden ? loadAlerts().catch(() => {}) : refresh());
}
