exports.up = async (knex) => {
  await knex.schema.createTable('authors', (table) => {
    table.increments();
    table.text('name').notNullable();
  });
  await knex.schema.createTable('posts', (table) => {
    table.increments();
    table.integer('author_id').notNullable().references('authors.id');
    table.text('title').notNullable();
    table.boolean('draft').notNullable().defaultTo(false);
  });
};

exports.down = (knex) => knex.schema.dropTable('posts').dropTable('authors');
