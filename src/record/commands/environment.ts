/** querydoc's own settings and credentials, and the files through which a step of GitHub Actions steers the next. */
const OURS =
  /^(QUERYDOC_|OPENAI_|INPUT_|ACTIONS_)|^(GH|GITHUB)_(\w*TOKEN|ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)$|^(APP_ID|PRIVATE_KEY(_PATH)?|WEBHOOK_SECRET|REDIS_URL)$/;
/** Names that lead a client to a database, such as PGHOST, DB_PASSWORD or TEST_DATABASE_URL. */
const DATABASE_NAME =
  /^PG[A-Z]|(^|_)(DB|PG|DATABASE|DATASOURCE|POSTGRES(QL)?|MYSQL)_(\w+_)?(URL|URI|DSN|HOST(NAME)?|SERVER|PORT|USER(NAME)?|PASS(WORD)?)$/i;
const DATABASE_ADDRESS = /\b(jdbc:|(postgres(ql)?|mysql2?|mariadb|sqlserver|mssql|mongodb)(\+\w+)?:\/\/)|\bdbname=/i;
const SECRET_NAME = /TOKEN|SECRET|PASSW|KEY|CREDENTIAL/i;
/** Shorter values, such as `true`, turn up in text that has nothing to do with them. */
const MIN_SECRET_LENGTH = 8;

type Variable = [name: string, value: string];

function variablesOf(env: NodeJS.ProcessEnv): Variable[] {
  return Object.entries(env).map(([name, value = '']) => [name, value]);
}

function secretsAmong(variables: Variable[]): string[] {
  return variables
    .filter(([name, value]) => SECRET_NAME.test(name) && value.length >= MIN_SECRET_LENGTH)
    .map(([, value]) => value);
}

/** The caller's environment without querydoc's secrets, under whatever name, and without a way to any database. */
export function inheritedEnvironment(env = process.env): Record<string, string> {
  const variables = variablesOf(env);
  const ourSecrets = secretsAmong(variables.filter(([name]) => OURS.test(name)));
  const isWithheld = ([name, value]: Variable): boolean =>
    OURS.test(name) ||
    DATABASE_NAME.test(name) ||
    DATABASE_ADDRESS.test(value) ||
    ourSecrets.some((secret) => value.includes(secret));
  return Object.fromEntries(variables.filter((variable) => !isWithheld(variable)));
}

/** `text` with the values of secret variables starred out. */
export function withoutSecrets(text: string, env: NodeJS.ProcessEnv): string {
  return secretsAmong(variablesOf(env)).reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}
