import { dirname, relative, resolve, sep } from 'node:path';
import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const SOURCE = resolve(import.meta.dirname, 'src');
// Each folder imports only from those after it.
const LAYERS = [
  'cli',
  'app',
  'workers',
  'server',
  'github',
  'tools',
  'report',
  'review',
  'migrations',
  'optimize',
  'verify',
  'record',
  'clone-provisioning',
  'discovery',
  'extract',
  'sql',
  'schemas',
];
const DRIVERS = /^(pg|pg-.*|@electric-sql.*|@duckdb.*|@sqlite\.org.*)$/;

function forbiddenImport(from, specifier) {
  const [layer] = relative(SOURCE, from).split(sep);
  if (DRIVERS.test(specifier) && layer !== 'clone-provisioning')
    return 'Only clone-provisioning/ imports a database driver.';
  if (!specifier.startsWith('.')) return null;
  const [target, part] = relative(SOURCE, resolve(dirname(from), specifier)).split(sep);
  if (layer === 'app' && !['app', 'schemas'].includes(target) && `${target}/${part}` !== 'workers/queue')
    return 'app/ imports only the queue and schemas.';
  return LAYERS.indexOf(target) < LAYERS.indexOf(layer) ? `${layer}/ imports only from the folders below it.` : null;
}

const layers = {
  create: (context) => ({
    ':matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value]'(node) {
      const message = forbiddenImport(context.filename, node.source.value);
      if (message) context.report({ node, message });
    },
  }),
};

const DIALECT_FOLDERS = ['src/sql/dialects/**', 'src/clone-provisioning/engines/!(resources)/**'];
const DIALECT_NAME = /^(postgres|pglite|duckdb|sqlite|mysql|spark|bigquery|tsql|clickhouse)$/;
// Five digits alone are also a number in a sample value, so only the classes in use count.
const SQLSTATE = /^(0[8A]|2[1-8BD]|3[DF]|4[02]|5[3-8]|P0|XX)[0-9A-Z]{3}$/;

/** Whether a literal is what a value is compared with: by an operator, a case, or `includes` on either side. */
function isCompared({ parent }) {
  const includes = (node) => node.type === 'MemberExpression' && ['includes', 'has'].includes(node.property.name);
  if (parent.type === 'ArrayExpression') return includes(parent.parent);
  if (parent.type === 'CallExpression') return includes(parent.callee);
  return parent.type === 'SwitchCase' || /^[!=]==?$/.test(parent.operator ?? '');
}

const dialectSeam = {
  create: (context) => ({
    Literal(node) {
      if (typeof node.value !== 'string') return;
      if (SQLSTATE.test(node.value)) context.report({ node, message: "Ask for the error's kind, not its SQLSTATE." });
      if (DIALECT_NAME.test(node.value) && isCompared(node))
        context.report({ node, message: 'Ask for a capability, not which dialect or engine this is.' });
    },
  }),
};

export default tseslint.config(
  { ignores: ['dist', 'release', '.tools', 'examples/*/base', 'examples/*/head', '{test,conformance}/**/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['assets/**/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['src/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      'max-lines': ['error', { max: 400 }],
    },
  },
  { files: ['test/**', 'conformance/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { plugins: { querydoc: { rules: { layers, 'dialect-seam': dialectSeam } } } },
  { files: ['src/*/**/*.ts'], rules: { 'querydoc/layers': 'error' } },
  {
    files: ['src/**/*.ts'],
    ignores: [...DIALECT_FOLDERS, 'src/clone-provisioning/engines/open-engine.ts'],
    rules: { 'querydoc/dialect-seam': 'error' },
  },
);
