// Uses node-postgres on the server at a URL, and prints what it sees.
const { Client } = require("pg");
const Cursor = require("pg-cursor");

(async () => {
  const client = new Client({ connectionString: process.argv[2] });
  await client.connect();
  const text = "SELECT * FROM sales.orders WHERE id = ANY($1) OR at < $2 AND ok = $3 ORDER BY id";
  console.log((await client.query({ name: "orders", text, values: [[0, 9], new Date("2024-01-01T03:00Z"), true] })).rows);
  const cursor = client.query(new Cursor("SELECT id FROM sales.orders WHERE id > $1 ORDER BY id", [10]));
  console.log(await cursor.read(2), await cursor.read(1));
  await cursor.close();
  await client.query("SELECT regio FROM sales.orders").catch((e) => console.log(e.code, e.position, e.message, e.hint));
  await client.end();
})();
