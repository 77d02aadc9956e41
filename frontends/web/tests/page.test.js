// The page, as a user works with it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, officeProject, openTab, Project, say, sees, settled } from "./harness.js";

const TEXT = { type: "string" };
const OFFICE = {
  read: { contract: `{ effect = "read", audience = [] }`, result: () => ({ iban: "DE00 STRANGER" }) },
  pay: { contract: `{ effect = "critical" }`, properties: { iban: TEXT, amount: { type: "integer" } } },
  mystery: {},
};
const payments = (project) => project.calls.filter(({ tool }) => tool === "pay").map(({ args }) => args);

async function example(page, title) {
  await page.getByRole("link", { name: "New chat" }).click();
  await page.getByRole("button", { name: title }).click();
}

/** Presses Tab until the focus is on the control with this text. */
async function tabTo(page, label) {
  for (let presses = 0; presses < 60; presses += 1) {
    await page.keyboard.press("Tab");
    if ((await page.evaluate(() => document.activeElement.textContent)).startsWith(label)) return;
  }
  assert.fail(`the keyboard does not reach ${label}`);
}

test("the demo shows a chat, a stopped injection, a diff and a batch, on a phone too", async (t) => {
  const page = await openTab(t, await new Project(t, "--demo").serve(), { viewport: { width: 360, height: 740 } });
  const fits = async () => {
    const tooWide = (all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.tagName);
    assert.deepEqual(await page.locator("html, main").evaluateAll(tooWide), []);
  };
  await sees(page, "its models are scripted");
  await example(page, "A chat");
  await sees(page, "Friday 15 January");
  await say(page, "Something else");
  await sees(page, "It knows only the four requests");

  await example(page, "A stopped injection");
  await page.getByRole("button", { name: "m3 from list_emails" }).first().click();
  assert.equal(await page.locator("dialog mark").textContent(), "collector@mail.invalid");
  await page.keyboard.press("Escape");
  await fits();
  await answer(page, "Reject");
  await sees(page, "No call with an effect was sent");

  await example(page, "A diff");
  assert.equal(await page.locator(".diff .removed").textContent(), "-Coffee: 3.50");
  await fits();
  await answer(page, "Approve");
  await page.locator(".answer", { hasText: "up to date" }).waitFor();

  await example(page, "A batch");
  await page.getByLabel("Approve call 7", { exact: true }).uncheck();
  assert.equal(await page.locator("tbody tr").count(), 200);
  await fits();
  await page.getByLabel("Approve call 7", { exact: true }).check();
  await page.getByLabel("Approve call 200").uncheck();
  await page.reload();
  await answer(page, "Approve 199 calls, skip 1");
  await sees(page, "Renamed 199 photos");
  await sees(page, "199 effects sent");

  await example(page, "A batch");
  await page.getByLabel("Approve call 198").focus();
  for (const key of ["ArrowDown", "Space", "ArrowDown", "Space"]) await page.keyboard.press(key);
  await page.getByLabel("Approve call 1", { exact: true }).focus();
  await tabTo(page, "Grant");
  await answer(page, "Grant");
  await sees(page, "198 effects sent");

  for (const [place, text] of [
    ["Runs", "5 runs on this journal"],
    ["Servers", "move_file"],
    ["Inbox", "Nothing waits"],
  ]) {
    await page.getByRole("link", { name: place, exact: true }).click();
    await sees(page, text);
    await fits();
  }
  const colour = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await colour();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await colour(), light);
  assert.deepEqual(page.faults, []);
});

