// Loader hooks that make a library's ES modules hand their exports to the preload.
const { patchFor } = require('./libraries.cjs');

function announced(url, loaded) {
  if (loaded.format !== 'module' || !patchFor(url)) return loaded;
  const source = Buffer.from(loaded.source).toString();
  // A thread may register the hooks that it has inherited.
  if (source.includes('querydocSelf')) return loaded;
  // Prisma's client is made by a function, which only its own module can replace.
  const maker = /([\w$]+) as getPrismaClient\b/.exec(source)?.[1];
  const announcement = `
    import * as querydocSelf from ${JSON.stringify(url)};
    import { channel as querydocChannel } from 'node:diagnostics_channel';
    const querydocLoaded = { url: import.meta.url, exported: querydocSelf };
    querydocChannel('querydoc').publish(querydocLoaded);
    ${maker ? `${maker} = querydocLoaded.exported.getPrismaClient;` : ''}`;
  return { ...loaded, source: source + announcement };
}

exports.load = async (url, context, next) => announced(url, await next(url, context));
exports.loadNow = (url, context, next) => announced(url, next(url, context));
