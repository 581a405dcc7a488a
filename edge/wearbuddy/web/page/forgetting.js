// Forgetting, and saying what went. Every page, this one too, drops its copies when the service tells of it.

import { post, Refusal, SLOW_SECONDS } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, counted, inWords, on, part, toast } from "./dom.js";
import { onForgetting } from "./service.js";
import { midnight, now } from "./time.js";

const span = byId("span", HTMLSelectElement);
let report = "";

/** @param {string} path @param {object} [what] */
export async function forget(path, what) {
  try {
    report = reportOf(await post(path, what, SLOW_SECONDS));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Error(`${inWords(error)} It may not have forgotten. Check once it is back.`);
  }
  toast(report);
}

/** @param {Forgotten} gone */
function reportOf(gone) {
  const counts = {
    picture: gone.frames,
    answer: gone.answers,
    "remembered text": gone.notes - gone.summaries, // told, read or heard
    "taught view": gone.bank_clips,
    watch: gone.watches,
    alert: gone.alerts,
  };
  const parts = Object.entries(counts).filter(([, number]) => number > 0);
  const listed = new Intl.ListFormat("en-GB").format(parts.map(([noun, number]) => counted(number, noun)));
  return listed ? `Forgot ${listed}.` : "There was nothing to forget.";
}

/** Today is this browser's, which need not be the service's. @param {string} choice */
function spanOf(choice) {
  if (choice === "all") return { all: true };
  return { from: choice === "today" ? midnight(now()) : choice, to: "now" };
}

on(part("forget"), "click", async () => {
  span.selectedIndex = 0;
  if ((await showDialog(byId("forgetting", HTMLDialogElement))) === "yes") await forget("/forget", spanOf(span.value));
});
// Any other message may quote what was erased.
onForgetting(() => {
  if (part("toast").textContent !== report) part("toast").replaceChildren();
  part("announcer").replaceChildren();
});
