// Looks things up in parallel and joins the results, so that the model reads three lines and not every record.

const pages = await Promise.all([1, 2, 3].map((page) => tools.list_orders({ page })));
const overdue = pages.flatMap((page) => page.orders).filter((order) => order.state === "overdue");

const debts = await Promise.all(
  [...Map.groupBy(overdue, (order) => order.customer)].map(async ([id, orders]) => ({
    customer: await tools.get_customer({ id }),
    cents: orders.reduce((sum, order) => sum + order.cents, 0),
  })),
);

for (const { customer, cents } of debts.sort((a, b) => b.cents - a.cents)) {
  text(`${customer.name} (${customer.city}) owes ${(cents / 100).toFixed(2)}`);
}
