// This browser's microphone as the service's ear: for notes of what is said, and for the wake phrase.

import { post, SLOW_SECONDS } from "./api.js";
import { ask } from "./asking.js";
import { Capture } from "./capture.js";
import { on, part, sleep, toast } from "./dom.js";
import { microphone } from "./microphone.js";
import { onState, state } from "./service.js";
import { speakAnswers } from "./speech.js";

const PIECE_MS = 500;
const MOST_SECONDS = 30;
const LOUDEST = 32767;
const button = part("listen");
const ear = new Capture(() => {
  button.ariaPressed = String(ear.isOn);
  showSign();
});

function showSign() {
  part("listening").hidden = !(ear.isOn || state?.listening);
}

// The page does not listen to its own voice, nor to a question that goes by the Talk button.
const isMuted = () => window.speechSynthesis?.speaking || microphone.isOn;

/** @param {MediaStream} stream @param {AbortSignal} stopped */
async function listen(stream, stopped) {
  const context = new AudioContext();
  try {
    const pieces = await tap(context, stream);
    while (!stopped.aborted) {
      await sleep(PIECE_MS);
      const sound = toWav(pieces.splice(0), context.sampleRate);
      /** @type {Heard | undefined} */
      const heard = await post(`/sound?last=${stopped.aborted}`, sound, SLOW_SECONDS).catch(toast);
      if (heard?.paused) ear.stop();
      for (const request of heard?.requests ?? []) {
        speakAnswers();
        ask(request); // the sound goes on being sent meanwhile
      }
    }
  } finally {
    await context.close();
  }
}

/** Returns a list to which the samples keep being added. @param {AudioContext} context @param {MediaStream} stream */
async function tap(context, stream) {
  await context.audioWorklet.addModule("/page/tap.js");
  const node = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 });
  /** @type {Float32Array[]} */
  const pieces = [];
  node.port.onmessage = ({ data }) => {
    pieces.push(isMuted() ? data.fill(0) : data);
    if (pieces.length * data.length > MOST_SECONDS * context.sampleRate) pieces.shift();
  };
  context.createMediaStreamSource(stream).connect(node);
  return pieces;
}

/** In 16 bits and one channel. @param {Float32Array[]} pieces @param {number} rate */
function toWav(pieces, rate) {
  const samples = pieces.map((piece) => Int16Array.from(piece, (value) => LOUDEST * Math.max(-1, Math.min(1, value))));
  const bytes = samples.reduce((sum, piece) => sum + piece.byteLength, 0);
  const pcmInOneChannel = Uint16Array.of(1, 1);
  const format = [Uint32Array.of(16), pcmInOneChannel, Uint32Array.of(rate, 2 * rate), Uint16Array.of(2, 16)];
  const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", ...format, "data", Uint32Array.of(bytes)];
  return new Blob([...header, ...samples]);
}

on(button, "click", () => (ear.isOn ? ear.stop() : ear.run({ audio: true }, listen)));
onState(showSign);
onState((state) => {
  if (!state) return;
  button.hidden = !state.offers.listening || state.paused;
  if (button.hidden) ear.stop();
});
