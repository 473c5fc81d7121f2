const assert = require('node:assert');
const { after, before, test } = require('node:test');
const { knex, titlesBy, authorsWithPosts } = require('./blog');

before(async () => {
  await knex('authors').insert([{ name: 'Ada' }, { name: 'Bo' }, { name: 'Cy' }]);
  await knex('posts').insert({ author_id: 1, title: 'Hello' });
});
after(() => knex.destroy());

test("lists an author's titles", async () => assert.deepEqual(await titlesBy(1), ['Hello']));

test('gives each author their posts', async () => {
  const counts = (await authorsWithPosts()).map(({ posts }) => posts.length);
  assert.deepEqual(counts, [1, 0, 0]);
});
