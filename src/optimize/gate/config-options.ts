import type { Config } from '../../schemas/config.js';
import { settingsOf } from '../../verify/run/pair.js';
import type { OptimizeOptions } from './options.js';

export function optionsFromConfig(config: Config): OptimizeOptions {
  const {
    mode,
    protected_columns: protectedColumns,
    allow_narrowing: allowNarrowing,
    show_user_rows: showUserRows,
  } = config;
  return { ...settingsOf(config), mode, protectedColumns, allowNarrowing, showUserRows };
}
