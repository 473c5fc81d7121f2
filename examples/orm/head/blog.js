const knex = require('knex')(require('./knexfile'));

function titlesBy(authorId) {
  return knex('posts').where({ author_id: authorId }).pluck('title');
}

async function authorsWithPosts() {
  const authors = await knex('authors').orderBy('name');
  for (const author of authors) author.posts = await knex('posts').where({ author_id: author.id });
  return authors;
}

module.exports = { knex, titlesBy, authorsWithPosts };
