// Uses what store.js kept, without calling the tool again.

/** @type {{ item: string, cents: number }[] | undefined} */
const orders = load("orders");
if (!orders) throw new Error("nothing is stored: run store.js first, in the same command");
text(`the dearest is the ${orders.reduce((a, b) => (b.cents > a.cents ? b : a)).item}`);
