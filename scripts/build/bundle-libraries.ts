import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { packageFolderOf } from './packages.js';

/** Native helpers that libraries try to load, and do without. */
const OPTIONAL = ['pg-native', 'msgpackr-extract', 'bufferutil', 'utf-8-validate'];

/** What CommonJS code expects to find, by a sign that a file needs it. */
const SHIMS = {
  'var __require =': `import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);`,
  __dirname: `import { fileURLToPath as __toPath } from 'node:url'; const __dirname = __toPath(new URL('.', import.meta.url));`,
};

// Our own files stay where they are: child processes and assets are found from there, and each still loads lazily.
const ownFilesStay: Plugin = {
  name: 'own-files-stay',
  setup(build) {
    const own = join(process.cwd(), 'dist');
    build.onResolve({ filter: /^\./ }, ({ importer, path }) =>
      importer.startsWith(own) ? { path, external: true } : null,
    );
  },
};

/** Builds the parts of libraries that dist/ uses into it, all but the `external` ones. Gives their package folders. */
export async function bundleLibraries(external: string[]): Promise<string[]> {
  const files = readdirSync('dist', { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.js'));
  const { outputFiles, metafile } = await build({
    entryPoints: files.map((path) => join('dist', path)),
    outdir: 'dist',
    outbase: 'dist',
    chunkNames: 'libraries/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: [...external, ...OPTIONAL],
    plugins: [ownFilesStay],
    metafile: true,
    allowOverwrite: true,
    write: false,
    logLevel: 'error',
  });
  for (const { path, text } of outputFiles) {
    const shims = Object.entries(SHIMS).flatMap(([sign, shim]) => (text.includes(sign) ? `${shim}\n` : []));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, shims.join('') + text);
  }
  return Object.keys(metafile.inputs).flatMap((path) => packageFolderOf(path) ?? []);
}
