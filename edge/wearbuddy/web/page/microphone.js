// Push-to-talk: hold the button, or tap it to start and again to stop.

import { post, SLOW_SECONDS } from "./api.js";
import { ask, prepare } from "./asking.js";
import { Capture } from "./capture.js";
import { on, part, toast } from "./dom.js";
import { state } from "./service.js";
import { speakAnswers, takeTheFloor } from "./speech.js";

const HOLD_MS = 500;
const LONGEST_MS = 55000;
const button = part("talk");
let pressedAt = Number.POSITIVE_INFINITY;

export const microphone = new Capture(() => {
  button.ariaPressed = String(microphone.isOn);
});

async function takeQuestion() {
  if (!state) throw new Error("wearbuddy cannot be reached.");
  if (!state.offers.voice) throw new Error("Voice is not installed. On the device, run: make install EXTRAS=voice");
  takeTheFloor();
  prepare();
  const sound = await record();
  const { text } = sound.size ? await post("/transcribe", sound, SLOW_SECONDS) : { text: "" };
  if (!text) return toast("I heard nothing.");
  speakAnswers();
  await ask(text);
}

/** Until the microphone is stopped. */
async function record() {
  let sound = new Blob();
  await microphone.run({ audio: true }, async (stream) => {
    const recorder = new MediaRecorder(stream);
    const limit = setTimeout(() => microphone.stop(), LONGEST_MS);
    recorder.start();
    sound = await new Promise((done) => recorder.addEventListener("dataavailable", ({ data }) => done(data)));
    clearTimeout(limit);
  });
  return sound;
}

const toggle = () => (microphone.isOn ? microphone.stop() : takeQuestion());

on(button, "pointerdown", (event) => {
  button.setPointerCapture(event.pointerId);
  pressedAt = event.timeStamp;
  return toggle();
});
on(button, "pointerup", (event) => event.timeStamp - pressedAt > HOLD_MS && microphone.stop());
// A keyboard or a screen reader clicks with no pointer.
on(button, "click", (event) => event.detail === 0 && toggle());
