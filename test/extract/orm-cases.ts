/** A file, a piece of it and what takes that piece's place, then the ORM and kind that is listed, or null for silence. */
export type OrmCase = [title: string, path: string, text: string, old: string, now: string, listed: string | null];

export const PROJECT = {
  'package.json': '{"dependencies":{"@prisma/client":"7","lodash":"4"}}',
  'pyproject.toml': 'dependencies = ["django"]',
  Gemfile: 'gem "rails"',
  'app/models/invoice.rb': 'class Invoice < ApplicationRecord\nend\n',
  'go.mod': 'require gorm.io/gorm v1',
  'composer.json': '{"require":{"laravel/framework":"12"}}',
  'app/Models/Invoice.php': '<?php',
  'Api.csproj': '<PackageReference Include="Microsoft.EntityFrameworkCore" />',
  'pom.xml': '<artifactId>spring-boot-starter-data-jpa</artifactId>',
};

const PRISMA = `import { prisma } from './db';
export async function list(tenantId: number, state?: string) {
  const title = 'Quotes';
  const filter = { tenantId };
  if (state) filter.state = state;
  const rows = await prisma.quote.findMany({
    where: filter, // only ours
    orderBy: { id: 'asc' },
  });
  await prisma.visit.deleteMany({ where: { tenantId } });
  return { title, rows: rows.filter((row) => row.total > 1), first: new Map().get('a') };
}`;
const DRIZZLE = `import { and, eq } from 'drizzle-orm';
export const quotes = pgTable('quotes', {
  id: serial('id').primaryKey(),
  state: text('state'),
});
export function list(tenant, all) {
  const parts = [eq(quotes.state, 'open')];
  if (!all) {
    parts.push(eq(quotes.tenantId, tenant));
  }
  return db
    .select()
    .from(quotes)
    .where(and(...parts))
    .limit(10)
    .then((rows) => rows.slice(1));
}`;
const COMPONENT = `import { supabase } from './client';
export function Quotes({ org }) {
  const load = async () => {
    const { data } = await supabase.from('quotes').select('*').eq('org_id', org);
    setRows(Array.from(data));
  };
  return <button className="red" onClick={() => supabase.from('quotes').delete().eq('id', 1)}>Drop</button>;
}`;
const DJANGO = `class Invoice(models.Model):
    total = models.IntegerField(null=True)

    class Meta:
        ordering = ["id"]

    def label(self):
        return "Invoice"

def invoices(request):
    """Lists Invoice.objects.all()."""
    found = Invoice.objects.all()
    if not request.user.is_staff:
        found = found.filter(tenant=request.tenant)
    terms = {"paid": False}
    terms["owner"] = request.user
    return render(request, "list.html", {"rows": found.exclude(**terms)})
`;
const RAILS = `class Invoice < ApplicationRecord
  belongs_to :account
  scope :due, -> { where(paid: false) }
  validates :title, presence: true

  def self.remind(account)
    Invoice.visible.recent.each do |invoice|
      puts "Reminding"
    end
    list = Invoice.where account_id: account.id, paid: false
    list = list.limit(5) if account.trial?
    account.invoices.overdue
    File.read("a").lines.select { |line| line.size > 1 }
  end
end
`;
const ECTO = `defmodule Shop.Invoice do
  use Ecto.Schema
  @doc """
  Calls Repo.all(Invoice).
  """
  schema "invoices" do
    field :total, :integer
  end

  def list(org) do
    Logger.info("listing")
    Invoice
    |> where([i], i.org_id == ^org)
    |> Repo.all()
    |> Enum.map(fn row -> row.id end)
  end

  def due(org) do
    from i in Invoice,
      where: i.paid == false,
      where: i.owner == ^org
  end
end
`;
const GORM = `package shop
type Invoice struct {
	ID    int \`json:"id" gorm:"primaryKey"\`
	Total int
}
func List(db *gorm.DB, org int) error {
	if err := db.
		Where("org_id = ?", org).
		Find(&rows).Error; err != nil {
		return fmt.Errorf("listing: %w", err)
	}
	return nil
}`;
const ENTITY = `@Entity
class Invoice {
  private static final int MAX = 1;
  private Long total;
  public String label() { return "Invoice"; }
}
interface Invoices extends JpaRepository<Invoice, Long> {
  List<Invoice> findByOrgAndPaid(long org, boolean paid);
  @Query(value = "SELECT 1 FROM invoices", nativeQuery = true) int one();
}`;
const EF = `class Invoices {
  async Task List(int org, List<int> ids) {
    var big = ids.Where(id => id > 1).ToList();
    var rows = await _context.Invoices
      .Where(i => i.OrgId == org)
      .ToListAsync();
    var due = from i in _context.Invoices where i.Paid == false select i;
  }
}`;
const DIESEL = `use diesel::prelude::*;
#[derive(Queryable)]
struct Invoice { total: i32 }
fn list(conn: &mut PgConnection, org: i32) {
    let big = ids.iter().filter(|id| **id > 1);
    invoices::table.filter(invoices::org_id.eq(org)).load::<Invoice>(conn)
}
#[cfg(test)]
mod tests {
    fn clear() { diesel::delete(drafts::table).execute(conn); }
}`;
const SCHEMA = 'generator client {\n  provider = "a"\n}\nmodel Quote {\n  id Int @id // the key\n  state String\n}\n';
const MAPPER = `<?xml version="1.0"?>
<mapper namespace="Invoices">
  <!-- all of them -->
  <select id="list">SELECT * FROM invoices <where><if test="org != null">org = #{org}</if></where></select>
</mapper>`;

