import { addressed } from './address.js';
import { read, reason } from './api.js';
import { byId, fieldsOf, h, onAction, onFilter, patch } from './dom.js';
import { clock, count } from './format.js';
import { canAct } from './operator.js';
import { aside, button, muted, notice, option, table } from './widgets.js';

const PAGE = 50;
const CHECK_EVERY = 3000;

const idsOf = ({ total, rows }) => JSON.stringify([total, rows.map(({ id }) => id)]);

/**
 * A paged list of one upstream's records, from which an operator picks some to act on. Its buttons move money, so its
 * rows change only when the operator asks; meanwhile it only says that the list has changed.
 *
 * The spec has the view's `id`, the API's `resource` and the `member` of its answer that holds the rows, `columns`,
 * the `empty` text, `size(upstream)` (null if it has no such records), and the `verb` for `act(name, rows, changed)`.
 */
export class RecordList {
  #spec;
  #form;
  #body;
  #page;
  #loads = 0;
  #checkedAt = Infinity;

  constructor(spec) {
    this.#spec = spec;
    this.#form = this.#part('filter');
    this.#body = this.#part('body');
    const view = byId(spec.id);
    const act = (rows) => spec.act(this.#page.upstream, rows, () => this.reload());
    onFilter(this.#form, () => this.#load(0));
    onAction(view, 'refresh', () => this.reload());
    onAction(view, 'previous', () => this.#load(Math.max(0, this.#page.offset - PAGE)));
    onAction(view, 'next', () => this.#load(this.#page.offset + PAGE));
    onAction(view, 'act-on-row', (id) => act(this.#page.rows.filter((row) => row.id === id)));
    onAction(view, 'act-on-selected', () => act(this.#selected()));
    onAction(view, 'select-page', () => {
      const all = this.#selected().length < this.#page.rows.length;
      this.#body.querySelectorAll('input').forEach((box) => { box.checked = all; });
      this.#showButtons();
    });
    this.#body.addEventListener('change', () => this.#showButtons());
  }

  get upstream() {
    return this.#form.elements.upstream.value;
  }

  open({ upstreams }) {
    const names = this.#listUpstreams(upstreams);
    const candidates = [addressed('upstream'), names.find((name) => this.#spec.size(upstreams[name]) > 0), names[0]];
    this.#form.reset();
    this.#form.elements.upstream.value = candidates.find((name) => names.includes(name)) ?? '';
    this.#load(0);
  }

  update({ upstreams }) {
    if (document.activeElement !== this.#form.elements.upstream) this.#listUpstreams(upstreams);
    if (Date.now() - this.#checkedAt >= CHECK_EVERY) this.#check();
  }

  reload() {
    return this.#load(this.#page?.offset ?? 0);
  }

  #part(name) {
    return byId(`${this.#spec.id}-${name}`);
  }

  #listUpstreams(upstreams) {
    const size = (name) => this.#spec.size(upstreams[name]);
    const names = Object.keys(upstreams).filter((name) => size(name) != null);
    patch(this.#form.elements.upstream, names.map((name) => option(name, `${name} (${count(size(name))})`)));
    return names;
  }

  async #read({ upstream, ...filter }, offset) {
    const answer = upstream ? await read(['upstreams', upstream, this.#spec.resource], { ...filter, offset, limit: PAGE }) : {};
    return { upstream, filter, offset, total: answer.total ?? 0, rows: answer[this.#spec.member] ?? [], readAt: new Date() };
  }

  async #load(offset) {
    const number = ++this.#loads;
    const fields = Object.fromEntries(Object.entries(fieldsOf(this.#form)).map(([name, value]) => [name, value.trim()]));
    this.#checkedAt = Infinity;
    this.#show(null, notice('note', 'Loading…'));
    const { page, failure } = await this.#read(fields, offset).then((found) => ({ page: found }), (error) => ({ failure: error }));
    if (number !== this.#loads) return;
    this.#checkedAt = Date.now();
    if (failure) this.#show(null, notice('critical', `This cannot be shown. ${reason(failure)}`));
    else if (page.rows.length === 0 && offset > 0) await this.#load(Math.max(0, offset - PAGE));
    else this.#show(page, this.#rows(page));
  }

  async #check() {
    const shown = this.#page;
    if (!shown) {
      await this.reload();
      return;
    }
    this.#checkedAt = Infinity;
    const now = await this.#read({ upstream: shown.upstream, ...shown.filter }, shown.offset).catch(() => null);
    if (shown !== this.#page) return;
    this.#checkedAt = Date.now();
    if (!now) this.#showState('cannot be read now');
    else if (shown.rows.length === 0) this.#show(now, this.#rows(now));
    else this.#showState(idsOf(now) !== idsOf(shown) && 'has changed: refresh');
  }

  #show(page, content) {
    this.#page = page;
    this.#body.replaceChildren(content);
    this.#showState(false);
    this.#showButtons();
  }

  #rows({ rows, filter }) {
    const { columns, verb, empty } = this.#spec;
    if (rows.length === 0) return aside(muted(Object.values(filter).some(Boolean) ? 'None matches the search exactly.' : empty));
    const name = ({ key, id }) => key ?? id;
    return table([
      canAct() && ['', (row) => h('input', { type: 'checkbox', value: row.id, 'aria-label': `Select ${name(row)}` }), 'select'],
      ...columns,
      canAct() && ['', (row) => button(`${verb}…`, 'act-on-row', row.id, { 'aria-label': `${verb} ${name(row)}` }), 'number'],
    ], rows);
  }

  #selected() {
    const ids = new Set([...this.#body.querySelectorAll('input:checked')].map(({ value }) => value));
    return this.#page?.rows.filter(({ id }) => ids.has(id)) ?? [];
  }

  #showState(warning) {
    const page = this.#page;
    const range = page?.rows.length > 0 && `${count(page.offset + 1)}–${count(page.offset + page.rows.length)} of ${count(page.total)} `;
    patch(this.#part('state'), range, page && `at ${clock(page.readAt)}`, warning && h('b', null, ` · ${warning}`));
  }

  #showButtons() {
    const { offset = 0, total = 0, rows = [] } = this.#page ?? {};
    const selected = this.#selected().length;
    const action = (text, name, possible) => button(text, name, null, { disabled: !possible });
    patch(this.#part('buttons'),
      action('Refresh', 'refresh', true),
      action('Previous', 'previous', offset > 0),
      action('Next', 'next', offset + PAGE < total),
      action('Select page', 'select-page', canAct() && rows.length > 0),
      button(`${this.#spec.verb} ${selected} selected…`, 'act-on-selected', null, { disabled: selected === 0, class: 'counted' }));
  }
}
