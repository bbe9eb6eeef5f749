// Reads every page of a listing, and prints only the total.

let orders = 0;
let cents = 0;
/** @type {number | null} */
let page = 1;
while (page !== null) {
  const listing = await tools.list_orders({ page });
  orders += listing.orders.length;
  for (const order of listing.orders) cents += order.cents;
  page = listing.next_page;
}
text(`${orders} orders come to ${(cents / 100).toLocaleString("en-US", { style: "currency", currency: "EUR" })}`);
