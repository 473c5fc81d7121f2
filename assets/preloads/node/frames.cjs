// The lines of the repository on the call stack, as `file:line`.
const { existsSync, readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { dirname, relative, resolve } = require('node:path');
const { fileURLToPath } = require('node:url');

const ROOT = `${process.env.QUERYDOC_CHECKOUT}/`;
const MAX_FRAMES = 10;
const known = new Map();

const pathOf = (name) => (name.startsWith('file:') ? fileURLToPath(name) : name);
const isOurs = (name) => name?.includes(ROOT) && !name.includes('/node_modules/');

/** Jest, Vitest and tsx map positions when they format a stack. A build leaves its map beside the file. */
function original(site, format) {
  const written = /(file:\/\/)?\/[^()]*(?=:(\d+):\d+\)?$)/.exec(
    String(format?.(new Error(), [site]))
      .split(/\n.* (?:at|\() ?/)
      .at(-1),
  );
  const [file, line] = written ? [pathOf(written[0]), written[2]] : [pathOf(site.getFileName()), site.getLineNumber()];
  if (!existsSync(`${file}.map`)) return [file, line];
  const map = new SourceMap(JSON.parse(readFileSync(`${file}.map`, 'utf8')));
  const { originalSource, originalLine } = map.findEntry(line - 1, site.getColumnNumber() - 1);
  return [resolve(dirname(file), pathOf(originalSource)), originalLine + 1];
}

function frameOf(site, name, format) {
  const key = `${name}:${site.getLineNumber()}:${site.getColumnNumber()}`;
  if (!known.has(key)) {
    let [file, line] = [pathOf(name), site.getLineNumber()];
    try {
      [file, line] = original(site, format);
    } catch {
      // The line as it ran is the next best.
    }
    known.set(key, `${encodeURIComponent(relative(ROOT, file))}:${line}`);
  }
  return known.get(key);
}

/**
 * The repository's frames among the `depth` calls that led to `callee`, the innermost first.
 * `isDirect` is false when all of them only await it.
 */
function capture(callee, depth) {
  const { prepareStackTrace: format, stackTraceLimit } = Error;
  const holder = {};
  Error.prepareStackTrace = (_, sites) => sites;
  Error.stackTraceLimit = depth;
  Error.captureStackTrace(holder, callee);
  const sites = holder.stack;
  Error.prepareStackTrace = format;
  Error.stackTraceLimit = stackTraceLimit;

  const found = { frames: [], isDirect: false };
  for (const site of Array.isArray(sites) ? sites : []) {
    const name = site.getFileName();
    if (!isOurs(name)) continue;
    found.isDirect ||= !site.isAsync();
    if (found.frames.push(frameOf(site, name, format)) === MAX_FRAMES) break;
  }
  return found;
}

module.exports = { capture };
