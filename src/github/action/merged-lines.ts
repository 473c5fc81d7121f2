import { parsePatch } from 'diff';
import { tryGit } from '../../extract/git/run-git.js';
import type { Report } from '../../schemas/report.js';

/**
 * Code scanning files results under the commit that is checked out, which by default is a test merge, and hashes that
 * commit's lines. This gives the report with the head's lines moved to where they stand there.
 */
export async function atCheckedOutLines(report: Report, cwd: string, head: string): Promise<Report> {
  const movers = new Map<string, (line: number) => number>();
  for (const file of new Set([...report.findings, ...report.skipped].map((one) => one.file))) {
    const plainly = ['--unified=0', '--no-color', '--no-ext-diff', '--no-textconv'];
    const { stdout } = await tryGit(cwd, ['diff', ...plainly, head, 'HEAD', '--', `:(top,literal)${file}`]);
    const hunks = parsePatch(stdout)[0]?.hunks ?? [];
    movers.set(file, (line) =>
      hunks
        .filter(({ oldStart, oldLines }) => oldStart + oldLines <= line)
        .reduce((moved, { oldLines, newLines }) => moved + newLines - oldLines, line),
    );
  }
  const moved = (file: string, line: number): number => movers.get(file)?.(line) ?? line;
  return {
    ...report,
    findings: report.findings.map((one) => ({
      ...one,
      line: moved(one.file, one.line),
      end_line: moved(one.file, one.end_line),
    })),
    skipped: report.skipped.map((one) => ({ ...one, line: moved(one.file, one.line) })),
  };
}
