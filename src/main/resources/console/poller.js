import { api, Problem } from './api.js';

const PERIOD = 1000;
const TIMEOUT = 5000;

/** The period, the 700 ms that a replica waits for the others, and a little for the network. */
const FRESH_FOR = 2200;

/** Reads the overview every second. A hidden tab asks nothing, so that it costs Redis nothing and its sign-in expires. */
export class Poller {
  #listener;
  #asking = false;
  #nextPoll;
  #expiry;

  /** `listener` has `query()`, `received(overview)`, `overdue()`, `failed(failure)` and `signedOut()`. */
  constructor(listener) {
    this.#listener = listener;
    document.addEventListener('visibilitychange', () => this.poll());
  }

  async poll() {
    if (this.#asking || document.hidden) return;
    this.#asking = true;
    clearTimeout(this.#nextPoll);
    const { overview, failure } = await api('GET', ['overview'], { query: this.#listener.query(), timeout: TIMEOUT })
      .then((answer) => ({ overview: answer }), (error) => ({ failure: error }));
    this.#asking = false;
    clearTimeout(this.#expiry);
    if (failure instanceof Problem && failure.code === 'unauthorized') {
      this.#listener.signedOut();
      return;
    }
    this.#nextPoll = setTimeout(() => this.poll(), PERIOD);
    if (failure) {
      this.#listener.failed(failure);
    } else {
      this.#expiry = setTimeout(() => this.#listener.overdue(), FRESH_FOR);
      this.#listener.received(overview);
    }
  }
}
