// What the audio thread has, and TypeScript's own declarations lack.

declare class AudioWorkletProcessor {
  port: MessagePort;
}

declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;
