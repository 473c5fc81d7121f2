export type DateOrder = 'day first' | 'month first';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const YEAR_FIRST = /^(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)(.*)$|^(\d{4})(\d\d)(\d\d)()$/;
const YEAR_LAST = /^(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)$/;
const DAY_THEN_NAME = /^(?:[a-z]+,? )?(\d\d?)(?:st|nd|rd|th|\.)?[ /-]?([a-z]{3,9})\.?,?[ /-]?(\d{4}|\d\d)(?!\d)(.*)$/i;
const NAME_THEN_DAY = /^(?:[a-z]+,? )?([a-z]{3,9})\.?[ /-](\d\d?)(?:st|nd|rd|th)?,?[ /-](\d{4}|\d\d)(?![\d:])(.*)$/i;
const CLOCK = /^(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?(.*)$/i;
/** Day 0 of a spreadsheet's serial dates. */
const SERIAL_EPOCH = Date.UTC(1899, 11, 30);

export function plainTime(text: string): string {
  const [, hour, minute, second = ':00', half, zone = ''] = CLOCK.exec(text) ?? [];
  if (!hour) return text;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  return `${String(hours).padStart(2, '0')}:${minute}${second}${/^[a-z]{2}/i.test(zone) ? ' ' : ''}${zone}`;
}

function iso(year = '', month: string | number = '', day = '', rest = ''): string {
  const century = year.length > 2 ? '' : Number(year) < 70 ? '20' : '19';
  const time = plainTime(rest.replace(/^(T|,? +(at )?)/, ''));
  return `${century}${year}-${String(month).padStart(2, '0')}-${day.padStart(2, '0')}${time && ` ${time}`}`;
}

/** The order that a date such as 25/12/2024 can only have. */
export function orderShownBy(text: string): DateOrder | null {
  const [, first, , second] = YEAR_LAST.exec(text) ?? [];
  if (Number(first) > 12 === Number(second) > 12) return null;
  return Number(first) > 12 ? 'day first' : 'month first';
}

/** A date or timestamp in ISO order. Null when it depends on an order that is not known. Other text is kept. */
export function plainDate(text: string, order: DateOrder | null): string | null {
  let parts: (string | undefined)[] | undefined = YEAR_FIRST.exec(text)
    ?.slice(1)
    .filter((part) => part !== undefined);
  if (parts) return iso(...(parts as [string]));
  if ((parts = YEAR_LAST.exec(text)?.slice(1))) {
    const [first, mark, second, year, rest] = parts;
    // Nobody writes the month first with dots.
    const known =
      order ?? orderShownBy(text) ?? (mark === '.' || Number(first) === Number(second) ? 'day first' : null);
    return known && (known === 'day first' ? iso(year, second, first, rest) : iso(year, first, second, rest));
  }
  const byName = NAME_THEN_DAY.exec(text);
  const [day, name = '', year, rest] = byName
    ? [byName[2], byName[1], byName[3], byName[4]]
    : (DAY_THEN_NAME.exec(text)?.slice(1) ?? []);
  const month = MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1;
  if (month > 0) return iso(year, month, day, rest);
  if (!/^\d{5}([.,]\d+)?$/.test(text)) return text;
  const moment = new Date(SERIAL_EPOCH + Math.round(Number(text.replace(',', '.')) * 86_400) * 1000);
  return moment.toISOString().slice(0, 19).replace('T', ' ').replace(' 00:00:00', '');
}
