// Loaded with `--require`. It ends each statement that goes through `pg` with a comment that names the lines behind it.
const channels = require('node:diagnostics_channel');
const Module = require('node:module');
const { existsSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const vm = require('node:vm');
const { patchFor } = require('./libraries.cjs');

function patch(file, exported) {
  try {
    return patchFor(file)?.(exported) ?? exported;
  } catch {
    // Another version of a library costs its lines, and must not break the application.
    return exported;
  }
}

function afterLoad(module, file) {
  const patched = patch(file, module.exports);
  if (patched !== module.exports) module.exports = patched;
}

const { load } = Module.prototype;
Module.prototype.load = function (file) {
  load.call(this, file);
  afterLoad(this, file);
};

// Jest loads modules by itself.
const { compileFunction } = vm;
vm.compileFunction = function (code, parameters, options) {
  const compiled = compileFunction.call(this, code, parameters, options);
  const at = parameters?.indexOf('module') ?? -1;
  if (at < 0 || !patchFor(options?.filename ?? '')) return compiled;
  return function (...args) {
    const result = compiled.apply(this, args);
    afterLoad(args[at], options.filename);
    return result;
  };
};

function isInstalled(name, folder = process.cwd()) {
  return (
    existsSync(join(folder, 'node_modules', name)) || (dirname(folder) !== folder && isInstalled(name, dirname(folder)))
  );
}

// Hooks for ES modules take a thread, so only the libraries that need them get them.
if (['drizzle-orm', '@prisma/client', 'kysely'].some((name) => isInstalled(name))) {
  channels.subscribe('querydoc', (loaded) => (loaded.exported = patch(loaded.url, loaded.exported)));
  const hooks = require('./es-modules.cjs');
  if (Module.registerHooks) Module.registerHooks({ load: hooks.loadNow });
  else if (require('node:worker_threads').isMainThread || process.env.VITEST)
    Module.register?.(pathToFileURL(require.resolve('./es-modules.cjs')));
}
