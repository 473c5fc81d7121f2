import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { codes, shopReviewer } from '../support/reviewing.js';

const { tables, cases } = parse(readFileSync(new URL('fixtures/routines.yml', import.meta.url), 'utf8'));
const review = shopReviewer();

test.each<any>(cases)(
  '$title',
  async ({ schema = '', query = '', added = '', migration, problems, unchecked = false }) => {
    const report = await review(
      { 'db/migrations/002_bins.sql': tables + schema, 'queries/old.sql': query },
      { 'db/migrations/003_change.sql': migration, ...(added && { 'queries/new.sql': added }) },
    );
    expect([codes(report).sort(), report.skipped.length > 0]).toEqual([problems, unchecked]);
  },
);
