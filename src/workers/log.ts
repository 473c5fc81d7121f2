import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from 'pino';

const SECRET_NAMES = ['WEBHOOK_SECRET', 'OPENAI_API_KEY'];
const SECRET_SHAPES: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*KEY-----.*?-----END [A-Z ]*KEY-----/g, '[key]'],
  // An installation token may be `ghs_APPID_JWT`, of any length.
  [/\b(?:gh[pousr]|github_pat)_[\w.-]+|\beyJ[\w-]+\.[\w-]+\.[\w-]+/g, '[token]'],
  [/(?<=:\/\/[^\s"/:@]*:)[^\s"/]+(?=@)|(?<=[?&](?:token|password)=)[^\s"&\\]+/g, '[secret]'],
];

/** One JSON object a line. Secrets are struck from the finished line, so no field can carry one. */
export function createLog(
  level: string,
  env: NodeJS.ProcessEnv,
  stream: DestinationStream = destination({ sync: true }),
): Logger {
  // A very short value would match the log's own words.
  const values = SECRET_NAMES.map((name) => JSON.stringify(env[name] ?? '').slice(1, -1)).filter(
    (value) => value.length >= 8,
  );
  const strike = (line: string): string => {
    const shaped = SECRET_SHAPES.reduce((text, [shape, mark]) => text.replace(shape, mark), line);
    return values.reduce((text, value) => text.replaceAll(value, '[secret]'), shaped);
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, formatters, timestamp: stdTimeFunctions.isoTime, hooks: { streamWrite: strike } }, stream);
}
