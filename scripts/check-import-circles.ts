// Fails when two folders import each other, directly or through others. A folder and its subfolder count as two.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import ts from 'typescript';

const root = process.argv[2] ?? 'src';
/** For each folder, the folders that it imports, each with one import that shows it. */
const imports = new Map<string, Map<string, string>>();

function link(from: string, to: string, example: string): void {
  if (from !== to && !imports.get(from)?.has(to)) imports.set(from, new Map(imports.get(from)).set(to, example));
}

for (const file of readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))) {
  for (const { fileName } of ts.preProcessFile(readFileSync(join(root, file), 'utf8')).importedFiles) {
    if (!fileName.startsWith('.')) continue;
    const target = join(dirname(file), fileName);
    const [from = [], to = []] = [file, target].map((path) => join(root, dirname(path)).split(sep));
    // Where the paths part, each side stands for all that is below it.
    const shared = from.findIndex((name, i) => name !== to[i]);
    const depth = (shared < 0 ? from.length : shared) + 1;
    const name = (path: string[]): string => path.slice(0, depth).join('/') + (path.length < depth ? '/*.ts' : '/');
    link(name(from), name(to), `${file} imports ${target}`);
  }
}

const done = new Set<string>();
function visit(folder: string, path: string[]): void {
  if (path.includes(folder)) {
    const circle = [...path.slice(path.indexOf(folder)), folder];
    console.error(`Import circle: ${circle.join(' > ')}`);
    circle.slice(1).forEach((to, i) => console.error(`  ${imports.get(circle[i] ?? '')?.get(to)}`));
    process.exitCode = 1;
  } else if (!done.has(folder)) {
    for (const next of imports.get(folder)?.keys() ?? []) visit(next, [...path, folder]);
    done.add(folder);
  }
}
for (const folder of imports.keys()) visit(folder, []);
