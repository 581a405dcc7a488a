// Answers aloud, sentence by sentence. Only voices that run on this machine are used: others send the text away.

import { byId, on, toast } from "./dom.js";

const SENTENCE_END = /[.!?]\W*$/;
const aloud = byId("aloud", HTMLInputElement);
let turn = 0;

const localVoice = () =>
  window.speechSynthesis?.getVoices().find((voice) => voice.localService && voice.lang.startsWith("en"));

/** A spoken question is answered aloud. */
export function speakAnswers() {
  aloud.checked = true;
}

/** Cuts off what is being said. Returns a function that speaks pieces of text, until the next call. */
export function takeTheFloor() {
  window.speechSynthesis?.cancel();
  turn += 1;
  const mine = turn;
  let unsaid = "";
  return (/** @type {string} */ piece) => {
    unsaid += piece;
    if (mine !== turn || !SENTENCE_END.test(unsaid)) return;
    sayNext(unsaid.trim());
    unsaid = "";
  };
}

/** Speaks once what is being said has ended. @param {string} text */
export function sayNext(text) {
  if (!aloud.checked) return;
  const voice = localVoice();
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
  else toast("This browser has no English voice that works offline.");
}

localVoice(); // browsers load their voices on first being asked
on(aloud, "change", takeTheFloor);
