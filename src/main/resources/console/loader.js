import { reason } from './api.js';
import { patch } from './dom.js';
import { notice } from './widgets.js';

/** Fills one element from the admin API. Only the latest request counts, and a failure replaces what was there. */
export class Loader {
  #element;
  #fetchContent;
  #latest = 0;
  #endedAt = 0;

  constructor(element, fetchContent) {
    this.#element = element;
    this.#fetchContent = fetchContent;
  }

  async load() {
    const number = ++this.#latest;
    this.#endedAt = Infinity;
    const content = await this.#fetchContent().catch((failure) => notice('critical', `This cannot be shown. ${reason(failure)}`));
    if (number !== this.#latest) return;
    this.#endedAt = Date.now();
    patch(this.#element, content);
  }

  /** Loads for another question, without leaving the last one's answer in sight meanwhile. */
  reload() {
    patch(this.#element, notice('note', 'Loading…'));
    this.load();
  }

  refreshAfter(millis) {
    if (Date.now() - this.#endedAt >= millis) this.load();
  }
}
