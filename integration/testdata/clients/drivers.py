"""Uses one Python driver on the server at a loopback port, and prints what it sees."""
import asyncio
import datetime
import decimal
import sys

PORT = int(sys.argv[2])
LOGIN = {"host": "127.0.0.1", "port": PORT, "user": "postgres", "database": "lakehouse"}
DAY, AMOUNT = datetime.date(2024, 1, 5), decimal.Decimal("7.5")


def use_psycopg2():
    import psycopg2

    conn = psycopg2.connect(**LOGIN)
    conn.set_session(isolation_level="REPEATABLE READ", readonly=True)
    cursor = conn.cursor()
    cursor.execute("SELECT id, amount, at, tags, ok FROM sales.orders WHERE id = ANY(%s) OR day < %s AND amount < %s ORDER BY id", ([0, 9], DAY, AMOUNT))
    print(cursor.description, *cursor, sep="\n")
    named = conn.cursor("named")
    named.execute("SELECT id FROM sales.orders ORDER BY id")
    named.scroll(100)
    print(named.fetchmany(3), len(named.fetchall()))
    try:
        cursor.execute("DELETE FROM notes")
    except psycopg2.Error as error:
        print(error.pgcode, error.diag.message_primary)


async def with_asyncpg():
    import asyncpg

    async with asyncpg.create_pool(min_size=1, max_size=1, **LOGIN) as pool:
        print(*await pool.fetch("SELECT * FROM sales.orders WHERE id = ANY($1::int[]) OR day < $2 AND amount < $3 ORDER BY id", [0, 9], DAY, AMOUNT), sep="\n")
        print(await pool.fetchrow("SELECT $1::interval * 2, $2::jsonb, ROW(1, 'a'::text), ARRAY[1.5]", datetime.timedelta(1, 2), '{"a":1}'))
        async with pool.acquire() as conn:
            transaction = conn.transaction()
            await transaction.start()
            await conn.executemany("INSERT INTO notes VALUES ($1, $2)", [(i, str(i)) for i in range(5)])
            print(await conn.copy_records_to_table("notes", records=[(9, None)]))
            print([tuple(row) async for row in conn.cursor("SELECT * FROM notes ORDER BY n", prefetch=2)])
            await transaction.rollback()


def use_asyncpg():
    asyncio.run(with_asyncpg())


def use_sqlalchemy():
    import sqlalchemy as sa

    engine = sa.create_engine(f"postgresql://postgres@127.0.0.1:{PORT}/lakehouse")
    inspector = sa.inspect(engine)
    print(inspector.get_schema_names(), inspector.get_table_names("sales"), inspector.get_view_names("sales"), inspector.get_foreign_table_names())
    print(inspector.has_table("notes"), inspector.has_table("none"), inspector.get_sequence_names(), inspector.get_enums())
    for part in "columns pk_constraint foreign_keys indexes unique_constraints check_constraints table_comment".split():
        print(part, getattr(inspector, "get_" + part)("orders", "sales"))
    metadata = sa.MetaData()
    orders = sa.Table("orders", metadata, schema="sales", autoload_with=engine)
    made = sa.Table("made", metadata, sa.Column("x", sa.Float(53)), sa.Column("s", sa.Text))
    with engine.begin() as conn:
        print(conn.execute(sa.select(orders.c.region, sa.func.sum(orders.c.amount)).group_by(orders.c.region).order_by(orders.c.region).limit(3)).all())
        made.create(conn)
        conn.execute(made.insert(), [{"x": 0.5, "s": "a"}, {"x": None, "s": "b"}])
    with engine.begin() as conn:
        print(conn.execute(made.select().order_by(made.c.s)).all())
        made.drop(conn)


def use_odbc():
    import pyodbc

    for options in "", "UseDeclareFetch=1;Fetch=50":
        conn = pyodbc.connect(f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={PORT};Database=lakehouse;Uid=postgres;{options}")
        cursor = conn.cursor()
        print(*cursor.tables(schema="sales"), sep="\n")
        print(*(row[:18] for row in cursor.columns("orders", schema="sales")), sep="\n")
        print(*cursor.primaryKeys("orders", schema="sales"), *cursor.foreignKeys("orders", schema="sales"))
        print(*(row[:10] for row in cursor.statistics("orders", schema="sales")), *cursor.rowIdColumns("notes"), *cursor.procedures(schema="sales"))
        cursor.execute("SELECT id, region, amount, day, raw FROM sales.orders WHERE day > ? AND amount > ? AND region <> ? ORDER BY id", DAY, AMOUNT, "é")
        print(cursor.description, cursor.fetchone(), len(cursor.fetchall()))
        print(cursor.execute("INSERT INTO notes VALUES (?, ?)", 1, "a").rowcount)
        conn.rollback()


globals()["use_" + sys.argv[1]]()
