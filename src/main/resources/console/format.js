const digits = (most, options) => new Intl.NumberFormat('en', { maximumFractionDigits: most, ...options }).format;
const [whole, tenths, hundredths] = [digits(0), digits(1), digits(2)];

export const compact = digits(1, { notation: 'compact' });

export const count = (value) => (value < 0.1 ? hundredths : value < 10 ? tenths : whole)(value);

export const percent = (part) => `${whole(part * 100)}%`;

export const plural = (number, noun) => `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** A code such as `partner-failing` as words. */
export const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll('-', ' ').replace('redis', 'Redis');

/** Such as `45 s`, `1 h 30 min` or `3 d`. */
export function duration(millis) {
  if (millis < 10) return `${hundredths(millis)} ms`;
  if (millis < 1000) return `${whole(millis)} ms`;
  if (millis < 120_000) return `${count(millis / 1000)} s`;
  const minutes = Math.round(millis / 60_000);
  const hours = Math.round(minutes / 60);
  const parts = hours < 48 ? { h: Math.floor(minutes / 60), min: minutes % 60 } : { d: Math.floor(hours / 24), h: hours % 24 };
  return Object.entries(parts).filter(([, amount]) => amount > 0).map(([unit, amount]) => `${whole(amount)} ${unit}`).join(' ');
}

export const bytes = (value) => (value < 2 ** 30 ? `${count(value / 2 ** 20)} MiB` : `${count(value / 2 ** 30)} GiB`);

export const clock = (date) => date.toLocaleTimeString('en-GB');

/** The time of day in the browser's zone, after the date unless that is today's. */
export function moment(time) {
  const date = new Date(time);
  const now = new Date();
  if (date.toDateString() === now.toDateString()) return clock(date);
  const year = date.getFullYear() === now.getFullYear() ? undefined : 'numeric';
  return `${date.toLocaleDateString('en-GB', { day: 'numeric', month: 'short', year })} ${clock(date)}`;
}

/** A caller's text with its invisible characters spelled out, so that it cannot pose as another. */
export const visible = (text) =>
  text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
