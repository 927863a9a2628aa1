const KEPT = 300;
const OVERLAP = 5;

/** The last five minutes of every series, second by second, put together from the overviews' pieces. */
export class Timeline {
  #seconds = new Map();
  #askedAt = -Infinity;
  #sources;

  /** How many seconds the next overview must cover to leave no gap. */
  wanted() {
    return Math.min(KEPT, Math.ceil((Date.now() - this.#askedAt) / 1000) + OVERLAP);
  }

  /** Has the next overview replace everything, as after a restart it must. */
  invalidate() {
    this.#askedAt = -Infinity;
    this.#sources = undefined;
  }

  /** `sources` names the replicas that the series add up. Sums over other replicas, or before a gap, are dropped. */
  add({ from, to, values }, sources) {
    const continues = sources === this.#sources && (this.#seconds.size === 0 || this.#seconds.has(from));
    const whole = this.wanted() === KEPT;
    if (!continues) this.#seconds.clear();
    this.#askedAt = continues || whole ? Date.now() : -Infinity;
    this.#sources = sources;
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

  /** What follows `prefix` in the keys of series that have been above zero, in alphabetical order. */
  names(prefix) {
    const names = new Set();
    for (const sample of this.#seconds.values()) {
      for (const [key, value] of sample) if (value > 0 && key.startsWith(prefix)) names.add(key.slice(prefix.length));
    }
    return [...names].sort();
  }
}
