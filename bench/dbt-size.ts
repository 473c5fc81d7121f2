// Times the review of one changed model in a dbt project of 600 models, against one of 6. It needs `npm run build`.
// usage: npx tsx bench/dbt-size.ts
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** Each model reads the one at half its number, so a model in the middle has many above it and below it. */
const model = (n: number, floor = 0) =>
  `select id, amount + 1 as amount from {{ ref('${n === 1 ? 'sales' : `m${n >> 1}`}') }} where amount > ${floor}`;

function seconds(size: number, changed: number) {
  const cwd = mkdtempSync(join(tmpdir(), 'querydoc-dbt-'));
  const write = (path: string, text: string) => (
    mkdirSync(join(cwd, path, '..'), { recursive: true }),
    writeFileSync(join(cwd, path), text)
  );
  write('dbt_project.yml', 'name: shop');
  write('seeds/sales.csv', 'id,amount\n1,5\n2,50\n');
  for (let n = 1; n <= size; n++) {
    write(`models/m${n}.sql`, model(n));
    write(`models/m${n}.yml`, `models: [{ name: m${n}, columns: [{ name: id, tests: [unique] }] }]`);
  }
  for (const args of ['init -q -b main', 'add .', '-c user.name=Bench -c user.email=bench@example.com commit -qm Base'])
    execFileSync('git', args.split(' '), { cwd });
  write(`models/m${changed}.sql`, model(changed, 20));
  const started = performance.now();
  const env = { ...process.env, QUERYDOC_HOME: join(cwd, '.git/home') };
  const { stdout } = spawnSync('node', [resolve('dist/cli/main.js'), 'review', '--base=main'], {
    cwd,
    env,
    encoding: 'utf8',
  });
  const taken = (performance.now() - started) / 1000;
  rmSync(cwd, { recursive: true });
  if (!stdout.includes('rows_differ')) throw new Error(stdout);
  return taken;
}

for (const [where, small, large] of [
  ['a leaf', 6, 600],
  ['near the top', 2, 2],
] as const) {
  const [few, many] = [seconds(6, small), seconds(600, large)];
  console.log(
    `${where}: ${few.toFixed(1)} s with 6 models, ${many.toFixed(1)} s with 600, ${(many / few).toFixed(1)}×`,
  );
}
