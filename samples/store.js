// Keeps a result for later scripts of the session. Run load.js after it.

const { orders } = await tools.list_orders({ page: 1 });
store("orders", orders);
text(`stored ${orders.length} orders`);
