// OAuth as the command line has it, against a small authorization server that rotates its refresh tokens.

import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { done, listen, notes, numbers, protectedServer, reply, sorted, userOf } from "./protected_server.mjs";

async function setUp(context, entry = {}) {
  /** `valid` maps access tokens to their scopes, and `grants` lists the grant of each request for tokens. */
  const authority = { valid: new Map(), grants: [], beforeTokens: () => {} };
  const redeemable = new Map();

  function authorize(query, response) {
    const code = randomUUID();
    redeemable.set(code, query);
    response.writeHead(302, { location: `${query.redirect_uri}?${new URLSearchParams({ code, state: query.state })}` }).end();
  }
  async function issueTokens(form, request, response) {
    authority.grants.push(form.grant_type);
    if (await authority.beforeTokens(response)) return;
    const key = form.code ?? form.refresh_token;
    const isService = request.headers.authorization === `Basic ${btoa("service:s%3Acret-0123")}`;
    const grant = isService ? form : redeemable.get(key);
    redeemable.delete(key);
    const isProven = !form.code || createHash("sha256").update(form.code_verifier).digest("base64url") === grant?.code_challenge;
    if (!grant || !isProven || form.resource !== server.url)
      return reply(response, 400, { error: "invalid_grant", error_description: `${key} is spent` });
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: "Bearer", expires_in: 3600 };
    authority.valid.set(tokens.access_token, grant.scope.split(" "));
    redeemable.set(tokens.refresh_token, grant);
    reply(response, 200, tokens);
  }
  const issuer = await listen(context, async (request, response) => {
    const url = new URL(request.url, issuer);
    if (url.pathname === "/authorize") return authorize(Object.fromEntries(url.searchParams), response);
    if (url.pathname === "/token") return issueTokens(Object.fromEntries(new URLSearchParams(await text(request))), request, response);
    if (url.pathname === "/register") return reply(response, 201, { client_id: randomUUID() });
    const at = (path) => `${issuer}/${path}`;
    reply(response, 200, { issuer, authorization_endpoint: at("authorize"), token_endpoint: at("token"), registration_endpoint: at("register") });
  });
  const server = await protectedServer(context, issuer, (token) => authority.valid.get(token));
  const user = userOf(context, process.env.TOOLCELL_PROGRAM, { url: server.url, ...entry });
  return { authority, server, user, forgetGrants: () => redeemable.clear() };
}

const browser = async (url) => assert.equal((await fetch(url)).status, 200);

test("a server that needs a login gives the command, and a login lasts until the logout", async (context) => {
  const { server, user } = await setUp(context);
  const advice = new RegExp(`needs an OAuth login. Run: toolcell login shop --mcp-config ${user.config} `);
  assert.match((await user.run("")).stderr, advice);
  await user.logIn(browser);
  assert.deepEqual([user.logins, user.loginFile()].map((path) => fs.statSync(path).mode & 0o777), [0o700, 0o600]);
  assert.deepEqual(await user.run(notes(0, 1)), done);
  assert.deepEqual(server.ran, [0]);
  assert.equal((await user.logOut()).status, 0);
  assert.match((await user.run("")).stderr, advice);
});

test("the answer may be pasted in, and one that belongs to another login is passed over", async (context) => {
  const { user } = await setUp(context);
  await user.logIn(async (url, input) => {
    const answer = (await fetch(url, { redirect: "manual" })).headers.get("location");
    assert.equal((await fetch(answer.replace("state=", "state=0"))).status, 400);
    input.write(`something else\nhttp://127.0.0.1/#/page?state=0\n  ${answer}\r\n`);
  });
  assert.deepEqual(await user.run(notes(0, 1)), done);
});

test("refused calls of two processes share one refresh, run once, and show no token", async (context) => {
  const { authority, server, user } = await setUp(context);
  await user.logIn(browser);
  const bothWait = Promise.withResolvers();
  let waiting = 0;
  server.gate = () => (++waiting === 2 && (authority.valid.clear(), bothWait.resolve()), bothWait.promise);
  const script = (first) => `await tools.mcp__shop__gate(); ${notes(first, 20)} text((await tools.mcp__shop__tokens()).content[0].text)`;
  const outcomes = await Promise.all([0, 20].map((first) => user.run(script(first), "--trace", `trace${first}`)));
  assert.deepEqual(outcomes, Array(2).fill({ ...done, stdout: "[redacted] [redacted]\ndone\n" }));
  assert.deepEqual(sorted(server.ran), numbers(40));
  assert.deepEqual(authority.grants, ["authorization_code", "refresh_token"]);
  for (const token of server.tokens) assert.ok(!fs.readFileSync(`${user.folder}/trace0`, "utf8").includes(token));
});

