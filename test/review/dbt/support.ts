import { afterAll } from '@jest/globals';
import { memorySource } from '../../../src/extract/memory-source.js';
import { review } from '../../../src/review/review.js';
import { openTestEngine } from '../../support/engines.js';

export const profile = (type: string) => ({
  'dbt_project.yml': 'name: shop\nprofile: shop\nvars:\n  kinds: [card, cash]',
  'profiles.yml': `shop:\n  outputs:\n    dev: { type: ${type} }`,
});

/** Reviews edits to a project, and says each finding and each skip in a line. */
export function reviewerOf(project) {
  const engines = new Map();
  const borrowEngine = ({ engine = 'postgres' }) =>
    engines.get(engine) ?? engines.set(engine, openTestEngine(engine)).get(engine);
  afterAll(() => Promise.all([...engines.values()].map(async (engine) => (await engine).close())));
  return async (edits, { base = {}, title = '', ...options } = {}) => {
    const report = await review(memorySource({ ...project, ...base }, edits, title), { borrowEngine, ...options });
    const { findings, skipped } = report;
    const named = (file) => file.replace(/^models\/|\.sql$/g, '');
    findings.sort((a, b) => Number(a.change === 'unchanged') - Number(b.change === 'unchanged'));
    const said = findings.map(({ file, change, problems }) =>
      [named(file), change, ...problems.map(({ code }) => code)].join(' '),
    );
    return {
      ...report,
      report,
      said: [...said, ...skipped.map(({ file, reason }) => `${named(file)} skipped ${reason}`)],
    };
  };
}
