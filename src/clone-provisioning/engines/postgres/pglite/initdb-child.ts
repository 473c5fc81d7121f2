// Runs once per cache, as a process of its own: writes the image of an empty database to the path it is given.
import { createRequire } from 'node:module';
import { dirname, join, posix } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { list } from 'tar';
import { ALLOWED_EXTENSIONS, CREATE_EXTENSION_FUNCTION } from '../wire/extensions.js';
import { createStandInRoles } from '../wire/stand-in-roles.js';
import { SESSION_ROLE } from './control.js';
import { writeImage, type Files } from './image.js';
import { DATA_FOLDER, MemoryDisk, type EmscriptenFs } from './memory-disk.js';

const NOT_BUNDLED = ['plpgsql', 'postgis'];

function bundleOf(extension: string): string {
  const folderOf = (name: string): string => dirname(createRequire(import.meta.url).resolve(name));
  if (extension === 'vector') return join(folderOf('@electric-sql/pglite-pgvector'), 'vector.tar.gz');
  return join(folderOf('@electric-sql/pglite'), `${extension === 'moddatetime' ? 'spi' : extension}.tar.gz`);
}

function extensionFiles(): Files {
  const files: Files = new Map();
  for (const extension of ALLOWED_EXTENSIONS.filter((name) => !NOT_BUNDLED.includes(name))) {
    list({
      file: bundleOf(extension),
      sync: true,
      filter: (path) => /\.(so|control|sql|rules)$/.test(path),
      onReadEntry(entry) {
        const chunks: Buffer[] = [];
        entry.on('data', (chunk) => chunks.push(chunk));
        entry.on('end', () => files.set(posix.join('/pglite', entry.path), Buffer.concat(chunks)));
      },
    });
  }
  return files;
}

async function emptyDatabase(): Promise<{ files: Files; version: string }> {
  const database = await PGlite.create({ initDbStartParams: ['--wal-segsize=1'] });
  await database.exec(`
    CREATE ROLE ${SESSION_ROLE};
    ${createStandInRoles('pglite', SESSION_ROLE)};
    GRANT CREATE ON DATABASE postgres TO ${SESSION_ROLE};
    ALTER SCHEMA public OWNER TO ${SESSION_ROLE};
    -- Schemas often name these, which a server has and PGlite lacks.
    CREATE COLLATION pg_catalog."en_US.UTF-8" FROM "en_US";
    CREATE COLLATION pg_catalog."en-x-icu" (provider = icu, locale = 'en');
    CREATE COLLATION pg_catalog."en-US-x-icu" (provider = icu, locale = 'en-US');
    ${CREATE_EXTENSION_FUNCTION}`);
  // The shutdown record then falls at the start of a segment, the only one worth keeping.
  await database.exec(`SELECT pg_switch_wal(); CHECKPOINT`);
  const { rows } = await database.query<Record<'version' | 'segment', string>>(
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, pg_walfile_name(pg_current_wal_lsn()) AS segment`,
  );
  const { version = '', segment } = rows[0] ?? {};
  const disk = new MemoryDisk(database.Module.FS as unknown as EmscriptenFs);
  await database.close();
  // Also leaves out template0 and template1, which a session that can't create databases never reads.
  const unused = new RegExp(`^${DATA_FOLDER}/(base/[14]/|pg_wal/(?!${segment})0)`);
  const files = new Map([...disk.dataFiles()].filter(([path]) => !unused.test(path)));
  return { files, version };
}

const { files, version } = await emptyDatabase();
writeImage(process.argv[2] as string, new Map([...extensionFiles(), ...files]), new Map(), version);
process.exit(0);
