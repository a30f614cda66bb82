'use strict';
// Tells the engine what the program asks for and where, and when its timers and immediates run.

const guestHook = require('../../hooks/guest');
const watchLists = require('../../hooks/lists');
const { allOf, onLookUp } = require('../../hooks/patch');
const { kindOf } = require('../../hooks/resources');
const { KINDS, numbered } = require('../../runtime/native');
const { DELAYS } = require('../decisions');
const { lengthen } = require('./limits');

const [LATE, PAUSE] = [DELAYS.indexOf('late'), DELAYS.indexOf('pause')];
const Source = numbered(['stream', 'server', 'udp', 'child', 'signal', 'watcher']);
const NEVER = Number.POSITIVE_INFINITY;

/** @typedef {import('../../runtime/addon').Untyped} Untyped */

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {import('../types').Engine} engine
 * @param {ReturnType<typeof import('./sites')>} sites
 * @param {() => void} onSpawn
 */
module.exports = (internals, engine, sites, onSpawn) => {
  const { Providers, execution_async_resources: running } = internals.bindings.asyncWrap;
  const { async_id_symbol: asyncId } = internals.modules.timers;
  const here = () => sites.here().id;
  /** @type {WeakMap<object, { site: number, item: number, isTimer: boolean }>} */
  const scheduled = new WeakMap();
  /** @type {WeakMap<object, number>} */
  const zlibSites = new WeakMap();
  const zlibClasses = new Set();
  /** @type {Map<number, number>} The site of each port and worker, by async id. */
  const ports = new Map();

  /** @type {(kind: number) => (handle: object) => void} */
  const source = (kind) => (handle) => engine.source(handle, kind, here());
  /** @type {(what: string) => () => void} */
  const request = (what) => () => engine.expect(what, here());

  /**
   * One handle gives the pool all of a stream's work.
   * @param {object} handle
   */
  function watchZlib(handle) {
    const prototype = Object.getPrototypeOf(handle);
    zlibSites.set(handle, here());
    if (zlibClasses.has(prototype)) return;
    zlibClasses.add(prototype);
    onLookUp(prototype, ['write'], (each) =>
      engine.expect('zlib', zlibSites.get(each) ?? 0),
    ).apply();
  }

  /** @type {Record<string, (resource: Untyped, id: number) => void>} By type, or else by kind. */
  const watchers = {
    TickObject: sites.noteTick,
    TCPWRAP: source(Source.stream),
    PIPEWRAP: source(Source.stream),
    UDPWRAP: source(Source.udp),
    FSEVENTWRAP: source(Source.watcher),
    accept: source(Source.server),
    process(handle) {
      source(Source.child)(handle);
      onSpawn();
    },
    signal: source(Source.signal),
    message: (_, id) => ports.set(id, here()),
    fs: request('fs'),
    dns: request('dns'),
    crypto: request('crypto'),
    zlib: watchZlib,
  };
  const watcherOfType = new Map(
    [...Object.keys(Providers), 'TickObject'].map((type) => [
      type,
      watchers[type] ?? watchers[KINDS[kindOf(type) ?? 0]],
    ]),
  );

  /** @param {number} id */
  function before(id) {
    const resource = running[running.length - 1];
    const work = resource?.[asyncId] === id ? scheduled.get(resource) : undefined;
    const port = ports.get(id);
    if (work === undefined && port === undefined) return;
    const item = work ? work.item : engine.item('message', Number(port), 0);
    // A timer is late before Node reads the clock for its pass.
    if (work?.isTimer) engine.timer(item, NEVER);
    else engine.stall(item, LATE);
    engine.run(item);
    if (work) work.item = 0;
  }

  /** @param {Untyped} timer */
  function timerSet(timer) {
    let work = scheduled.get(timer);
    if (work === undefined) {
      const { id, isLimit } = sites.here();
      work = { site: id, item: 0, isTimer: true };
      scheduled.set(timer, work);
      if (isLimit) lengthen(timer, engine);
    }
    const isNew = work.item === 0;
    if (isNew) work.item = engine.item('timer', work.site, timer._idleTimeout);
    engine.timer(work.item, Math.trunc(timer._idleTimeout));
    if (isNew) engine.stall(work.item, PAUSE);
  }

  const hooks = allOf([
    guestHook(
      internals,
      { init: (id, type, _, resource) => watcherOfType.get(type)?.(resource, id), before },
      true,
    ),
    watchLists(internals, {
      timerSet,
      timerCleared: (timer) => engine.timer(scheduled.get(timer)?.item ?? 0, NEVER),
      immediateSet(immediate) {
        const site = here();
        scheduled.set(immediate, { site, item: engine.item('immediate', site, 0), isTimer: false });
      },
      immediateCleared() {},
    }),
  ]);

  return {
    /** Call it once the engine has started. */
    follow() {
      hooks.apply();
      const script = engine.item('script', sites.ofScript().id, 0);
      engine.stall(script, LATE);
      engine.run(script);
    },
  };
};
