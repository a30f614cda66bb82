'use strict';
// Looks up the facts of a trace by the step that recorded them, or by what they are about.

const { countWhile } = require('../bisect');
const { native, words } = require('../runtime/native');
const { Column, VIAS, WIDTH } = require('./row');

const RELATIONS = words(native.constants.relations);
const EMITTERS = words(native.constants.emitters);
// A fact's place is its chunk times this, plus its row. No chunk has as many bytes.
const CHUNK = 2 ** 16;

/**
 * addon/record/vocabulary.h says what `object` and `other` are for each relation.
 * @typedef {object} Fact
 * @property {string} relation
 * @property {number} id of its step
 * @property {number} order
 * @property {number} object
 * @property {number} other
 * @property {number} scope
 * @property {number} executor
 * @property {import('./row').Row['via']} via
 * @property {number} opens
 * @property {number} owner
 * @property {import('../runtime/addon').Site | undefined} fn
 * @property {import('../runtime/addon').Site | undefined} site for an event, only its name
 */

class Facts {
  #image;
  /** @type {Float64Array[]} */
  #chunks = [];
  /** @type {Map<number, Fact>} */
  #made = new Map();
  /** @type {Map<number[], Fact[]>} */
  #lists = new Map();
  /** @type {Map<string, Map<number, number[]>>} */
  #indexes = new Map();

  /** @param {import('./image').TraceImage} image */
  constructor(image) {
    this.#image = image;
  }

  /** @param {number} chunk */
  #cellsOf(chunk) {
    this.#chunks[chunk] ??= this.#image.cellsOfChunk(chunk, ['fact']);
    return this.#chunks[chunk];
  }

  /**
   * @param {number} place
   * @returns {Fact}
   */
  #at(place) {
    const known = this.#made.get(place);
    if (known) return known;
    const cells = this.#cellsOf(Math.floor(place / CHUNK));
    const at = (place % CHUNK) * WIDTH;
    const fact = {
      relation: RELATIONS[cells[at + Column.relation]],
      id: cells[at + Column.id],
      order: cells[at + Column.order],
      object: cells[at + Column.object],
      other: cells[at + Column.other],
      scope: cells[at + Column.scope],
      executor: cells[at + Column.executor],
      via: VIAS[cells[at + Column.via]],
      opens: cells[at + Column.opens],
      owner: cells[at + Column.owner],
      fn: this.#image.site(cells[at + Column.fn]),
      site: this.#image.site(cells[at + Column.site]),
    };
    this.#made.set(place, fact);
    return fact;
  }

  /**
   * @param {string} relation or '' for all
   * @param {'object' | 'other' | 'opens' | 'id' | 'scope'} field
   */
  #index(relation, field) {
    const key = `${relation} ${field}`;
    const known = this.#indexes.get(key);
    if (known) return known;
    /** @type {Map<number, number[]>} */
    const index = new Map();
    const [code, column] = [RELATIONS.indexOf(relation), Column[field]];
    const { firstChunk, chunks } = this.#image.facts;
    for (let chunk = firstChunk; chunk < chunks; chunk++) {
      const cells = this.#cellsOf(chunk);
      for (let at = 0; at < cells.length; at += WIDTH) {
        const value = cells[at + column];
        if (code === -1 ? value === 0 : cells[at + Column.relation] !== code) continue;
        const places = index.get(value);
        if (places) places.push(chunk * CHUNK + at / WIDTH);
        else index.set(value, [chunk * CHUNK + at / WIDTH]);
      }
    }
    this.#indexes.set(key, index);
    return index;
  }

  /**
   * The facts of one relation that have this value in a field, oldest first.
   * @param {string} relation
   * @param {number} value
   * @param {'object' | 'other' | 'id' | 'scope'} [field]
   */
  about(relation, value, field = 'object') {
    const places = this.#index(relation, field).get(value);
    if (places === undefined) return [];
    const facts = this.#lists.get(places) ?? places.map((place) => this.#at(place));
    this.#lists.set(places, facts);
    return facts;
  }

  /**
   * The latest fact before this one, of its relation and about its object, that passes a test.
   * @param {Fact} fact
   * @param {(earlier: Fact) => boolean} passes
   */
  before(fact, passes) {
    const places = this.#index(fact.relation, 'object').get(fact.object) ?? [];
    let low = countWhile(places.length, (index) => this.#at(places[index]).order < fact.order);
    while (low-- > 0) if (passes(this.#at(places[low]))) return this.#at(places[low]);
    return undefined;
  }

  /**
   * @param {string} relation
   * @param {'object' | 'other'} field
   * @returns {{ has(value: number): boolean }}
   */
  valuesOf(relation, field) {
    return this.#index(relation, field);
  }

  /**
   * Every fact of one relation, in no particular order.
   * @param {string} relation
   */
  *all(relation) {
    for (const places of this.#index(relation, 'object').values())
      for (const place of places) yield this.#at(place);
  }

  /**
   * The facts of one chunk that open a scope.
   * @param {number} chunk
   */
  openingsIn(chunk) {
    const cells = this.#cellsOf(chunk);
    const facts = [];
    for (let at = 0; at < cells.length; at += WIDTH)
      if (cells[at + Column.opens] !== 0) facts.push(this.#at(chunk * CHUNK + at / WIDTH));
    return facts;
  }

  /** @param {number} scope */
  opening(scope) {
    const place = this.#index('', 'opens').get(scope)?.[0];
    return place === undefined ? undefined : this.#at(place);
  }
}

exports.EMITTERS = EMITTERS;
exports.Facts = Facts;
