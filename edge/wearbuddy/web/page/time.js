// Times as the wearer reads them, in this browser's zone. A `wall` is in Unix seconds.
// Nothing is called "today" or "just now", which would turn false while the page stays open.

/** @param {number} wall */
const dateOf = (wall) => new Date(1000 * wall);

export const now = () => Date.now() / 1000;

/** @param {number} wall */
export const clock = (wall) => dateOf(wall).toLocaleTimeString([], { hourCycle: "h23" });

/** The year is named unless it is this one. @param {number} wall */
export function day(wall) {
  const year = dateOf(wall).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return dateOf(wall).toLocaleDateString([], { weekday: "short", day: "numeric", month: "short", year });
}

/** @param {number} wall */
export const dated = (wall) => `${day(wall)}, ${clock(wall)}`;

/** @param {number} start @param {number} end */
export const fromTo = (start, end) => `${dated(start)} to ${day(start) === day(end) ? clock(end) : dated(end)}`;

/** The start of the day, or of one so many days `later`. Not all days have 24 hours. @param {number} wall */
export function midnight(wall, later = 0) {
  const date = dateOf(wall);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + later).getTime() / 1000;
}

/** As a date field holds it. @param {number} wall */
export function isoDay(wall) {
  const shifted = wall - 60 * dateOf(wall).getTimezoneOffset();
  return dateOf(shifted).toISOString().slice(0, "yyyy-mm-dd".length);
}

/** @param {string} iso a date and a time, with no zone */
export const wallOf = (iso) => new Date(iso).getTime() / 1000;