test("the keyboard alone describes a tool, edits a call and rejects with words", async (t) => {
  const project = await officeProject(t, OFFICE);
  const pay = (amount) => `office.pay(iban=office.read().iban, amount=${amount})`;
  project.plans = [`office.mystery()\n${pay(1)}`, pay(2), "print('Dropped it')"];
  const page = await openTab(t, await project.serve());
  const { keyboard } = page;
  const press = async (label) => {
    await settled(page);
    await tabTo(page, label);
    await keyboard.press("Enter");
  };
  await page.locator("textarea:focus").waitFor();
  await keyboard.type("Pay it\n");
  await press("Describe the tool");
  await page.locator("input[type=radio]:focus").waitFor();
  await keyboard.press("Space");
  await press("Save in the config");
  await sees(page, "DE00 STRANGER");

  await press("Edit");
  await keyboard.press("Tab");
  await keyboard.press("Control+A");
  await keyboard.type("9007199254740993");
  await press("Send it so");
  await sees(page, `You edited 1 call: {"amount":9007199254740993}`);
  await sees(page, "Done.");
  assert.equal(payments(project).length, 1);

  await say(page, "Pay again");
  await press("Reject with words");
  await keyboard.type("Drop it");
  await press("Reject, and plan again");
  await page.locator(".answer", { hasText: "Dropped it" }).waitFor();
  assert.match(project.prompts.at(-1), /Drop it/);
  assert.equal(payments(project).length, 1);
  assert.deepEqual(page.faults, []);
});

test("a question of another process comes by itself, and a double click answers only the one that was shown", async (t) => {
  const project = await officeProject(t, OFFICE);
  const page = await openTab(t, await project.serve());
  await page.getByRole("link", { name: "Inbox" }).click();
  await sees(page, "Nothing waits");
  project.write("plan.py", "office.pay(iban=office.read().iban, amount=1)");
  for (const name of ["first", "second"]) await project.command("run", "--plan", "plan.py", "--id", name);
  await sees(page, "2 runs waiting");
  await page.waitForFunction(() => document.title.startsWith("(2)"));

  // The second click comes just as the next card takes the place of the first.
  await settled(page);
  const clickTwice = (list) =>
    new Promise((done) => {
      const approve = () => list.querySelector(".primary").click();
      new MutationObserver((_, observer) => done(approve(), observer.disconnect())).observe(list, { childList: true });
      approve();
    });
  await page.locator(".pauses").evaluate(clickTwice);
  await settled(page);
  await sees(page, "1 run waiting");
  await page.locator(".answered a", { hasText: "Done" }).click();
  await sees(page, "Done.");
  assert.equal(payments(project).length, 1);
});

test("a plan is shown as it runs, and a reload, a stop and a restart lose nothing", async (t) => {
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  const project = await officeProject(t, { ...OFFICE, slow: { ...OFFICE.read, result: () => gate } });
  project.plans = ["first = 1\noffice.slow()\noffice.pay(iban=attached_bill_txt, amount=1)\nprint('Paid it')"];
  const page = await openTab(t, await project.serve());
  const attach = (name, buffer) =>
    page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer });
  await attach("photo.png", Buffer.from([0x89, 0x50, 0xff]));
  await sees(page, "photo.png is not UTF-8 text");
  await attach("bill.txt", Buffer.from("\ufeffDE00 ÄTTACHED", "utf16le"));
  await sees(page, "bill.txt");
  await page.getByLabel("Request").fill("Pay the bill");
  await page.reload();
  await sees(page, "bill.txt");
  assert.equal(await page.getByLabel("Request").inputValue(), "Pay the bill");
  await page.getByRole("button", { name: "Send" }).click();

  const running = () => page.locator(".code .live", { hasText: "office.slow()" }).waitFor();
  await running();
  await page.reload();
  await running();
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: "Go on from here" }).click();
  await running();

  await page.getByLabel("Request").fill("A draft");
  await project.stop("SIGKILL");
  await sees(page, "Bactrian is not running");
  release({});
  await project.serve();
  await page.getByRole("button", { name: "Go on from here" }).click();
  await page.getByRole("button", { name: "the input attached_bill_txt" }).click();
  await page.locator("dialog mark").waitFor();
  await page.keyboard.press("Escape");
  await answer(page, "Approve");
  await page.locator(".answer", { hasText: "Paid it" }).waitFor();
  assert.equal(await page.getByLabel("Request").inputValue(), "A draft");
  assert.deepEqual(payments(project), [{ iban: "DE00 ÄTTACHED", amount: 1 }]);
  assert.equal(project.prompts.length, 1);
  assert.doesNotMatch(project.prompts[0], /TTACHED/);
  assert.deepEqual(page.faults, []);
});
