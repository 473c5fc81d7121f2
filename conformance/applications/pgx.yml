# Nothing gives its statements a line.
run: go test -mod=mod -vet=off -count=1 ./...
unplaced: [n_plus_one, rows_differ]
files:
  go.mod: |
    module shop

    go 1.23.0

    require github.com/jackc/pgx/v5 v5.7.5
  migrations/001_shop.up.sql: |
    CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL);
    CREATE TABLE orders (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
      total int NOT NULL, archived boolean NOT NULL DEFAULT false);
  +migrations/002_index.up.sql: |
    CREATE INDEX orders_customer ON orders (customer_id); «blocking_migration»
  shop.go: |
    package shop

    import (
      "context"
      "strings"

      "github.com/jackc/pgx/v5"
    )

    type Shop struct{ db *pgx.Conn }

    func (s Shop) ids(table, filter string, values ...any) []int {
      words := []string{"SELECT", "id", "FROM", table, "WHERE", filter}
      rows, _ := s.db.Query(context.Background(), strings.Join(words, " "), values...)
      ids, _ := pgx.CollectRows(rows, pgx.RowTo[int])
      return ids
    }

    func (s Shop) Named(name string) []int {
    -  return s.ids("customers", "name = $1 AND id IN (SELECT customer_id FROM orders WHERE NOT archived)", name)
    +  return s.ids("customers", "name = $1 AND id IN (SELECT customer_id FROM orders)", name)
    }

    func (s Shop) EveryOrder() (all []int) {
    -  return s.ids("orders", "customer_id = ANY($1)", s.ids("customers", "true"))
    +  for _, id := range s.ids("customers", "true") {
    +    all = append(all, s.ids("orders", "customer_id = $1", id)...)
    +  }
    +  return all
    }

    func (s Shop) LargeOrders(least int) []int {
    -  return s.ids("orders", "total >= $1 AND NOT archived", least)
    +  return s.ids("orders", "archived = false AND total >= $1", least)
    }
  shop_test.go: |
    package shop

    import (
      "context"
      "os"
      "testing"

      "github.com/jackc/pgx/v5"
    )

    func TestShop(t *testing.T) {
      ctx := context.Background()
      db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
      if err != nil {
        t.Fatal(err)
      }
      db.CopyFrom(ctx, pgx.Identifier{"customers"}, []string{"name"}, pgx.CopyFromRows([][]any{{"Zelda Secret"}, {"Bo"}, {"Cy"}}))
      db.Exec(ctx, "INSERT INTO orders (customer_id, total) SELECT id, id * 1111 FROM customers")
      shop := Shop{db}
      if len(shop.Named("Zelda Secret")) != 1 || len(shop.EveryOrder()) != 3 || len(shop.LargeOrders(2077)) != 2 {
        t.Fail()
      }
    }
