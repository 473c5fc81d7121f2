const knex = require('knex')(require('./knexfile'));

function titlesBy(authorId) {
  return knex('posts').where({ author_id: authorId, draft: false }).pluck('title');
}

async function authorsWithPosts() {
  const authors = await knex('authors').orderBy('name');
  const ids = authors.map(({ id }) => id);
  const posts = await knex('posts').whereIn('author_id', ids);
  return authors.map((author) => ({ ...author, posts: posts.filter((post) => post.author_id === author.id) }));
}

module.exports = { knex, titlesBy, authorsWithPosts };
