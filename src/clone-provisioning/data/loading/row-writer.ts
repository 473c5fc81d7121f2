import type { Column, Table } from '../../../sql/catalog.js';
import type { Clone } from '../../engine.js';
import { firstRefused, LOAD_LIMITS, refusalOf } from './attempt.js';
import { decodeRow } from '../../../sql/copy-text.js';
import { dataError, misfitCell } from './data-errors.js';
import { quoted } from './match-names.js';

const RUN_LENGTH = 2 * 1024 * 1024;

/** Rows in the text format of COPY, and the place in the user's file of the nth of them. */
export interface RowRun {
  text: string;
  placeOf(row: number): string;
}

/** Sends rows to a table a few megabytes at a time, while the caller reads the next ones. */
export class RowWriter {
  private runs: RowRun[] = [];
  private length = 0;
  private sending: Promise<void> = Promise.resolve();
  private readonly sql: string;

  constructor(
    private readonly clone: Clone,
    table: Pick<Table, 'sqlName'>,
    private readonly columns: Column[],
  ) {
    const names = columns.map(({ name }) => quoted(name)).join(', ');
    this.sql = `COPY ${table.sqlName} ${names && `(${names})`} FROM STDIN`;
  }

  async write(run: RowRun): Promise<void> {
    this.runs.push(run);
    if ((this.length += run.text.length) >= RUN_LENGTH) await this.flush();
  }

  async end(): Promise<void> {
    await this.flush();
    await this.sending;
  }

  private async flush(): Promise<void> {
    await this.sending;
    if (this.length > 0) this.sending = this.send(this.runs);
    // A failure is met at the next flush; until then it must not count as unhandled.
    this.sending.catch(() => {});
    [this.runs, this.length] = [[], 0];
  }

  private async send(runs: RowRun[]): Promise<void> {
    const copy = (some: { text: string }[]): Promise<number> =>
      this.clone.copyIn(this.sql, [some.map(({ text }) => text).join('')], LOAD_LIMITS);
    if (!(await refusalOf(copy(runs)))) return;
    const rows = runs.flatMap((run) =>
      run.text
        .split('\n')
        .slice(0, -1)
        .map((line, row) => ({ text: `${line}\n`, run, row })),
    );
    const refused = await firstRefused(rows, copy);
    if (!refused) return;
    const { item, error } = refused;
    const cells = decodeRow(item.text.slice(0, -1));
    const culprit = cells.length === this.columns.length ? await misfitCell(this.clone, this.columns, cells) : '';
    throw dataError(item.run.placeOf(item.row), error, culprit);
  }
}
