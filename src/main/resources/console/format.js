const digits = (most, options) => new Intl.NumberFormat('en', { maximumFractionDigits: most, ...options }).format;
const [whole, tenths, hundredths] = [digits(0), digits(1), digits(2)];

export const compact = digits(1, { notation: 'compact' });

export const count = (value) => (value < 10 ? tenths(value) : whole(value));

export const percent = (part) => `${whole(part * 100)}%`;

export const plural = (number, noun) => `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;

export function duration(millis) {
  if (millis < 10) return `${hundredths(millis)} ms`;
  if (millis < 1000) return `${whole(millis)} ms`;
  if (millis < 120_000) return `${count(millis / 1000)} s`;
  return millis < 7_200_000 ? `${whole(millis / 60_000)} min` : `${count(millis / 3_600_000)} h`;
}

export const bytes = (value) => (value < 2 ** 30 ? `${count(value / 2 ** 20)} MiB` : `${count(value / 2 ** 30)} GiB`);

export const clock = (date) => date.toLocaleTimeString('en-GB');

/** The time of day in the browser's zone, after the date unless that is today's. */
export function moment(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock(date) : `${date.toLocaleDateString('en-GB', { day: 'numeric', month: 'short' })} ${clock(date)}`;
}

/** A caller's text with its invisible characters spelled out, so that it cannot pose as another. */
export const visible = (text) =>
  text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
