import { lexemeAt } from '../../sql/lex.js';
import { tryParsePlPgSql } from '../../sql/parse.js';
import { quoteLiteral } from '../../sql/quote.js';
import { applyEdits, type TextEdit } from '../../sql/text-edits.js';
import { as, findAll } from '../../sql/walk.js';
import type { Clone } from '../../clone-provisioning/engine.js';
import { WRITE_BLOCKING_LOCKS } from './locks.js';
import { oidArray, sampleSql, type Sample, type WatchedTable } from './sample.js';
import type { ScriptStatement } from './script-statements.js';

/** An IF leaves FOUND and ROW_COUNT as they were, which PERFORM would not. */
const PROBE = ' IF pg_temp.querydoc_probe() THEN END IF;';
/** Bounds the cost in a long loop. Work after the last probe counts as done under the lock. */
const MAX_PROBES = 50;

/** A statement may start after a semicolon, after BEGIN, and after the THEN of an IF. */
function probeEdits(body: string): TextEdit[] {
  const edits: TextEdit[] = [];
  let [declaring, depth, lastCode, first] = [false, 0, 0, ''];
  for (let at = 0; at < body.length;) {
    const { kind, end } = lexemeAt(body, at);
    const text = body.slice(at, end).toLowerCase();
    at = end;
    if (kind === 'space' || kind === 'comment') continue;
    lastCode = end;
    first ||= text;
    const inCondition = first === 'if' || first === 'elsif';
    if (text === 'declare' || text === 'begin') declaring = text === 'declare';
    if (text === '(' || (inCondition && text === 'case')) depth++;
    if (text === ')' || (inCondition && text === 'end')) depth--;
    if (depth > 0 || !(text === ';' || text === 'begin' || (inCondition && text === 'then'))) continue;
    if (!declaring) edits.push({ start: end, end, text: PROBE });
    first = '';
  }
  return edits.filter((edit) => edit.start < lastCode);
}

/** A PL/pgSQL DO block with a probe between its statements, or null for anything else. */
export function withProbes({ tree }: ScriptStatement): string | null {
  const options = findAll(as(tree, 'DoStmt'), 'DefElem');
  const option = (name: string): string | undefined =>
    as(options.find(({ defname }) => defname === name)?.arg, 'String')?.sval;
  const body = option('as');
  if (body === undefined || (option('language') ?? 'plpgsql') !== 'plpgsql') return null;
  const traced = `DO ${quoteLiteral(applyEdits(body, probeEdits(body)))}`;
  return tryParsePlPgSql(traced) ? traced : null;
}

/** The probe keeps the last sample taken while no existing table was locked against writes. */
export async function installProbe(clone: Clone, watched: WatchedTable[]): Promise<void> {
  await clone.query(`
    CREATE OR REPLACE FUNCTION pg_temp.querydoc_probe() RETURNS boolean LANGUAGE plpgsql AS $probe$
    DECLARE
      probes int := current_setting('querydoc.probes')::int;
    BEGIN
      IF probes >= ${MAX_PROBES} THEN RETURN false; END IF;
      PERFORM set_config('querydoc.probes', (probes + 1)::text, true);
      PERFORM FROM pg_locks WHERE pid = pg_backend_pid() AND relation = ANY (${oidArray(watched)})
        AND mode IN (${WRITE_BLOCKING_LOCKS.map(quoteLiteral).join()});
      IF NOT FOUND THEN PERFORM set_config('querydoc.unlocked', (${sampleSql(watched)}), true); END IF;
      RETURN false;
    END $probe$`);
  await clone.query("SELECT set_config('querydoc.probes', '0', true), set_config('querydoc.unlocked', '', true)");
}

export async function lastUnlockedSample(clone: Clone): Promise<Sample | null> {
  const text = (await clone.query("SELECT current_setting('querydoc.unlocked', true)")).rows[0]?.[0];
  return text ? (JSON.parse(text) as Sample) : null;
}
