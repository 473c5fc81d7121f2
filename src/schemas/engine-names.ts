export const ENGINE_NAMES = ['pglite', 'postgres', 'duckdb'] as const;
