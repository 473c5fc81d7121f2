// Reviews a public application through its own tests: with five planted faults, and at some of its own commits.
// CHECKOUT is a clone that may be reset, whose dependencies are installed: `node_modules` in it, Python's on the PATH.
// usage: npx tsx bench/applications.ts NAME CHECKOUT [faults | COMMIT...]
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import type { Finding } from '../src/schemas/finding.js';
import type { Report } from '../src/schemas/report.js';

const [name = '', checkout = '.', ...only] = process.argv.slice(2);
const application = parse(readFileSync(new URL('cases/applications.yml', import.meta.url), 'utf8'))[name];
const cwd = resolve(checkout);
const git = (...args: string[]) => execFileSync('git', args, { cwd });

function review(...range: string[]): Report {
  const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
  const flags = ['setup', 'migrate', 'run'].map((flag) => `--${flag}=${application[flag] ?? ''}`);
  const { stdout, stderr } = spawnSync(process.execPath, [main, 'review', '--format=json', ...range, ...flags], {
    cwd,
    env: { ...process.env, CHECKOUT: cwd },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

function show({ conclusion, findings, skipped, notes }: Report, explained: Finding[] = []) {
  for (const { file, line, problems, sql, sql_before } of findings.filter((one) => !explained.includes(one)))
    for (const { severity, code, message } of problems)
      console.log(`  ${severity} ${code} ${file}:${line} ${message}\n    - ${sql_before ?? ''}\n    + ${sql}`);
  for (const { reason, file, line, detail } of skipped) console.log(`  skipped ${reason} ${file}:${line} ${detail}`);
  console.log(`  ${conclusion}, with ${findings.length} findings. ${notes?.join(' ')}`);
}

function plantFaults() {
  git('reset', '-q', '--hard', application.at);
  for (const { file, from, to } of application.faults) {
    const text = from ? readFileSync(join(cwd, file), 'utf8') : '';
    if (from && !text.includes(from)) throw new Error(`${file} has no ${from}`);
    writeFileSync(join(cwd, file), from ? text.replace(from, to) : to);
  }
  const report = review('--base=HEAD');
  const explained = application.faults.flatMap(({ code, sql }: Record<string, string>) => {
    const found = report.findings.filter(
      (one) => one.problems.some((problem) => problem.code.match(code!)) && `${one.sql_before} ${one.sql}`.match(sql!),
    );
    const places = new Set(found.map(({ file, line }) => `${file}:${line}`));
    console.log(`  ${found.length > 0 ? 'found' : 'MISSED'} ${code} ${sql} ${[...places].join(' ')}`);
    return found;
  });
  show(report, explained);
}

for (const what of only.length > 0 ? only : ['faults', ...application.commits]) {
  console.log(`# ${name} ${what}`);
  if (what === 'faults') plantFaults();
  else show(review(`--base=${what}~1`, `--head=${what}`));
}
