import { dialectOfEngine } from '../../clone-provisioning/engines/open-engine.js';
import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';
import type { Config } from '../../schemas/config.js';
import { DEFAULT_DIALECT, type DialectName } from '../../sql/dialect.js';

export const CONFIG_FILES = ['.querydoc.yml', '.querydoc.yaml'];

export async function readConfig(tree: FileTree): Promise<Config> {
  for (const file of CONFIG_FILES) {
    const text = await readText(tree, file);
    if (text !== null) return (await import('../../schemas/parse-config.js')).parseConfig(text, file);
  }
  return {};
}

export function withOverrides(config: Config, overrides: Config = {}): Config {
  return { ...config, ...Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)) };
}

/** Whether `include` and `exclude` let a file be reviewed. A glob that names a folder covers what is in it. */
export async function pathFilter({ include, exclude }: Config): Promise<(path: string) => boolean> {
  if (!include?.length && !exclude?.length) return () => true;
  const { default: picomatch } = await import('picomatch');
  const matcher = (globs: string[]): ((path: string) => boolean) => {
    const bare = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, '')).filter(Boolean);
    const anywhere = bare.map((glob) => (glob.includes('*') && !glob.includes('/') ? `**/${glob}` : glob));
    return picomatch(
      anywhere.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
  };
  const [included, excluded] = [matcher(include?.length ? include : ['**']), matcher(exclude ?? [])];
  return (path) => included(path) && !excluded(path);
}

/** The dialect of a file that shows none of its own, when it is not the default one. */
export function dialectOf({ engine }: Config): DialectName | undefined {
  const dialect = engine && dialectOfEngine(engine);
  return dialect === DEFAULT_DIALECT ? undefined : dialect;
}
