import java.math.BigDecimal;
import java.sql.*;

/** Uses pgjdbc on the server at a loopback port, and prints what it sees. */
public class Jdbc {
    static void print(ResultSet rows) throws SQLException {
        while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                String name = rows.getMetaData().getColumnLabel(i);
                boolean isSize = name.equalsIgnoreCase("pages") || name.equalsIgnoreCase("cardinality");
                System.out.print(isSize ? "" : (rows.getObject(i) instanceof byte[] b ? b.length : rows.getObject(i) instanceof Array a ? java.util.Arrays.toString((Object[]) a.getArray()) : rows.getObject(i)) + "|");
            }
            System.out.println();
        }
    }

    public static void main(String[] args) throws Exception {
        try (Connection conn = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + args[0] + "/lakehouse", "postgres", "")) {
            DatabaseMetaData meta = conn.getMetaData();
            System.out.println(meta.getDatabaseMajorVersion() + " " + meta.getMaxTableNameLength() + " " + meta.getMaxColumnsInIndex() + " "
                + meta.getDefaultTransactionIsolation() + " " + meta.getSQLKeywords().length() + " " + conn.getSchema() + " " + conn.isValid(5));
            print(meta.getSchemas());
            print(meta.getTables(null, "sales", "%", null));
            print(meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}));
            print(meta.getColumns(null, "sales", "%", "%"));
            print(meta.getPrimaryKeys(null, "sales", "orders"));
            print(meta.getIndexInfo(null, "sales", "orders", false, true));
            print(meta.getBestRowIdentifier(null, "sales", "orders", 0, true));
            print(meta.getImportedKeys(null, "sales", "orders"));
            print(meta.getFunctions(null, "sales", "%"));
            print(meta.getProcedures(null, "sales", "%"));
            print(meta.getFunctionColumns(null, "sales", "%", "%"));
            print(meta.getUDTs(null, "sales", "%", new int[] {Types.DISTINCT}));
            System.out.println(meta.getTypeInfo().next() + " " + meta.getCatalogs().next() + " " + meta.getTablePrivileges(null, "sales", "%").next()
                + " " + meta.getColumnPrivileges(null, "sales", "orders", "%").next());

            PreparedStatement query = conn.prepareStatement("SELECT * FROM sales.orders WHERE id IN (0, ?) OR region = ? AND day < ? AND amount > ? ORDER BY id");
            for (int run = 0; run < 7; run++) {
                query.setInt(1, run);
                query.setString(2, "r1");
                query.setDate(3, Date.valueOf("2024-01-09"));
                query.setBigDecimal(4, new BigDecimal("5.5"));
                print(query.executeQuery());
            }
            ResultSetMetaData columns = query.getMetaData();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                System.out.println(columns.getColumnTypeName(i) + " " + columns.getTableName(i) + " " + columns.isNullable(i) + " " + columns.getPrecision(i));
            }

            conn.setAutoCommit(false);
            PreparedStatement insert = conn.prepareStatement("INSERT INTO notes VALUES (?, 'x')");
            for (int i = 0; i < 3; i++) {
                insert.setInt(1, i);
                insert.addBatch();
            }
            System.out.println(java.util.Arrays.toString(insert.executeBatch()));
            Statement first = conn.createStatement(), second = conn.createStatement();
            first.setFetchSize(7);
            second.setFetchSize(2);
            ResultSet orders = first.executeQuery("SELECT id FROM sales.orders ORDER BY id");
            orders.next();
            print(second.executeQuery("SELECT * FROM notes ORDER BY n"));
            print(orders);
            first.setQueryTimeout(1);
            try {
                first.executeQuery("SELECT pg_sleep(30)");
            } catch (SQLException e) {
                System.out.println(e.getSQLState());
            }
            conn.rollback();
        }
    }
}
