import { appendFile, writeFile } from 'node:fs/promises';
import { setImmediate as breathe } from 'node:timers/promises';
import { Hono } from 'hono';
import { Registry } from 'prom-client';
import { SourceSessions } from '../../clone-provisioning/testbeds/source-sessions.js';
import { prose, table } from '../../report/markdown-text.js';
import type { CanaryReport, DraftRecord } from '../../schemas/canary.js';
import { homePath } from '../../schemas/home.js';
import { UserError } from '../../schemas/user-error.js';
import { listen } from '../../server/listen.js';
import { shortHash } from '../../sql/fingerprint.js';
import { Canary, type CanarySetting } from '../../tools/canary/canary.js';
import type { CanaryRules } from '../../tools/canary/draft-record.js';
import { metricsText } from '../../tools/canary/metrics.js';
import { withStateFile } from '../../tools/canary/state-file.js';
import type { Case } from '../../tools/replay/read-cases.js';
import type { Flags } from '../options/command.js';
import { print, printJson, remark } from '../terminal/output.js';
import { engineOptions } from '../options/settings.js';
import { streamCases } from './stream-cases.js';
import { canaryRemarks, canaryTable, formatCanary } from '../terminal/canary.js';
import { withWorkspace } from './workspace.js';

/** `key` tells one database's state from another's. */
type Database = Pick<CanarySetting, 'catalog' | 'lend'> & { key: string };

function rulesOf(flags: Flags): CanaryRules & { rate: number } {
  const {
    rate = 50,
    sample = 1,
    threshold = 0.01,
    minComparisons = 1,
    window = 100,
    windowSeconds = 0,
  } = flags as Record<string, number | undefined>;
  if (rate === 0) throw new UserError('--rate must be more than zero.');
  if (sample === 0 || sample > 1) throw new UserError('--sample is a share: more than 0, and at most 1.');
  if (threshold >= 1) throw new UserError('--threshold is a share below 1, such as 0.01.');
  return {
    rate,
    sample,
    threshold,
    minComparisons,
    window: { comparisons: Math.ceil(window), seconds: windowSeconds },
  };
}

async function withDatabase<T>(flags: Flags, use: (database: Database) => Promise<T>): Promise<T> {
  const { sourceUrl, timeoutMs } = engineOptions(flags);
  if (!sourceUrl) {
    return withWorkspace(flags, ({ testbed }) => {
      if (testbed.catalog.tables.length === 0)
        throw new UserError('There is no database to compare on.', 'Give --source-url, or --schema for a clone.');
      return use({
        key: testbed.key,
        catalog: testbed.catalog,
        lend: (work) => testbed.withRows({ size: 'small' }, work),
      });
    });
  }
  const source = new SourceSessions(sourceUrl, timeoutMs);
  try {
    const catalog = await source.lend((clone) => clone.dialect.readCatalog(clone));
    const { host, pathname } = URL.canParse(sourceUrl) ? new URL(sourceUrl) : { host: sourceUrl, pathname: '' };
    return await use({ key: host + pathname, catalog, lend: (work) => source.lend(work) });
  } finally {
    await source.close();
  }
}

async function play(
  canary: Canary,
  cases: AsyncIterable<Case> | Iterable<Case>,
  isEndless: boolean,
  signal: AbortSignal,
): Promise<void> {
  let lastUseful = Date.now();
  for await (const one of cases) {
    if ('error' in one) canary.refuse(one.id, one.error);
    else if (await canary.take(one)) lastUseful = Date.now();
    // Once every draft of a repeated file is stopped or refused, nothing is left to do.
    if (signal.aborted || (isEndless && Date.now() - lastUseful > 2000)) return;
    await breathe();
  }
}

function show(report: CanaryReport, format: Flags['format']): void {
  if (format === 'json') printJson(report);
  else
    print(
      format === 'text'
        ? formatCanary(report)
        : [table(...canaryTable(report)), ...canaryRemarks(report).map(prose)].join('\n\n'),
    );
}

/** Serves the metrics until the function that it gives is called. */
async function serveMetrics(host: string, port: number, drafts: () => DraftRecord[]): Promise<() => void> {
  const headers = { 'content-type': Registry.PROMETHEUS_CONTENT_TYPE };
  const app = new Hono().get('*', async (c) => c.body(await metricsText(drafts()), 200, headers));
  const { server } = await listen(app, { host, port, fix: 'Choose another --metrics-port.' });
  return () => server.close().closeAllConnections();
}

export async function runCanary(path: string, flags: Flags): Promise<number> {
  const { rate, ...rules } = rulesOf(flags);
  const { state: statePath, divergent, metricsFile } = flags as Record<string, string | undefined>;
  const stop = new AbortController();
  const cases = await streamCases(path, Number(flags.repeat ?? 1) || Infinity, stop.signal);

  return withDatabase(flags, ({ key, catalog, lend }) => {
    const file = statePath ?? homePath('canary', `${shortHash(key)}.json`);
    const divergentFile = divergent ?? `${file.replace(/\.json$/, '')}.divergent.jsonl`;
    return withStateFile(file, flags.reset === true, async (state) => {
      let written: string | null = null;
      const onDivergence: CanarySetting['onDivergence'] = async (line) => {
        remark(`${line.id} diverged.`);
        await appendFile((written = divergentFile), `${JSON.stringify(line)}\n`);
      };
      const canary = new Canary({ catalog, lend, state, rules, rate, onDivergence });
      const all = (): CanaryReport['drafts'] => [...state.drafts.values()];
      const stopMetrics =
        flags.metricsPort === undefined
          ? null
          : await serveMetrics(process.env.HOST || '127.0.0.1', Number(flags.metricsPort), all);
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
      try {
        await play(canary, cases, flags.repeat === 0 && path !== '-', stop.signal);
      } finally {
        stopMetrics?.();
        await state.save();
      }
      if (metricsFile) await writeFile(metricsFile, await metricsText(all()));
      const drafts = [...canary.met];
      show(
        {
          schema_version: 1,
          drafts,
          refused: [...canary.refused].map(([id, error]) => ({ id, error })),
          divergent_file: written,
        },
        flags.format,
      );
      if (drafts.some(({ status }) => status === 'tripped')) return 1;
      return drafts.length > 0 ? 0 : 2;
    });
  });
}
