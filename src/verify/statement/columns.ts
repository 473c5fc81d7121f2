import type { ResultColumn } from '../../clone-provisioning/engine.js';
import { without } from '../../schemas/without.js';

const nameOf = ({ name }: ResultColumn): string => name;
const list = (columns: ResultColumn[]): string => columns.map(nameOf).join(', ');

/** One sentence on how the names or types of two results differ, or null when they don't. */
export function compareColumns(before: ResultColumn[], after: ResultColumn[]): string | null {
  if (before.length !== after.length) {
    const [added, removed] = [list(without(after, before, nameOf)), list(without(before, after, nameOf))];
    const changes = [added && `adds ${added}`, removed && `drops ${removed}`].filter(Boolean).join(' and ');
    return `The number of columns changed from ${before.length} to ${after.length}: it ${changes}.`;
  }
  const changes = before.flatMap((old, i) => {
    const { name, type: now } = after[i] ?? old;
    const type = [now, old.type].includes('unknown') ? old.type : now;
    if (name === old.name) return type === old.type ? [] : [`column ${name} was ${old.type} and is now ${type}`];
    if (type === old.type) return [`column ${i + 1} was ${old.name} and is now ${name}`];
    return [`column ${i + 1} was ${old.name} (${old.type}) and is now ${name} (${type})`];
  });
  return changes.length ? `C${changes.join('; ').slice(1)}.` : null;
}