// prettier-ignore
export const CASES: OrmCase[] = [
  ['a filter lost from a variable', 'a.ts', PRISMA, '{ tenantId };', '{};', 'Prisma call'],
  ['the condition of a part', 'a.ts', PRISMA, 'if (state)', 'if (!state)', 'Prisma call'],
  ['a removed call', 'a.ts', PRISMA, 'await prisma.visit.deleteMany({ where: { tenantId } });', '', 'Prisma call'],
  ['a comment in a call', 'a.ts', PRISMA, 'only ours', 'just ours', null],
  ['layout and quotes', 'a.ts', PRISMA, "{ id: 'asc' },\n", '{\n id: "asc",\n }', null],
  ['an array filter', 'a.ts', PRISMA, 'total > 1', 'total > 2', null],
  ['Map.get', 'a.ts', PRISMA, "get('a')", "get('b')", null],
  ['a constant that no call uses', 'a.ts', PRISMA, "'Quotes'", "'Offers'", null],
  ['a renamed function', 'a.ts', PRISMA, 'function list', 'function all', null],
  ['a test', 'a.test.ts', PRISMA, '{ tenantId };', '{};', null],
  ['a fixture', 'fixtures/a.ts', PRISMA, '{ tenantId };', '{};', null],
  ['lodash', 'a.ts', "import knex from 'knex';\n_.orderBy(_.filter(rows, { a: 1 }), 'a');", "'a')", "'b')", null],
  ['a call in a string', 'a.ts', 'log("prisma.quote.findMany(1)");', '(1)', '(2)', null],
  ['raw SQL', 'a.ts', 'prisma.$queryRaw`SELECT 1 FROM quotes`;', '1', '2', null],
  ['an ORM that the project lacks', 'a.ts', 'User.findOne({ name: 1 });', '1', '2', null],
  ['a field', 'schema.prisma', SCHEMA, 'String', 'String?', 'Prisma model'],
  ['a generator', 'schema.prisma', SCHEMA, '"a"', '"b"', null],
  ['a comment in a model', 'schema.prisma', SCHEMA, 'the key', 'its key', null],
  ['a lost part', 'a.ts', DRIZZLE, 'parts.push(eq(quotes.tenantId, tenant));', '', 'Drizzle call'],
  ['one line of a chain', 'a.ts', DRIZZLE, 'limit(10)', 'limit(20)', 'Drizzle call'],
  ['a column', 'a.ts', DRIZZLE, "text('state')", "text('state').notNull()", 'Drizzle model'],
  ['what is done with the rows', 'a.ts', DRIZZLE, 'slice(1)', 'slice(2)', null],
  ['a lost filter', 'a.tsx', COMPONENT, ".eq('org_id', org)", '', 'supabase-js call'],
  ['a call in a handler', 'a.tsx', COMPONENT, ".eq('id', 1)", '', 'supabase-js call'],
  ['markup around a call', 'a.tsx', COMPONENT, '"red"', '"blue"', null],
  ['a script of a component', 'a.vue', "<p>a</p>\n<script setup>\nsupabase.from('a').select().eq('org', 1)\n</script>", ".eq('org', 1)", '', 'supabase-js call'],
  ['a lost filter', 'a.js', "knex('quotes').where({ org }).first();", '.where({ org })', '', 'Knex call'],
  ['a migration', 'migrations/001_a.js', "exports.up = (knex) => knex.schema.createTable('a', (t) => {\n t.text('b');\n});", "text('b')", "integer('b')", 'Knex migration'],
  ['a migration of raw SQL', 'migrations/001_a.js', "exports.up = (knex) => knex.raw('CREATE TABLE a (b int)');", 'int', 'text', null],
  ['a callback', 'a.ts', "db.selectFrom('a').$if(mine, (q) => { return q.where('org', '=', org); }).execute();", "'='", "'<>'", 'Kysely call'],
  ['a lost filter', 'a.js', "require('sequelize');\nQuote.findAll({ where: { org, open } });", 'org, ', '', 'Sequelize call'],
  ['a migration', 'a.js', "queryInterface.addColumn('a', 'b', { allowNull: true });", 'true', 'false', 'Sequelize migration'],
  ['a step', 'a.ts', "import 'typeorm';\nfunction f() {\n const qb = repo.createQueryBuilder('q');\n qb.andWhere('q.org = :org', { org });\n}", " qb.andWhere('q.org = :org', { org });", '', 'TypeORM call'],
  ['a column', 'a.ts', "import 'typeorm';\n@Entity()\nexport class A {\n @Column() b: string;\n}", 'string', 'number', 'TypeORM model'],
  ['a lost filter', 'a.ts', "import '@mikro-orm/core';\nem.find(Quote, { org });", '{ org }', '{}', 'MikroORM call'],
  ['a lost filter', 'a.js', "require('objection');\nQuote.query().findOne({ org });", '{ org }', '{}', 'Objection call'],
  ['a field', 'a.py', DJANGO, 'null=True', '', 'Django model'],
  ['an option of a model', 'a.py', DJANGO, '["id"]', '["-id"]', 'Django model'],
  ['the condition of a step', 'a.py', DJANGO, 'is_staff', 'is_active', 'Django call'],
  ['a step whose result is dropped', 'a.py', DJANGO, 'found = found.', 'found.', 'Django call'],
  ['a lost key', 'a.py', DJANGO, '    terms["owner"] = request.user\n', '', 'Django call'],
  ['a method of a model', 'a.py', DJANGO, '"Invoice"', '"Bill"', null],
  ['a docstring', 'a.py', DJANGO, 'all()."', 'none()."', null],
  ['a template beside a call', 'a.py', DJANGO, 'list.html', 'all.html', null],
  ['a migration', 'migrations/0002_a.py', 'class Migration(migrations.Migration):\n    operations = [migrations.RemoveField("a", "b")]\n', '"b"', '"c"', 'Django migration'],
  ['a lost filter', 'a.py', 'import sqlalchemy\nsession.scalars(select(Quote).where(Quote.org == org))', '.where(Quote.org == org)', '', 'SQLAlchemy call'],
  ['a field of SQLModel', 'a.py', 'import sqlmodel\nclass A(SQLModel, table=True):\n    b: str\n', 'str', 'int', 'SQLAlchemy model'],
  ['a migration', 'a.py', 'from alembic import op\ndef upgrade():\n    op.drop_column("a", "b")\n', '"b"', '"c"', 'Alembic migration'],
  ['a lost filter', 'a.py', 'import peewee\nQuote.select().where(Quote.org == org)', '.where(Quote.org == org)', '', 'Peewee call'],
  ['a lost scope', 'a.rb', RAILS, '.visible', '', 'ActiveRecord call'],
  ['a scope of an association', 'a.rb', RAILS, '.overdue', '', 'ActiveRecord call'],
  ['an argument with no brackets', 'a.rb', RAILS, 'id, paid: false', 'id', 'ActiveRecord call'],
  ['a modifier', 'a.rb', RAILS, 'if account', 'unless account', 'ActiveRecord call'],
  ['a scope', 'a.rb', RAILS, '(paid: false)', '(paid: nil)', 'ActiveRecord model'],
  ['the block that gets the rows', 'a.rb', RAILS, 'Reminding', 'Telling', null],
  ['Enumerable', 'a.rb', RAILS, 'size > 1', 'size > 2', null],
  ['a migration', 'db/migrate/001_a.rb', 'class A < ActiveRecord::Migration[7.0]\n def change\n  create_table :a do |t|\n   t.text :b\n  end\n end\nend', ':b', ':c', 'ActiveRecord migration'],
  ['a lost filter', 'a.rb', 'DB[:quotes].where(org: org).all', '.where(org: org)', '', 'Sequel call'],
  ['a line of a pipeline', 'a.ex', ECTO, '    |> where([i], i.org_id == ^org)\n', '', 'Ecto call'],
  ['a keyword query', 'a.ex', ECTO, ',\n      where: i.owner == ^org', '', 'Ecto call'],
  ['a field', 'a.ex', ECTO, ':integer', ':decimal', 'Ecto model'],
  ['a log line', 'a.ex', ECTO, 'listing', 'reading', null],
  ['a doc', 'a.ex', ECTO, 'all(Invoice)', 'one(Invoice)', null],
  ['Enum', 'a.ex', ECTO, 'row.id', 'row.total', null],
  ['a lost filter', 'a.go', GORM, '\t\tWhere("org_id = ?", org).\n', '', 'GORM call'],
  ['a field with no tag', 'a.go', GORM, 'Total int', 'Total string', 'GORM model'],
  ['an error text', 'a.go', GORM, 'listing', 'reading', null],
  ['a lost filter', 'a.go', 'package a\nimport "shop/ent"\nfunc f() { c.Quote.Query().Where(quote.Org(org)).All(ctx) }', '.Where(quote.Org(org))', '', 'ent call'],
  ['a lost filter', 'a.go', 'package a\nimport "github.com/uptrace/bun"\nfunc f() { c.NewSelect().Where("org = ?", org).Scan(ctx) }', '.Where("org = ?", org)', '', 'Bun call'],
  ['a lost filter', 'a.go', 'package a\nimport sq "github.com/Masterminds/squirrel"\nfunc f() { sq.Select("a").From("b").Where(sq.Eq{"org": org}) }', '"org": org', '', 'squirrel call'],
  ['a field with no annotation', 'A.java', ENTITY, 'Long total', 'Integer total', 'JPA model'],
  ['a derived query', 'A.java', ENTITY, 'OrgAndPaid', 'Paid', 'JPA model'],
  ['a method of an entity', 'A.java', ENTITY, '"Invoice"', '"Bill"', null],
  ['a constant of an entity', 'A.java', ENTITY, 'MAX = 1', 'MAX = 2', null],
  ['a native query', 'A.java', ENTITY, 'SELECT 1', 'SELECT 2', null],
  ['a lost filter', 'A.java', 'import org.jooq.*;\nclass A { void f() { dsl.selectFrom(QUOTE).where(QUOTE.ORG.eq(org)).fetch(); } }', '.where(QUOTE.ORG.eq(org))', '', 'jOOQ call'],
  ['a test of a mapper', 'a.xml', MAPPER, 'org != null', 'false', 'MyBatis call'],
  ['a comment of a mapper', 'a.xml', MAPPER, 'all of them', 'each', null],
  ['a lost filter', 'A.kt', 'import org.jetbrains.exposed.sql.*\nfun f() {\n  Quotes.selectAll().where { (Quotes.org eq org) and open }\n}\n', ' and open', '', 'Exposed call'],
  ['a lost filter', 'A.cs', EF, '      .Where(i => i.OrgId == org)\n', '', 'Entity Framework call'],
  ['query syntax', 'A.cs', EF, 'where i.Paid == false ', '', 'Entity Framework call'],
  ['LINQ on a list', 'A.cs', EF, 'id > 1', 'id > 2', null],
  ['a template', 'a.blade.php', '<p>{{ Invoice::count() }} old</p>', 'old', 'new', null],
  ['a filter handed to a wrapper', 'a.ts', 'const where: Prisma.QuoteWhereInput = { org, open };', 'org, ', '', 'Prisma call'],
  ['a lost scope', 'a.php', '<?php function f() { return Invoice::visible()->latest(); }', 'visible()->', '', 'Eloquent call'],
  ['a migration', 'a.php', "<?php Schema::table('a', function ($t) { $t->text('b'); });", "'b'", "'c'", 'Eloquent migration'],
  ['a lost filter', 'a.php', "<?php use Doctrine\\ORM\\Query;\n$this->createQueryBuilder('q')->andWhere('q.org = :org');", "->andWhere('q.org = :org')", '', 'Doctrine call'],
  ['a lost filter', 'a.rs', DIESEL, '.filter(invoices::org_id.eq(org))', '', 'Diesel call'],
  ['a field', 'a.rs', DIESEL, 'total: i32', 'total: i64', 'Diesel model'],
  ['an iterator', 'a.rs', DIESEL, 'id > 1', 'id > 2', null],
  ['a test beside the code', 'a.rs', DIESEL, 'drafts', 'notes', null],
  ['a lost filter', 'a.rs', 'use sea_orm::*;\nfn f() { Quote::find().filter(Column::Org.eq(org)).all(db) }', '.filter(Column::Org.eq(org))', '', 'SeaORM call'],
];
