import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Each folder imports only from those after it.
const LAYERS = [
  'cli',
  'app',
  'workers',
  'server',
  'github',
  'review',
  'optimize',
  'verify',
  'clone-provisioning',
  'extract',
  'sql',
  'schemas',
];
const DRIVERS = '^(pg|pg-.*|@electric-sql.*|@duckdb.*)$';

function forbiddenImports(layer) {
  const above = LAYERS.slice(0, LAYERS.indexOf(layer));
  const rules = [];
  if (above.length)
    rules.push([`^(\\.\\.\\u002F)+(${above.join('|')})\\u002F`, `${layer}/ imports only from the folders below it.`]);
  if (layer !== 'clone-provisioning') rules.push([DRIVERS, 'Only clone-provisioning/ imports a database driver.']);
  if (layer === 'app')
    rules.push([
      '^(\\.\\.\\u002F)+(?!schemas\\u002F|workers\\u002Fqueue|\\.\\.)',
      'app/ imports only the queue and schemas.',
    ]);
  return rules.map(([pattern, message]) => ({
    selector: `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=/${pattern}/]`,
    message,
  }));
}

export default tseslint.config(
  { ignores: ['dist', '.tools', 'examples/*/base', 'examples/*/head', 'test/**/fixtures'] },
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
  { files: ['test/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  ...LAYERS.map((layer) => ({
    files: [`src/${layer}/**/*.ts`],
    rules: { 'no-restricted-syntax': ['error', ...forbiddenImports(layer)] },
  })),
);
