import type { ChangeSource } from '../extract/change-source.js';
import type { Report, Skipped } from '../schemas/report.js';
import { CONFIG_FILES, readConfig, withOverrides } from './config/read-config.js';
import type { ReviewOptions } from './config/review-options.js';
import { findWork } from './databases/registry.js';
import { applyPolicy } from './policy/apply-policy.js';

/** Reviews one change. It throws a UserError when it could not review at all. */
export async function review(source: ChangeSource, options: ReviewOptions = {}): Promise<Report> {
  // The config is the base's, or a change could turn off its own gate.
  const config = withOverrides(options.config ?? (await readConfig(source.base)), options.overrides);
  const context = { source, config, options };
  const work = await findWork(context);

  // The parser, the engines and the verifier are loaded only when there is SQL to run.
  const isEmpty = work.databases.length + work.unexecuted.length === 0;
  const evidence = isEmpty
    ? { findings: [], skipped: [], notes: [], engine: null }
    : await (await import('./gather-evidence.js')).gatherEvidence(work, context);

  const isNamed = (item: Skipped): boolean =>
    work.skipped.some(({ file, line, reason }) => file === item.file && line === item.line && reason === item.reason);
  const skipped = [...work.skipped, ...evidence.skipped.filter((item) => !isNamed(item))];
  if (source.incomplete) skipped.push({ file: '.', line: 1, reason: 'incomplete_change', detail: source.incomplete });
  const notes = [...evidence.notes, ...work.notes];
  if (!options.config && source.changed.some(({ path }) => CONFIG_FILES.includes(path))) {
    notes.push('The config is read from the base revision, so the one in this change counts once it is merged.');
  }
  return applyPolicy(
    { ...evidence, skipped, notes },
    { source, config, changes: work.changes, accepted: options.accepted ?? [] },
  );
}
