// Questions and their answers, each with why it was given.

import * as api from "./api.js";
import { $, askInline, clock, el, on, smallButton } from "./dom.js";
import { pushFrame, showCues } from "./live.js";
import { thumbnail } from "./pictures.js";
import { takeTheFloor } from "./speech.js";

const list = $("#conversation");
const shown = new Map();
let [preparing, asking] = [Promise.resolve(), 0];

// If it fails, the question meets the same trouble and reports it.
export function prepare() {
  preparing = pushFrame().then(() => api.post("/prepare")).catch(() => {});
}

export async function ask(question) {
  let speak = takeTheFloor();
  const text = el("p", { class: "answer" });
  const item = el("li", {}, el("p", { class: "question" }, question), text);
  list.append(item);
  scrollToEnd();
  asking += 1;
  try {
    await preparing;
    for await (const event of api.ask(question)) {
      if (event.detail) throw new Error(event.detail);
      if (event.answer) return finish(item, event.answer);
      if (event.restarted) [text.textContent, speak] = ["", takeTheFloor()];
      text.append(event.text ?? "");
      speak(event.text ?? "");
    }
    throw new Error("The service stopped before it had answered.");
  } catch (error) {
    text.classList.add("failed");
    text.textContent = $("#announcer").textContent = error.message;
  } finally {
    asking -= 1;
  }
}

// Questions also come by voice on the device, and from other pages.
export async function loadHistory() {
  const answers = await api.get("/history", { limit: 50 });
  const ids = answers.map((answer) => answer.id);
  if (asking || String(ids) === String([...shown.keys()].slice(-50))) return;
  shown.clear();
  list.replaceChildren(...answers.map(render));
  scrollToEnd();
}

function finish(item, answer) {
  item.replaceWith(render(answer));
  $("#announcer").textContent = answer.answer;
  showCues(answer.cues);
  scrollToEnd();
}

const scrollToEnd = () => list.scrollTo(0, list.scrollHeight);

function render(answer) {
  const base = shown.get(answer.base);
  const cues = answer.cues.filter((cue) => cue.source !== "assumed");
  const evidence = answer.evidence
    .filter(({ frame }) => frame) // a note may have been made with nothing in view
    .map(({ frame, wall, tier, box, source }) => thumbnail(frame, `${clock(wall)}\n${source === "seen" ? tier : source}`, [{ box }, ...cues]));
  const facts = [
    `By the ${answer.answered_by}, first word in ${(answer.first_token_ms / 1000).toFixed(1)} s`,
    answer.restarted && "restarted when the host was lost",
    answer.decisive.length && `from bank entries ${answer.decisive.join(", ")}`,
  ];
  const item = el(
    "li",
    { tabindex: -1, id: `answer-${answer.id}` },
    el("p", { class: "question" }, answer.question),
    base && el("p", { class: "hint" }, "Follows ", el("a", { href: "#ask", onclick: (event) => (event.preventDefault(), base.item.focus()) }, `“${base.question}”`)),
    answer.rephrased !== answer.question && el("p", { class: "hint" }, `Understood as “${answer.rephrased}”`),
    el("p", { class: "answer" }, answer.answer),
    el("div", { class: "thumbnails" }, evidence),
    answer.kind === "question" && feedbackRow(answer, facts.filter(Boolean).join(", ")),
  );
  shown.set(answer.id, { item, question: answer.question });
  return item;
}

function feedbackRow(answer, facts) {
  const note = el("p", { class: "hint" });
  const give = async (verdict) => show((await api.post("/feedback", { id: answer.id, ...verdict })).feedback);
  const [right, wrong] = [smallButton("Right", () => give({ right: true })), smallButton("Wrong", () => give({ right: false }))];
  const correct = smallButton("Correct it", () => askInline(row, "The correct answer", "", (text) => give({ answer: text })));
  const row = el("div", { class: "row" }, right, wrong, correct);
  function show(feedback) {
    right.setAttribute("aria-pressed", feedback?.right === true);
    wrong.setAttribute("aria-pressed", feedback?.right === false);
    note.textContent = feedback?.answer ? `${facts}. You corrected it: ${feedback.answer}` : facts;
  }
  show(answer.feedback);
  return [note, row];
}

const TYPING_PAUSE_MS = 300;
let [typed, typingPause] = [false, 0];

// The service starts on a question while it is typed: after each word, and at each pause.
function expect(words) {
  const send = () => preparing.then(() => api.post("/expect", { words })).catch(() => {});
  clearTimeout(typingPause);
  if (words.trim()) typingPause = setTimeout(send, words.endsWith(" ") ? 0 : TYPING_PAUSE_MS);
}

on($("#question"), "input", ({ target }) => {
  if (target.value && !typed) prepare();
  typed = Boolean(target.value);
  expect(target.value);
});
on($("#asking"), "submit", ({ target }) => {
  clearTimeout(typingPause);
  const question = $("#question").value;
  target.reset();
  typed = false;
  return ask(question);
});
