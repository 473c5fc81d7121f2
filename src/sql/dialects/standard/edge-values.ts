import type { Column } from '../../catalog.js';

const series = (make: (n: number) => string): string[] => [1, 2, 3, 4, 5].map(make);
const SAMPLES: [RegExp, (type: Pick<Column, 'maxLength'>) => string[]][] = [
  [/^bool/i, () => ['false', 'true']],
  [/^uuid$/i, () => series((n) => `00000000-0000-0000-0000-00000000000${n}`)],
  [/^time/i, () => ['00:00:00', '09:00:00', '12:00:00', '12:30:00', '17:00:00', '23:59:59', '23:59:59.5']],
  [
    /^interval$/i,
    () => ['1 day', '2 days', '01:00:00', '00:01:00', '00:00:00', '1 mon', '31 days', '-1 days', '25:00:00'],
  ],
  [/^(bytea|blob)$/i, () => ['a', 'b', 'c', '', 'a'.repeat(16), 'a'.repeat(20), 'a'.repeat(32), 'b'.repeat(32)]],
  [/^(inet|cidr)$/, () => [...series((n) => `10.0.0.${n}`), '10.0.0.0/24', '192.168.0.1', '::1']],
  [/^macaddr/, () => series((n) => `00:00:00:00:00:0${n}`)],
  [/^money$/, () => ['1', '2', '3', '0', '4', '-1', '10', '7', '100', '-3', '1000', '0.5']],
  [/^(bit|varbit)$/, ({ maxLength }) => ['0', '1'].map((bit) => bit.repeat(maxLength ?? 1))],
  [/^(vector|halfvec)$/, ({ maxLength }) => series((n) => `[${n}${',1'.repeat((maxLength ?? 3) - 1)}]`)],
  [/^(tsvector|tsquery|ltree|lquery)$/, () => ['a', 'b', 'a.b', 'a b', 'a.b.c', '']],
  [/^hstore$/, () => ['', 'a=>1', 'a=>NULL', 'a=>1,b=>2']],
  [/^xml$/, () => ['<a/>', '<a>1</a>']],
  [/^(point|geometry|geography)$/, () => [...series((n) => `(${n},1)`), ...series((n) => `POINT(${n} 1)`)]],
];

export function edgeValues(type: Pick<Column, 'baseType' | 'maxLength'>): string[] | null {
  return SAMPLES.find(([pattern]) => pattern.test(type.baseType))?.[1](type) ?? null;
}
