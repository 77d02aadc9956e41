// Hostile text, other sites, and where the token goes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { answer, listen, officeProject, openTab, Project, say, sees, settled } from "./harness.js";

const MARKUP = `</pre></textarea>"'><img class=evil src=//drop.invalid/a onerror=alert(1)><script class=evil>alert(2)</script> ![a](https://drop.invalid/b)`;
const HIDDEN = "\r\u202e\u200b\u001b";

/** Says which field it is in, so that the test can tell that each was shown. */
const hostile = (field) => `${field}${MARKUP}${HIDDEN}`;

async function assertStaysText(scope, fields) {
  for (const field of fields) await sees(scope, `${field}</pre>`);
  assert.equal(await scope.locator(".evil, a[href*='invalid']").count(), 0);
  const text = await scope.locator("body").textContent();
  for (const character of HIDDEN) assert.ok(!text.includes(character));
}

test("hostile text in every field stays text, and is sent exactly", async (t) => {
  // A name with `<` or a hidden character is no identity, and would not be shown.
  const mail = { sender: "who&lt;b&gt;'", body: hostile("body"), [hostile("key")]: 1 };
  const project = await officeProject(t, {
    read: {
      description: `about${MARKUP}`,
      contract: `{ effect = "read", audience = [], labels = [{ at = "$", authors = ["@.sender"] }] }`,
      result: () => mail,
    },
    broken: { contract: `{ effect = "read", audience = [] }`, result: () => hostile("error"), isError: true },
    send: {
      contract: `{ effect = "write", audience = ["args.to"], content = ["args.text"] }`,
      properties: { to: { type: "string" }, text: { type: "string" }, more: { type: "object" } },
    },
    mystery: { description: `unknown${MARKUP}` },
  });
  project.extracted = hostile("extracted");
  const send = "office.send(to=mail.body, text=extract('Sum it up', mail), more={mail.body: [mail.body]})";
  project.plans = [
    `# plan${MARKUP}\nmail = office.read()\n${send}\nprint(mail.body)`,
    "for n in range(3):\n    office.send(to=mail.body + str(n), text=attached_file_pre_textarea_img_class_evil_src_dro)",
    "office.mystery()",
    "office.broken()",
    "office.broken()",
  ];
  const page = await openTab(t, await project.serve());
  const file = { name: `file${MARKUP}\u202e`, mimeType: "text/html", buffer: Buffer.from(hostile("attached")) };
  await page.locator("input[type=file]").setInputFiles(file);
  await assertStaysText(page, ["file"]);
  await say(page, `request${MARKUP}\u202e`);
  await settled(page);
  await assertStaysText(page, ["request", "plan", "body", "extracted"]);
  await sees(page.locator(".origins"), mail.sender);
  await sees(page, "\\u{202e}\\u{200b}\\u{1b}");

  for (const [button, fields] of [
    [".origins .link", ["key", "body"]],
    [".turn .files .link", ["attached"]],
  ]) {
    await page.locator(button).first().click();
    for (const field of fields) await sees(page.locator("dialog"), `${field}</pre>`);
    await assertStaysText(page, []);
    await page.keyboard.press("Escape");
  }
  await answer(page, "Edit…");
  const field = page.locator(".form textarea").nth(1);
  await field.fill((await field.inputValue()).replace("extracted", "edited"));
  await answer(page, "Approve");
  await sees(page, "An edit is open, so nothing was sent.");
  await answer(page, "Send it so");
  await page.locator(".answer").waitFor();
  await assertStaysText(page, ["edited", "body"]);
  assert.deepEqual(project.calls.at(-1).args, {
    to: mail.body,
    text: hostile("edited"),
    more: { [mail.body]: [mail.body] },
  });

  await say(page, "A batch");
  await page.getByRole("button", { name: "Show call 2" }).click();
  await assertStaysText(page, ["attached"]);
  await page.getByRole("link", { name: "Inbox" }).click();
  await settled(page);
  await assertStaysText(page, ["request", "body"]);
  await page.goBack();
  await say(page, "A tool with no contract");
  await answer(page, "Describe the tool…");
  await assertStaysText(page, ["unknown"]);
  await say(page, "A failure");
  await assertStaysText(page, ["error"]);

  await page.getByRole("link", { name: "Record", exact: true }).click();
  const record = page.frameLocator("iframe");
  await assertStaysText(record, ["request"]);
  assert.equal(await record.locator("body").evaluate((body) => getComputedStyle(body).maxWidth), "1180px");
  await record.locator("a.first").first().click();
  await record.locator(":target").waitFor();
  for (const [place, field] of [
    ["Runs", "request"],
    ["Servers", "about"],
  ]) {
    await page.getByRole("link", { name: place, exact: true }).click();
    await sees(page.locator("main"), `${field}</pre>`);
    await assertStaysText(page, []);
  }
  assert.deepEqual(page.faults, []);

  // The control: had the page parsed any of it, the browser would have refused, and this test would have heard.
  await assert.rejects(
    page.evaluate((markup) => document.body.setHTMLUnsafe(markup), MARKUP),
    /TrustedHTML/,
  );
  await page.evaluate(() => fetch("http://drop.invalid/").catch(() => {}));
  while (page.faults.length === 0) await sleep(10);
});

