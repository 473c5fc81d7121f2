import { holdsPhrase } from '../../sql/phrases.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from '../../sql/words.js';
import { snapshotScript, type Script } from '../project/schema-project.js';
import type { Candidate, Search } from '../scripts/candidate.js';
import { inDependencyOrder } from '../scripts/dependency-order.js';
import { NAMED_QUERY } from './find-migrations.js';
import { INCLUDE } from '../scripts/includes.js';

import { outlineOf } from '../scripts/outline.js';
import { nearestTo } from '../scripts/repository.js';
import { fillTemplate } from '../scripts/templates.js';

function canRunAgain(script: string): boolean {
  const openings = [...scanStatements(script)].map(({ sql }) => openingOf(sql, 10));
  return (
    openings.every((words) => words[0] !== 'create' || holdsPhrase(words, 'or replace', 'if not exists')) ||
    openings.some((words) => words[0] === 'drop' && holdsPhrase(words, 'if exists'))
  );
}

const ROUTINE_PATH =
  /(^|\/)(functions?|procedures?|triggers?|views?|policies|indexes|replaceable\w*|repeatable\w*)(\/|\.\w+$)/i;
const MAX_FILES = 1000;

/** Adds files of functions, views and triggers that are kept apart from the tables, to the database nearest to them. */
export async function addRoutines({ repository }: Search, candidates: Candidate[], unclaimed: string[]): Promise<void> {
  const files = unclaimed.filter((file) => ROUTINE_PATH.test(file)).slice(0, MAX_FILES);
  const texts = await repository.readAll(files);
  const added = new Map<Candidate, Script[]>(candidates.map((candidate) => [candidate, []]));
  for (const [at, file] of files.entries()) {
    const owner = nearestTo(file, candidates);
    if (!owner || NAMED_QUERY.test(texts[at] ?? '')) continue;
    const sql = fillTemplate(texts[at] ?? '', owner.variables.values);
    const { created, schemasUsed } = outlineOf([sql]);
    if (created.size > 0 || INCLUDE.test(sql)) owner.files.push(file);
    if (created.size === 0) continue;
    if (owner.form === 'snapshot') added.get(owner)?.push(snapshotScript(file, sql));
    else if (canRunAgain(sql)) {
      added.get(owner)?.push({ ...snapshotScript(file, sql), kind: 'repeatable', transaction: 'file' });
    } else {
      // Such objects are dropped before each deploy and made again after it. Built in, they would block migrations.
      const reason = 'it is applied outside the migrations, in a way that only its runner knows';
      owner.gaps.push({ file, line: 1, objects: [...created], mayDefine: [...schemasUsed], reason });
    }
  }
  for (const [owner, scripts] of added) owner.scripts.push(...inDependencyOrder(scripts));
}
