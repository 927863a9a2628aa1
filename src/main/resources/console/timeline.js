const KEPT = 300;
const OVERLAP = 5;

/** The last five minutes of every series, second by second, put together from the overviews' pieces. */
export class Timeline {
  #seconds = new Map();
  #askedAt = -Infinity;

  /** How many seconds the next overview must cover to leave no gap. */
  wanted() {
    return Math.min(KEPT, Math.ceil((Date.now() - this.#askedAt) / 1000) + OVERLAP);
  }

  add({ from, to, values }) {
    this.#askedAt = Date.now();
    const series = Object.entries(values);
    for (let second = from; second <= to; second++) {
      this.#seconds.set(second, new Map(series.map(([key, numbers]) => [key, numbers[second - from]])));
    }
    for (const second of this.#seconds.keys()) if (second <= to - KEPT || second > to) this.#seconds.delete(second);
  }

  times() {
    return [...this.#seconds.keys()].sort((a, b) => a - b);
  }

  values(key) {
    return this.times().map((second) => this.#seconds.get(second).get(key) ?? 0);
  }

  /** The mean of the last `seconds`. */
  rate(key, seconds = 10) {
    const recent = this.values(key).slice(-seconds);
    return recent.length === 0 ? 0 : recent.reduce((sum, value) => sum + value) / recent.length;
  }

  /** What follows `prefix` in the keys of series that have been above zero, in alphabetical order. */
  names(prefix) {
    const names = new Set();
    for (const sample of this.#seconds.values()) {
      for (const [key, value] of sample) if (value > 0 && key.startsWith(prefix)) names.add(key.slice(prefix.length));
    }
    return [...names].sort();
  }
}