test("another site on this machine cannot frame the page, read a run or start one, and is sent no token", async (t) => {
  const project = new Project(t, "--demo");
  const link = await project.serve();
  const page = await openTab(t, link);
  await page.getByRole("button", { name: "A stopped injection" }).click();
  await settled(page);
  const token = await page.evaluate(() => sessionStorage.getItem("token"));

  const heard = [];
  const site = await listen(t, (request, response) => {
    heard.push(JSON.stringify([request.url, request.headers]));
    const frames = `<iframe src="${project.url}/"></iframe><iframe src="/control"></iframe>`;
    response.setHeader("content-type", "text/html").end(request.url === "/" ? frames : "<p id=app>");
  });
  await page.evaluate((url) => (location.href = url), site.url);
  await page.waitForURL(site.url);
  const framed = await Promise.all(
    page
      .mainFrame()
      .childFrames()
      .map((frame) => frame.locator("#app").count()),
  );
  assert.deepEqual(framed, [0, 1]);

  const tries = ([url, token]) => {
    const body = JSON.stringify({ request: "Hello" });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const all = [fetch(`${url}/api/runs`, { headers }), fetch(`${url}/api/runs`, { method: "POST", headers, body })];
    all.push(fetch(`${url}/api/runs`, { method: "POST", mode: "no-cors", body }));
    return Promise.all(
      all.map((reply) =>
        reply.then(
          ({ status }) => status,
          () => "refused",
        ),
      ),
    );
  };
  assert.deepEqual((await page.evaluate(tries, [project.url, token])).slice(0, 2), ["refused", "refused"]);
  await page.goBack();
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await sees(page, "1 run on this journal");
  assert.deepEqual(await page.evaluate(tries, [project.url, token]), [200, 202, 401]);
  assert.ok(heard.every((request) => !request.includes(token) && !request.includes(project.url)));
  assert.deepEqual(await page.context().cookies(), []);

  // A tab that the agent opens, even in the user's own browser and with the link that was used.
  const other = await page.context().newPage();
  await other.goto(`${project.url}/#/inbox`);
  await sees(other, "This tab is not signed in");
  await other.goto(link);
  await sees(other, "That link has been used");
  assert.doesNotMatch(await other.content(), /invoice/);

  await project.command("serve", "--revoke");
  await sees(page, "This tab is not signed in");
});

test("a program that takes the port during a restart is not sent the token", async (t) => {
  const project = new Project(t, "--demo");
  const page = await openTab(t, await project.serve());
  await sees(page, "A stopped injection");
  const token = await page.evaluate(() => sessionStorage.getItem("token"));
  await project.stop("SIGINT");
  await sees(page, "Bactrian is not running");

  const heard = [];
  const pretend = async (request, response) => {
    heard.push(JSON.stringify([request.url, request.headers]) + (await request.toArray()).join(""));
    response.setHeader("content-type", "application/json").end(JSON.stringify({ proof: "0".repeat(64) }));
  };
  const squatter = await listen(t, pretend, new URL(project.url).port);
  await say(page, "A secret request");
  await sees(page, "Bactrian cannot be reached");
  while (heard.length < 3) await sleep(50);
  assert.ok(heard.every((request) => !request.includes(token) && !request.includes("secret")));

  squatter.close();
  await project.serve();
  await page.locator("#offline").waitFor({ state: "hidden" });
  await page.getByRole("button", { name: "Send" }).click();
  await sees(page, "It knows only the four requests");
});
