import { describeForeign } from '../../extract/changes/other-dialects.js';
import type { StatementChange } from '../../extract/statement.js';
import { newFinding } from '../new-finding.js';
import { isExecutable } from '../sort-by-database.js';
import type { Evidence } from '../work.js';

/** Findings for statements that were removed, or that are in a dialect which no engine here runs. */
export async function describeUnexecuted(changes: StatementChange[]): Promise<Evidence> {
  const evidence: Evidence = { findings: [], skipped: [], notes: [] };
  for (const { change, before, after } of changes) {
    const statement = after ?? before;
    const finding = newFinding(statement, change);
    evidence.findings.push(finding);
    if (!after && isExecutable(statement.dialect)) continue;
    const facts = await describeForeign(statement);
    finding.class = facts.class;
    finding.tables = facts.tables;
    finding.equality_keys = facts.equalityKeys;
    finding.range_predicates = facts.rangePredicates;
    finding.lock_note = 'locks not known: it was not executed';
    const detail = `It is ${statement.dialect} SQL, so it was classified and not executed.`;
    if (after) evidence.skipped.push({ file: after.file, line: after.line, reason: 'other_dialect', detail });
  }
  return evidence;
}