test("a login survives an outage of the authorization server, but not its refusal", async (context) => {
  const { authority, user, forgetGrants } = await setUp(context);
  await user.logIn(browser);
  authority.valid.clear();
  authority.beforeTokens = (response) => response.writeHead(503).end("back soon");
  assert.match((await user.run("")).stderr, /the refresh failed: .* status 503: back soon/);
  authority.beforeTokens = () => {};
  assert.deepEqual(await user.run(notes(0, 1)), done);
  authority.valid.clear();
  forgetGrants();
  assert.match((await user.run("")).stderr, /invalid_grant: \[redacted\] is spent\. Run: toolcell login shop.* \(the server said: .*refused \[redacted\]/);
});

test("a refusal in the authorization server's own terms gives the command too", async (context) => {
  const { authority, user } = await setUp(context);
  await user.logIn(browser);
  authority.valid.clear();
  for (const [status, body] of [[200, '{"error": "bad_refresh_token"}'], [401, "no"]]) {
    authority.beforeTokens = (response) => response.writeHead(status).end(body);
    assert.match((await user.run("")).stderr, /needs an OAuth login, because the authorization server .* Run: toolcell login/);
  }
  authority.beforeTokens = () => {};
  assert.deepEqual(await user.run(notes(0, 1)), done);
});

test("an outage of the authorization server does not end a call that is running", async (context) => {
  const { authority, server, user } = await setUp(context);
  await user.logIn(browser);
  const isBack = Promise.withResolvers();
  let arrivals = 0;
  server.gate = () => (++arrivals === 2 ? authority.valid.clear() : isBack.promise);
  authority.beforeTokens = (response) => (authority.grants.length < 5 ? response.writeHead(503).end() : isBack.resolve());
  const script = `const both = [tools.mcp__shop__gate(), tools.mcp__shop__gate()];
    await Promise.race(both);
    while (await tools.mcp__shop__note({n: 0}).then(() => false, () => true));
    await Promise.all(both)`;
  assert.deepEqual(await user.run(script), done);
});

test("a login can be forgotten after its entry has gone", async (context) => {
  const { user } = await setUp(context);
  await user.logIn(browser);
  const file = user.loginFile();
  fs.writeFileSync(user.config, "{}");
  assert.match((await user.logOut()).stderr, /Logged out of `shop`/);
  assert.ok(!fs.existsSync(file));
});

test("nobody is sent to log in if the login could not be kept", async (context) => {
  const { user } = await setUp(context);
  fs.writeFileSync(`${user.folder}/state`, "");
  const { status, stdout, stderr } = await user.outcomeOf(user.start("login", "shop", "--mcp-config", user.config));
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /could not be logged in to: .*state/);
});

for (const [moment, refusesAtStart] of [["a script runs", false], ["the server starts", true]]) {
  test(`a rotated token is saved although the program is interrupted while ${moment}`, async (context) => {
    const { authority, server, user } = await setUp(context);
    await user.logIn(browser);
    server.gate = () => authority.valid.clear();
    if (refusesAtStart) server.gate();
    const child = user.startScript(`await tools.mcp__shop__gate(); ${notes(0, 1)}`);
    const hasTakenSignal = () => /^ShdPnd:\s0+$/m.test(fs.readFileSync(`/proc/${child.pid}/status`, "utf8"));
    authority.beforeTokens = async () => {
      child.kill("SIGINT");
      do await sleep(50);
      while (child.signalCode === null && !hasTakenSignal());
    };
    const [status, signal] = await once(child, "exit");
    assert.ok(status === 130 || signal === "SIGINT");
    authority.beforeTokens = () => {};
    authority.valid.clear();
    assert.deepEqual(await user.run(notes(1, 1)), done);
  });
}

