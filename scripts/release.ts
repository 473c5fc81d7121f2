// Makes a prebuilt Action and npm package from dist/, with their own address in place of OWNER. See docs/releasing.md.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { manifestOf } from './build/packages.js';

/** What it takes to see that a change has no database code. The engines are installed by the runs that need them. */
const SHIPPED_PACKAGES = ['libpg-query', '@pgsql/types', 'zod'];

const [repository = process.env.GITHUB_REPOSITORY ?? '', out = 'release'] = process.argv.slice(2);
if (!/^[\w-]+\/[\w.-]+$/.test(repository)) {
  console.error('Name the GitHub repository that will hold the release: npm run release -- OWNER/NAME');
  process.exit(2);
}

const manifest = manifestOf('.');
const tag = `v${manifest.version.split('.')[0]}`;
const action = resolve(out, 'action');

rmSync(action, { recursive: true, force: true });
for (const path of [...manifest.files, 'README.md', 'LICENSE', 'package-lock.json', '.npmrc'])
  if (existsSync(path)) cpSync(path, join(action, path), { recursive: true });

for (const name of readdirSync(action, { recursive: true, encoding: 'utf8' }).filter((path) =>
  /\.(js|md|yml)$/.test(path),
)) {
  const path = join(action, name);
  const text = readFileSync(path, 'utf8');
  const filled = text.replaceAll('OWNER/querydoc@v0', `${repository}@${tag}`).replaceAll('OWNER/querydoc', repository);
  if (filled !== text) writeFileSync(path, filled);
}

// With no scripts, an install from the release's git tag builds nothing.
const released = { ...manifest, scripts: undefined, repository: `github:${repository}` };
writeFileSync(join(action, 'package.json'), `${JSON.stringify(released, null, 2)}\n`);
const packed = execFileSync('npm', ['pack', '--silent', '--pack-destination', resolve(out)], {
  cwd: action,
  encoding: 'utf8',
});

for (const name of SHIPPED_PACKAGES)
  cpSync(`node_modules/${name}`, join(action, 'node_modules', name), { recursive: true });
console.log(
  `The Action for ${repository}@${tag}: ${join(out, 'action')}\nThe npm package: ${join(out, packed.trim())}`,
);
