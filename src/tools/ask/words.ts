const FILLER = new Set(
  `a an the of in on at to for from by with and or not no is are was were be been has have had do does did what which who whom
   whose how many much when where why that this these those it its their there they each every all any per most least top show list
   give find get me us our we i you than more less never ever number id`.split(/\s+/),
);

/** Words that people use for one another when they ask about business data. */
const SYNONYMS = [
  'customer client buyer shopper member patron',
  'user account person people member',
  'staff employee worker clerk manager',
  'product item article goods sku',
  'order purchase bought sale sold',
  'payment paid pay revenue income spent spend earn earned sale invoice money',
  'category genre kind type class',
  'store shop branch outlet',
  'inventory stock copy',
  'film movie',
  'country nation',
  'city town',
  'supplier vendor',
  'company organization organisation org',
  'author writer wrote',
].map((group) => group.split(' ').map(stem));

/** Cuts English endings, so that "rentals", "rented" and "rent" meet. */
export function stem(word: string): string {
  const singular = word
    .replace(/(?<=..)(ies|ie|y)$/, 'i')
    .replace(/(?<=ss|ch|sh|x)es$/, '')
    .replace(/(?<=..[^su])s$/, '');
  return singular.replace(/(?<=...)(ing|ed|al|ment|or|er)$/, '').replace(/(?<=...)e$/, '');
}

/** The stems in a question or a name, through snake_case and camelCase. */
export function stemsOf(text: string): string[] {
  const words =
    text
      .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? [];
  return [...new Set(words.filter((word) => word.length > 1 && !FILLER.has(word)).map(stem))];
}

export function synonymsOf(word: string): string[] {
  return SYNONYMS.filter((group) => group.includes(word))
    .flat()
    .filter((other) => other !== word);
}
