// The API that library.yaml describes. Start it with: node samples/openapi/library.mjs

import { createServer } from "node:http";

const loans = [
  { id: 1, borrower: "Ada", title: "Middlemarch", days_late: 12 },
  { id: 2, borrower: "Ben", title: "Dracula", days_late: 0 },
  { id: 3, borrower: "Cy", title: "Persuasion", days_late: 3 },
];

/** @type {import("node:http").RequestListener} */
export function handleRequest(request, response) {
  const url = new URL(request.url ?? "/", "http://library");
  if (request.method === "GET" && url.pathname === "/loans") {
    const page = Number(url.searchParams.get("page") ?? 1);
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(loans.slice(2 * page - 2, 2 * page)));
  } else {
    const isReminder = request.method === "POST" && /^\/loans\/\d+\/reminders$/.test(url.pathname);
    response.writeHead(isReminder ? 204 : 404).end();
  }
}

if (process.argv[1] === import.meta.filename) createServer(handleRequest).listen(8642, "127.0.0.1");
