import { z } from 'zod';

export const STATISTICS_VERSION = 1;

const columnStatisticsSchema = z.object({
  name: z.string(),
  null_frac: z.number().min(0).max(1),
  avg_width: z.number().int().min(0),
  n_distinct: z.number().min(-1).describe('A count, or when negative the share of rows that are distinct.'),
  correlation: z.number().optional(),
  most_common_vals: z.string().optional().describe('An array literal. Only with `--with-values`.'),
  most_common_freqs: z.array(z.number()).optional(),
  histogram_bounds: z.string().optional().describe('An array literal. Only with `--with-values`.'),
});
export type ColumnStatistics = z.infer<typeof columnStatisticsSchema>;

const tableStatisticsSchema = z.object({
  schema: z.string(),
  name: z.string(),
  rows: z.number().min(0).nullable().describe('Null when unknown. A partitioned table counts its partitions.'),
  pages: z.number().int().min(0).default(0),
  all_visible_pages: z.number().int().min(0).default(0),
  bytes: z.number().min(0).default(0).describe('With its indexes and TOAST data.'),
  columns: z.array(columnStatisticsSchema).default([]),
});
export type TableStatistics = z.infer<typeof tableStatisticsSchema>;

export const statisticsSchema = z.object({
  schema_version: z.literal(STATISTICS_VERSION),
  exported_at: z.string().optional(),
  postgres_version: z.number().int().optional().describe("The source's major version."),
  has_values: z.boolean().default(false).describe('Whether it holds values from the columns.'),
  tables: z.array(tableStatisticsSchema),
});
export type Statistics = z.infer<typeof statisticsSchema>;
