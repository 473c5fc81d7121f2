// Carries the application's lines from where it calls a library to where the library sends SQL.
const { AsyncLocalStorage } = require('node:async_hooks');
const { capture } = require('./frames.cjs');

const DEPTH = 40;
const MAX_STEPS = 20;
const current = new AsyncLocalStorage();
/** The site of each query that is built and not yet sent. */
const built = new WeakMap();
/** Set while a library's own code runs under one of our wrappers, where another look at the stack shows nothing new. */
let isInside = false;

const isObject = (value) => value !== null && (typeof value === 'object' || typeof value === 'function');

/** The site of a call that is made now. Without a line of its own, it is that of the call which it continues. */
function siteNow(callee) {
  const { frames, isDirect } = capture(callee, DEPTH);
  const carried = current.getStore();
  if (carried && (!isDirect || carried.stack[0] === frames[0])) return carried;
  return { steps: [], stack: frames };
}

function inside(work) {
  const was = isInside;
  isInside = true;
  try {
    return work();
  } finally {
    isInside = was;
  }
}

function wrapMethods(holder, wrap, names = Object.getOwnPropertyNames(holder)) {
  for (const name of names) {
    const method = Object.getOwnPropertyDescriptor(holder, name)?.value;
    if (typeof method !== 'function' || name === 'constructor' || name.startsWith('_')) continue;
    holder[name] = Object.defineProperties(wrap(method, name), {
      length: { value: method.length },
      name: { value: method.name },
    });
  }
}

/** For methods that send SQL by themselves, after some `await`. */
function trackCalls(holder, names) {
  const wrap = (method) =>
    function tracked(...args) {
      return current.run(siteNow(tracked), () => method.apply(this, args));
    };
  wrapMethods(holder, wrap, names);
}

function withStep(site, callee) {
  const { frames } = capture(callee, site ? 2 : DEPTH);
  if (frames.length === 0) return site;
  const { steps, stack } = site ?? { steps: [], stack: frames };
  return { steps: steps.includes(frames[0]) ? steps : [frames[0], ...steps].slice(0, MAX_STEPS), stack };
}

/** For a builder, whose methods each add to a query that one of `senders` sends later, perhaps from another file. */
function trackBuilder(prototype, senders, names) {
  const wrap = (method, name) =>
    function tracked(...args) {
      if (isInside || !isObject(this)) return method.apply(this, args);
      const site = withStep(built.get(this), tracked);
      if (senders.test(name))
        return site ? current.run(site, () => method.apply(this, args)) : method.apply(this, args);
      const result = inside(() => method.apply(this, args));
      if (site && isObject(result)) built.set(result, site);
      return result;
    };
  wrapMethods(prototype, wrap, names);
}

/** For a method that starts a builder, however far from the application's own call. */
function trackStart(prototype, names) {
  const wrap = (method) =>
    function tracked(...args) {
      const result = method.apply(this, args);
      const site = isInside ? undefined : withStep(undefined, tracked);
      if (site && isObject(result)) built.set(result, site);
      return result;
    };
  wrapMethods(prototype, wrap, names);
}

/** `work`, made to run under the site of the call that is being made now. */
function underSiteNow(work, callee) {
  const site = siteNow(callee);
  return (...args) => current.run(site, work, ...args);
}

/** The comment that ends a statement which is sent now. */
function tagNow(callee) {
  const { steps, stack } = siteNow(callee);
  return `\n/*querydoc:${steps};${stack}*/`;
}

module.exports = { tagNow, trackBuilder, trackCalls, trackStart, underSiteNow, wrapMethods };
