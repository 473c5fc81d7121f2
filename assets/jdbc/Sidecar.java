import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Base64;
import java.util.StringJoiner;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Holds one JDBC connection for querydoc. A request is a line of a verb and its arguments in Base64, and its reply a
 * line of JSON. When its input ends, it cancels what is running and exits.
 */
public final class Sidecar {
  private static final int FETCH_SIZE = 2000;
  private static Connection connection;
  private static volatile Statement running;

  public static void main(String[] args) throws Exception {
    PrintStream replies = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
    // Drivers log to standard output.
    System.setOut(System.err);
    ExecutorService worker = Executors.newSingleThreadExecutor();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] words = line.split(" ", -1);
      if (words[0].equals("cancel")) cancel();
      else worker.execute(() -> replies.println(reply(words)));
    }
    Thread closing = new Thread(Sidecar::close);
    closing.start();
    closing.join(10_000);
    Runtime.getRuntime().halt(0);
  }

  private static void cancel() {
    try {
      Statement statement = running;
      if (statement != null) statement.cancel();
    } catch (SQLException ended) {
      // It has ended by itself, or the connection is gone.
    }
  }

  private static void close() {
    cancel();
    try {
      if (connection != null) connection.close();
    } catch (SQLException gone) {
      // There is nothing left to release.
    }
  }

  private static String reply(String[] words) {
    String[] args = Arrays.stream(words).skip(1)
        .map(word -> new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8))
        .toArray(String[]::new);
    try {
      switch (words[0]) {
        case "connect":
          return connect(args[0], args[1], args[2], args[3]);
        case "columns":
          return rows(connection.getMetaData().getColumns(null, args[0], "%", "%"), Long.MAX_VALUE, System.nanoTime());
        default:
          return query(args[0], Long.parseLong(args[1]));
      }
    } catch (Exception | LinkageError error) {
      StringJoiner causes = new StringJoiner(" ");
      for (Throwable cause = error; cause != null; cause = cause.getCause()) causes.add(cause.getClass().getName());
      String state = error instanceof SQLException ? ((SQLException) error).getSQLState() : null;
      return "{\"error\":" + json(String.valueOf(error.getMessage())) + ",\"state\":" + json(state)
          + ",\"causes\":" + json(causes.toString()) + "}";
    }
  }

  private static String connect(String url, String user, String password, String driverClass) throws Exception {
    if (!driverClass.isEmpty()) Class.forName(driverClass);
    connection = DriverManager.getConnection(url, user, password);
    return "{\"columns\":[],\"rows\":[[" + json(connection.getMetaData().getDatabaseProductName()) + ","
        + json(connection.getMetaData().getDatabaseProductVersion()) + "]]}";
  }

  private static String query(String sql, long maxRows) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      running = statement;
      statement.setFetchSize(FETCH_SIZE);
      long started = System.nanoTime();
      return statement.execute(sql) ? rows(statement.getResultSet(), maxRows, started) : "{\"columns\":[],\"rows\":[]}";
    } finally {
      running = null;
    }
  }

  private static String rows(ResultSet result, long maxRows, long started) throws SQLException {
    ResultSetMetaData shape = result.getMetaData();
    StringJoiner columns = new StringJoiner(",", "[", "]");
    for (int at = 1; at <= shape.getColumnCount(); at++) {
      columns.add("{\"name\":" + json(shape.getColumnLabel(at)) + ",\"type\":" + json(shape.getColumnTypeName(at)) + "}");
    }
    StringJoiner rows = new StringJoiner(",", "[", "]");
    long count = 0;
    boolean hasRow = result.next();
    double ms = (System.nanoTime() - started) / 1e6;
    for (; hasRow; hasRow = result.next()) {
      if (count++ >= maxRows) continue;
      StringJoiner cells = new StringJoiner(",", "[", "]");
      for (int at = 1; at <= shape.getColumnCount(); at++) cells.add(json(cell(result, at)));
      rows.add(cells.toString());
    }
    return "{\"columns\":" + columns + ",\"rows\":" + rows + ",\"count\":" + count + ",\"ms\":" + ms + "}";
  }

  private static String cell(ResultSet result, int at) throws SQLException {
    Object value = result.getObject(at);
    if (value instanceof byte[]) return Base64.getEncoder().encodeToString((byte[]) value);
    if (value instanceof java.math.BigDecimal) return ((java.math.BigDecimal) value).toPlainString();
    return value == null ? null : value.toString();
  }

  private static String json(String text) {
    if (text == null) return "null";
    StringBuilder quoted = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      if (c < ' ' || c > '~' || c == '"' || c == '\\') quoted.append(String.format("\\u%04x", (int) c));
      else quoted.append(c);
    }
    return quoted.append('"').toString();
  }
}
