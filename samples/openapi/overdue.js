// Pages through an HTTP API, and reminds each borrower who is late. Each reminder is a POST, so it asks for approval.
//   node samples/openapi/library.mjs &
//   toolcell run --tools samples/openapi/tools.json samples/openapi/overdue.js

for (let page = 1; ; page++) {
  const { data: loans } = await tools.library__listLoans({ page });
  if (loans.length === 0) break;
  for (const { id, borrower, title, days_late } of loans.filter((loan) => loan.days_late > 0)) {
    await tools.library__createReminder({ id, body: { message: `${title} is ${days_late} days late.` } });
    text(`reminded ${borrower} about ${title}`);
  }
}
