# Its statements are put together at run time, and carry sqlcommenter's tags.
migrate: java -cp "$JDBC" Migrate.java
run: javac -d out src/main/Shop.java src/test/ShopTest.java && java -ea -cp "$JDBC:out" ShopTest
files:
  Migrate.java: |
    import java.nio.file.*;
    import java.sql.*;

    public class Migrate {
      public static void main(String[] args) throws Exception {
        var env = System.getenv();
        var url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
          for (var file : Files.list(Path.of("migrations")).sorted().toList()) db.createStatement().execute(Files.readString(file));
        }
      }
    }
  migrations/001_shop.sql: |
    CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL);
    CREATE TABLE orders (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
      total int NOT NULL, archived boolean NOT NULL DEFAULT false);
  +migrations/002_index.sql: |
    CREATE INDEX orders_customer ON orders (customer_id); «blocking_migration»
  src/main/Shop.java: |
    import java.sql.*;
    import java.util.*;

    public record Shop(Connection db) {
      List<Integer> ordersOf(int customer) throws SQLException {
    -    return ids("orders", List.of("customer_id = ?", "NOT archived"), customer);
    +    return ids("orders", List.of("customer_id = ?"), customer); «rows_differ»
      }

      List<Integer> everyOrder() throws SQLException {
        var customers = ids("customers", List.of("true"));
    -    return ids("orders", List.of("customer_id = ANY(?)"), db.createArrayOf("int", customers.toArray()));
    +    var all = new ArrayList<Integer>();
    +    for (int id : customers) all.addAll(ids("orders", List.of("customer_id = ?"), id)); «n_plus_one»
    +    return all;
      }

      List<Integer> largeOrders(int least) throws SQLException {
    -    return ids("orders", List.of("total >= ?", "NOT archived"), least);
    +    return ids("orders", List.of("archived = false", "total >= ?"), least);
      }

      private List<Integer> ids(String table, List<String> filters, Object... values) throws SQLException {
        var caller = new Throwable().getStackTrace()[1];
        var tag = "/*file='%s%%3A%d'*/".formatted(caller.getFileName(), caller.getLineNumber());
        var words = List.of("SELECT", "id", "FROM", table, "WHERE", String.join(" AND ", filters), tag);
        var statement = db.prepareStatement(String.join(" ", words));
        for (int at = 0; at < values.length; at++) statement.setObject(at + 1, values[at]);
        var ids = new ArrayList<Integer>();
        for (var rows = statement.executeQuery(); rows.next(); ) ids.add(rows.getInt(1));
        return ids;
      }
    }
  src/test/ShopTest.java: |
    import java.sql.*;

    public class ShopTest {
      public static void main(String[] args) throws Exception {
        var env = System.getenv();
        var url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
          db.createStatement().execute("INSERT INTO customers (name) VALUES ('Zelda Secret'), ('Bo'), ('Cy')");
          db.createStatement().execute("INSERT INTO orders (customer_id, total) SELECT id, id * 1111 FROM customers");
          var shop = new Shop(db);
          // After five calls the driver prepares a statement by name, and sends its values in binary.
          for (int call = 0; call < 7; call++) assert shop.ordersOf(1).size() == 1;
          assert shop.everyOrder().size() == 3;
          assert shop.largeOrders(2077).size() == 2;
        }
      }
    }
