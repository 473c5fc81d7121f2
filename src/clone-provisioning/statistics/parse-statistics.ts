import { STATISTICS_VERSION, statisticsSchema, type Statistics } from '../../schemas/statistics.js';
import { UserError } from '../../schemas/user-error.js';

const WRITE_AGAIN = 'Write it again with `querydoc stats`.';

export function parseStatistics(text: string): Statistics {
  let document: { schema_version?: unknown } | null;
  try {
    document = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    // The parser's own message quotes the text, which may hold column values.
    throw new UserError('The statistics file is not JSON.', WRITE_AGAIN);
  }
  const version = document?.schema_version;
  if (typeof version === 'number' && version > STATISTICS_VERSION)
    throw new UserError(
      `The statistics file has version ${version}, and this querydoc reads version ${STATISTICS_VERSION}.`,
      'Update querydoc, or write the file again with this version.',
    );
  const parsed = statisticsSchema.safeParse(document);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 5).map(({ path, message }) => `${path.join('.') || 'file'}: ${message}`);
  throw new UserError(`The statistics file is not valid (${faults.join('; ')}).`, WRITE_AGAIN);
}
