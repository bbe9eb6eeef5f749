// Logs in at a real authorization server, oidc-provider, which rotates refresh tokens and revokes a login whose
// refresh token is used twice.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Provider from "oidc-provider";
import { done, listen, notes, numbers, protectedServer, sorted, userOf } from "../../mcp/protected_server.mjs";

async function loggedIn(context) {
  /** `lifetime` is that of the next access token, and the server refuses those in `refused`. */
  const authority = { lifetime: 3600, refreshes: 0, refused: new Set(), onRefresh: () => {} };
  const issuer = await listen(context, (...args) => serve(...args));
  const provider = new Provider(issuer, {
    scopes: ["openid", "offline_access", "notes"],
    rotateRefreshToken: true,
    clockTolerance: 0,
    ttl: { AccessToken: () => authority.lifetime },
    features: {
      registration: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "notes", accessTokenFormat: "opaque" }) },
    },
  });
  const serve = provider.callback();
  provider.on("refresh_token.consumed", () => (authority.refreshes++, authority.onRefresh()));
  const server = await protectedServer(context, issuer, async (token) => {
    const found = await provider.AccessToken.find(token);
    return found?.aud === server.url && !authority.refused.has(token) && found.scope.split(" ");
  });
  const user = userOf(context, `${process.env.TOOLCELL_BIN}/toolcell`, { url: server.url });
  await user.logIn(browse);
  const refuseKnownTokens = () => server.tokens.forEach((token) => authority.refused.add(token));
  return { authority, server, user, refuseKnownTokens };
}

/** Follows redirects with cookies, and fills in the provider's forms for the login and the consent. */
async function browse(url) {
  const cookies = new Map();
  for (let body; ; ) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    body = prompt && new URLSearchParams({ prompt, login: "ann", password: "any" });
    if (response.headers.has("location")) url = new URL(response.headers.get("location"), url);
    else if (!prompt) return assert.equal(response.status, 200, page);
  }
}

test("three processes with 50 calls each cross an expiry, and each call runs once", async (context) => {
  const { authority, server, user, refuseKnownTokens } = await loggedIn(context);
  assert.deepEqual(await user.run("text((await tools.mcp__shop__note({n: -1})).content[0].text)"), { ...done, stdout: "noted\ndone\n" });
  server.ran.length = 0;

  // The calls come in three rounds: on a long-lived token, on a brief one after the server has refused the first, and
  // after the brief one has expired.
  const between = [
    () => ((authority.lifetime = 8), refuseKnownTokens()),
    () => ((authority.lifetime = 3600), sleep(8100)),
  ];
  const gates = between.map(() => Promise.withResolvers());
  let arrivals = 0;
  server.gate = async () => {
    const round = Math.floor(arrivals / 3);
    if (++arrivals % 3 === 0) gates[round].resolve(between[round]());
    await gates[round].promise;
  };
  const script = (first) => [notes(first, 10), notes(first + 10, 20), notes(first + 30, 20)].join("await tools.mcp__shop__gate();");
  assert.deepEqual(await Promise.all([0, 50, 100].map((first) => user.run(script(first)))), Array(3).fill(done));
  assert.deepEqual(sorted(server.ran), numbers(150));
  assert.equal(authority.refreshes, 2);
});

test("a kill in the middle of saving leaves the tokens readable", async (context) => {
  const { authority, user, refuseKnownTokens } = await loggedIn(context);
  const draft = user.loginFile().replace(/json$/, "new");
  const saved = fs.readFileSync(user.loginFile(), "utf8");
  // With a full pipe where the new tokens are written first, the process stops in the middle of that write.
  const rotated = new Promise((resolve) => {
    authority.onRefresh = () => {
      fs.rmSync(draft);
      execFileSync("mkfifo", [draft]);
      const pipe = fs.openSync(draft, fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
      context.after(() => fs.closeSync(pipe));
      resolve(fs.writeSync(pipe, Buffer.alloc(1 << 20)));
    };
  });
  refuseKnownTokens();
  const child = user.startScript("");
  await rotated;
  const isDraft = (fd) => fs.statSync(`/proc/${child.pid}/fd/${fd}`, { throwIfNoEntry: false })?.ino === fs.statSync(draft).ino;
  while (!fs.readdirSync(`/proc/${child.pid}/fd`).some(isDraft)) await sleep(10);
  child.kill("SIGKILL");
  await once(child, "exit");

  fs.rmSync(draft);
  fs.writeFileSync(draft, saved.slice(0, saved.length / 2));
  assert.equal(fs.readFileSync(user.loginFile(), "utf8"), saved);
  authority.refused.clear();
  assert.deepEqual(await user.run(notes(0, 1)), done);

  // The new refresh token died with the process. The next refresh passes over the half draft, and finds the old one spent.
  authority.onRefresh = () => {};
  refuseKnownTokens();
  assert.match((await user.run("")).stderr, /because the authorization server refused .*invalid_grant.* Run: toolcell login shop/);
  await user.logIn(browse);
  assert.deepEqual(await user.run(notes(1, 1)), done);
});
