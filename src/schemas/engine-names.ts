export const ENGINE_NAMES = ['pglite', 'postgres', 'duckdb', 'sqlite'] as const;
