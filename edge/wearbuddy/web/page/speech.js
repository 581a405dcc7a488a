// Answers aloud, sentence by sentence. Only voices that run on this machine are used: others send the text away.

import { $, on, toast } from "./dom.js";

let [turn, unsaid] = [0, ""];
const localVoice = () => window.speechSynthesis?.getVoices().find((voice) => voice.localService && voice.lang.startsWith("en"));

// Cuts off what is being said. Returns a function that speaks pieces of text, until the next call.
export function takeTheFloor() {
  window.speechSynthesis?.cancel();
  const mine = ++turn;
  unsaid = "";
  return (piece) => {
    if (mine !== turn || !$("#aloud").checked || !/[.!?]\W*$/.test((unsaid += piece))) return;
    sayNext(unsaid.trim());
    unsaid = "";
  };
}

// Speaks once what is being said has ended.
export function sayNext(text) {
  if (!$("#aloud").checked) return;
  const voice = localVoice();
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
  else toast("This browser has no English voice that works offline.");
}

localVoice(); // browsers load their voices on first being asked
on($("#aloud"), "change", takeTheFloor);