test("commands cannot read the tokens, or else login and doctor say so", async (context) => {
  const { user } = await setUp(context);
  const landlock = ["--sandbox-backend", "landlock"];
  const warning = /commands can read and change the credentials in .*state\/toolcell/;
  assert.match(await user.logIn(browser, ...landlock), warning);
  assert.match((await user.outcomeOf(user.start("doctor", ...landlock))).stdout, warning);

  const hidden = ["--sandbox", "read-only"];
  assert.doesNotMatch(await user.logIn(browser, ...hidden), /warning: the sandbox/);
  const read = `text((await tools.exec_command({cmd: "cat ${user.loginFile()} mcp.json", login: false})).output)`;
  const { stdout } = await user.outcomeOf(user.start("run", ...hidden, "-e", read));
  assert.match(stdout, /mcpServers/);
  assert.doesNotMatch(stdout, /access_token/);
});

test("a file that an entry names cannot be patched", async (context) => {
  const { user } = await setUp(context, { oauth: { client_secret: "{file:secret.txt}" } });
  fs.writeFileSync(`${user.folder}/secret.txt`, "s:cret-0123\n");
  const patch = "*** Begin Patch\n*** Delete File: secret.txt\n*** End Patch";
  const { status } = await user.outcomeOf(user.start("run", "--mcp-config", user.config, "-e", `await tools.apply_patch(\`${patch}\`)`));
  assert.deepEqual([status, fs.existsSync(`${user.folder}/secret.txt`)], [1, true]);
});

test("a save that was cut off before its last step is finished by the next process", async (context) => {
  const { authority, user } = await setUp(context);
  await user.logIn(browser);
  const file = user.loginFile();
  const before = fs.readFileSync(file);
  authority.valid.clear();
  await user.run("");
  fs.renameSync(file, file.replace(/json$/, "new"));
  fs.writeFileSync(file, before);
  assert.deepEqual(await user.run(notes(0, 1)), done);
  assert.deepEqual(authority.grants, ["authorization_code", "refresh_token"]);
});

test("a stored login that cannot be used says why, and a later release's is left alone", async (context) => {
  const { user } = await setUp(context);
  await user.logIn(browser);
  for (const [contents, cause] of [['{"version": 2}', /written by a later release/], ["{", /is damaged/]]) {
    fs.writeFileSync(user.loginFile(), contents);
    assert.match((await user.run("")).stderr, cause);
    assert.equal(fs.readFileSync(user.loginFile(), "utf8"), contents);
  }
  await user.logIn(browser);
  assert.deepEqual(await user.run(""), done);
});

test("a call that needs a further scope says how to get it, and the earlier scopes are kept", async (context) => {
  const { authority, user } = await setUp(context);
  await user.logIn(browser);
  const erase = "text(await tools.mcp__shop__erase().then((result) => result.content[0].text, (error) => error.message))";
  assert.match((await user.run(erase)).stdout, /^HTTP status 403 .* --scope admin \(/);
  await user.logIn(browser, "--scope", "admin");
  assert.deepEqual([...authority.valid.values()].at(-1), ["notes", "admin"]);
  assert.equal((await user.run(erase)).stdout, "erased\ndone\n");
});

test("client credentials need no login, and are renewed", async (context) => {
  const oauth = { grant_type: "client_credentials", client_id: "service", client_secret: "s:cret-0123" };
  const { authority, server, user } = await setUp(context, { oauth });
  server.gate = () => authority.valid.clear();
  assert.deepEqual(await user.run(`await tools.mcp__shop__gate(); ${notes(0, 5)} await tools.mcp__shop__erase()`), done);
  assert.deepEqual(authority.grants, Array(3).fill("client_credentials"));
  assert.ok(!fs.existsSync(user.logins));
});

test("a client's secret goes only to the authorization server that it belongs to", async (context) => {
  const oauth = { grant_type: "client_credentials", client_id: "service", client_secret: "s:cret-0123", issuer: "http://127.0.0.1:1" };
  const { authority, user } = await setUp(context, { oauth });
  assert.match((await user.run("")).stderr, /but the client belongs to http:\/\/127\.0\.0\.1:1/);
  assert.deepEqual(authority.grants, []);
});
