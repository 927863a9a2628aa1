import { h, patch } from './dom.js';
import { clock, compact, count } from './format.js';
import { muted } from './widgets.js';

const FONT = '11px Inter, system-ui, sans-serif';
const SHORTEST = 60;
const dark = matchMedia('(prefers-color-scheme: dark)');

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * A chart over time, with a legend that gives each line's latest value, or the one under the pointer.
 *
 * A line is `{label, hue, values}`, and may have a `format`, be `dashed` or `filled`, use the `right` axis, or be a
 * `band` that shades the seconds in which it is 1. A value of null is unknown, and leaves a gap.
 */
class Chart {
  #caption = h('figcaption');
  #area = h('div', { class: 'plot', 'aria-hidden': true });
  #legend = h('ul', { class: 'legend' });
  #resizes = new ResizeObserver(() => this.#plot?.setSize(this.#size()));
  #plot;
  #shape;
  #spec;
  element = h('figure', { class: 'chart' }, this.#caption, this.#area, this.#legend);

  constructor() {
    this.#resizes.observe(this.#area);
  }

  draw(times, spec) {
    this.#spec = spec;
    patch(this.#caption, h('h3', null, spec.title), muted(spec.unit));
    const data = [times, ...spec.lines.map(({ band, values }) => (band ? values.map((on) => on || null) : values))];
    if (spec.lines.length === 0) data.push(times.map(() => 0));
    const shape = JSON.stringify([dark.matches, spec.lines.map(({ label, hue }) => [label, hue])]);
    if (shape === this.#shape) {
      this.#plot.setData(data);
    } else {
      this.#shape = shape;
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(), data, this.#area);
    }
    this.#explain(this.#plot.cursor.idx);
  }

  remove() {
    this.#resizes.disconnect();
    this.#plot?.destroy();
    this.element.remove();
  }

  #size() {
    return { width: this.#area.clientWidth, height: this.#area.clientHeight };
  }

  #explain(index) {
    const { lines, empty } = this.#spec;
    const items = lines.map(({ label, hue, values, band, format = count }) => {
      const value = index == null ? values.at(-1) : values[index];
      return h('li', { class: hue }, label, !band && [' ', h('b', null, value == null ? '–' : format(value))]);
    });
    patch(this.#legend, items.length > 0 ? items : h('li', { class: 'grey' }, empty));
  }

  #options() {
    const { lines, axis = compact, rightAxis, least = 4, leastRight = 4 } = this.#spec;
    const grid = { stroke: colour('line'), width: 1 };
    const common = { font: FONT, stroke: colour('muted'), ticks: { show: false }, gap: 6 };
    const side = (format) => ({ ...common, size: 52, space: 28, values: (plot, ticks) => ticks.map((tick) => format(tick)) });
    const fromZero = (floor) => ({ range: (plot, min, max) => [0, Math.max(floor, max ?? 0) * 1.08] });
    return {
      ...this.#size(),
      padding: [8, rightAxis ? 0 : 4, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      hooks: { setCursor: [(plot) => this.#explain(plot.cursor.idx)] },
      scales: {
        x: { range: (plot, min, max) => [Math.min(plot.data[0][0], plot.data[0].at(-1) - SHORTEST), plot.data[0].at(-1) ?? max] },
        y: fromZero(least),
        right: fromZero(leastRight),
        band: { range: [0, 1] },
      },
      axes: [
        { ...common, size: 26, space: 80, grid: { show: false }, values: (plot, ticks) => ticks.map((tick) => label(plot, tick)) },
        { ...side(axis), grid },
        ...(rightAxis ? [{ ...side(rightAxis), scale: 'right', side: 1, grid: { show: false } }] : []),
      ],
      series: [{}, ...(lines.length > 0 ? lines : [{ hue: 'grey' }]).map(series)],
    };
  }
}

/** Leaves out a time that the chart's right edge would cut. */
function label(plot, second) {
  const { min, max } = plot.scales.x;
  return second > max - (max - min) * 0.07 ? '' : clock(new Date(second * 1000));
}

function series({ hue, band, dashed, filled, right }) {
  const stroke = colour(hue);
  const points = { show: false };
  if (band) return { scale: 'band', fill: `${stroke}38`, width: 0, points, paths: uPlot.paths.bars({ size: [1], gap: -1 }) };
  return { scale: right ? 'right' : 'y', stroke, width: 1.5, points, dash: dashed ? [5, 4] : [], fill: filled ? `${stroke}1c` : null };
}

/** Keeps one chart in `parent` for each spec. */
export class Charts {
  #parent;
  #charts = [];
  #titles;

  constructor(parent) {
    this.#parent = parent;
  }

  draw(times, specs) {
    const titles = specs.map(({ title }) => title).join();
    if (titles !== this.#titles) {
      this.#titles = titles;
      this.#charts.forEach((chart) => chart.remove());
      this.#charts = specs.map(() => new Chart());
      this.#parent.append(...this.#charts.map(({ element }) => element));
    }
    specs.forEach((spec, index) => this.#charts[index].draw(times, spec));
  }
}
