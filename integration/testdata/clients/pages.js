// Does in Chromium what a user does on the pages. The arguments are the browser, the site, the password of admin, and a folder
// for pictures, which may be empty.
const assert = require("node:assert/strict");
const puppeteer = require("puppeteer-core");

const [executablePath, site, password, pictures] = process.argv.slice(2);
const wide = { width: 1200, height: 760 };

const texts = (page, selector) => page.$$eval(selector, (elements) => elements.map((element) => element.innerText));
const follow = (page, selector) => Promise.all([page.waitForNavigation(), page.click(selector)]);

async function expectText(page, selector, pattern) {
  assert.match((await texts(page, selector)).join("\n"), pattern);
}

async function search(page, text, show = "") {
  await page.goto(site);
  await page.type("[name=q]", text);
  await page.select("[name=show]", show);
  await follow(page, ".search button");
}

async function openProfile(page, text) {
  await search(page, text, "all");
  await follow(page, ".statement");
}

// look checks that nothing sticks out of a narrow window, and takes pictures.
async function look(page, name) {
  for (const [suffix, viewport, scheme] of [["narrow", { width: 360, height: 760 }, "light"], ["dark", wide, "dark"], ["wide", wide, "light"]]) {
    await page.setViewport(viewport);
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
    const spilling = await page.$$eval("html, .card, table", (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).length);
    assert.equal(spilling, 0, `${name} spills over when it is ${suffix}`);
    if (pictures) {
      await page.screenshot({ path: `${pictures}/${name}-${suffix}.png` });
    }
  }
}

async function watchAndStop(page) {
  await page.goto(site);
  await expectText(page, "#running", /pid \d+[^]*pg_sleep[^]*[ \n]\d\d?% of its tables read/);
  await look(page, "queries");

  await page.$eval("#running code", (code) => getSelection().selectAllChildren(code));
  await page.waitForResponse((response) => response.request().resourceType() === "fetch");
  await page.waitForResponse((response) => response.request().resourceType() === "fetch");
  assert.match(await page.evaluate(() => getSelection().toString()), /pg_sleep/);

  await follow(page, "#running .statement");
  await expectText(page, ".levels", /to go, at most/);
  await expectText(page, ".step:has(.slowest)", /^Aggregate/);
  await look(page, "running");
  await follow(page, ".control button");
  await page.waitForSelector("dd.canceled");
}

async function findQueries(page) {
  await search(page, "", "all");
  assert.equal((await texts(page, "tbody tr")).length, 50);
  await follow(page, "[rel=next]");
  await expectText(page, ".pager", /51 to \d+ of/);
  await follow(page, "th a[href*='sort=time']");
  await expectText(page, "tbody tr:first-child", /pg_sleep/);

  await search(page, "NEEDLE", "all");
  assert.equal((await texts(page, "tbody tr")).length, 1);
  await search(page, "", "failed");
  await expectText(page, "tbody", /<script>/);
  await search(page, "", "writes");
  await expectText(page, "tbody", /1,200,000\t.*\s*CREATE TABLE orders/);
  assert.doesNotMatch((await texts(page, "tbody")).join(), /ORDER BY at DESC/);
}

async function readProfiles(page) {
  await openProfile(page, "ORDER BY at DESC");
  await expectText(page, ".tree", /TopN[^]*100 rows[^]*Iceberg Scan on public.orders[^]*skipped by the filter[^]*skipped by the Top-K boundary/);
  await look(page, "profile");
  await openProfile(page, "regexp_replace");
  await expectText(page, ".step:has(.slowest)", /^Compute[^]*regexp_replace/);
  await openProfile(page, "JOIN");
  await expectText(page, ".step:has(.miss)", /worst estimate: off [\d,]+ times/);
  await expectText(page, ".step", /Hash Join[^]*[\d.]+ [kM]B/);
  await look(page, "join");
  await openProfile(page, "api_token");
  await expectText(page, "#plan", /may hold a secret/);
  assert.doesNotMatch(await page.content(), /sk_live/);
}

async function tendStorage(page) {
  await follow(page, "nav a[href^='/tables']");
  await expectText(page, "tbody", /public.orders[^]*1,200,000\t.*\t28\t1 in 1 file\t1.0 by at/);
  await expectText(page, "tbody", /public.shuffled[^]*\t3\t0\t2.0 by at/);
  await look(page, "tables");

  await follow(page, "nav a[href^='/advice']");
  await page.waitForSelector(".advice");
  await look(page, "advice");
  await follow(page, ".advice button");
  for (let tries = 0; !(await texts(page, "h3")).join().includes("orders_summary"); tries++) {
    assert.ok(tries < 1000, "the advice was not applied");
    await page.goto(site + "/reflections");
  }
  await expectText(page, ".card", /public.by_region\s+behind[^]*Queries served\s+1\n/);
  await look(page, "reflections");
}

async function signOut(page) {
  await expectText(page, "header", /Signed in as admin/);
  await follow(page, "#sign-out button");
  await expectText(page, "main", /You have signed out/);
  const status = await page.goto(site).then((response) => response.status(), (error) => error.message);
  assert.match(String(status), /401|AUTH_CREDENTIALS/);
}

async function main() {
  // The browser can resolve no name.
  const args = ["--no-sandbox", "--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await puppeteer.launch({ executablePath, args, defaultViewport: wide, pipe: true });
  try {
    const page = await browser.newPage();
    await page.goto(site.replace("://", `://admin:${encodeURIComponent(password)}@`));
    for (const job of [watchAndStop, findQueries, readProfiles, tendStorage, signOut]) {
      await job(page);
    }
  } finally {
    await browser.close();
  }
}

main();
