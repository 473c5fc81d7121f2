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
const DRIVERS = /^(pg|pg-.*|@electric-sql.*|@duckdb.*)$/;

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

export default tseslint.config(
  { ignores: ['dist', '.tools', 'examples/*/base', 'examples/*/head', '{test,conformance}/**/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['assets/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['src/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      'max-lines': ['error', { max: 400 }],
    },
  },
  { files: ['test/**', 'conformance/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { files: ['src/*/**/*.ts'], plugins: { querydoc: { rules: { layers } } }, rules: { 'querydoc/layers': 'error' } },
);
