export const ENGINE_NAMES = ['pglite', 'postgres', 'duckdb', 'sqlite', 'spark'] as const;
