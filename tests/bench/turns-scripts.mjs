// Scripts with the slips that models make, each with its mended form, and the tools that they call. A model wrote them
// for this benchmark; they were not collected from real conversations.

const value = {};
const orders = [
  { id: 1, total_cents: 500 },
  { id: 2, total_cents: 700 },
];

/** A tool without an `output_schema` gives a string. `run` also gets its arguments as they were written. */
export const tools = {
  charge: {
    output_schema: value,
    run({ id }) {
      if (id === 13) throw new Error("card declined");
      return JSON.stringify({ receipt: `r_${id}` });
    },
  },
  refund: { output_schema: { required: ["receipt"] }, run: () => '{"reference":"f_1"}' },
  list_orders: { output_schema: value, run: () => JSON.stringify({ data: { orders, next: null } }) },
  export_orders: { run: () => JSON.stringify({ orders }) },
  search: {
    output_schema: value,
    run: () => JSON.stringify({ content: [{ type: "text", text: JSON.stringify({ hits: ["a", "b"] }) }] }),
  },
  read_log: { run: () => Array.from({ length: 20_000 }, (_, line) => `line ${line}`).join("\n") },
  get_user: { output_schema: value, run: () => '{"id":725653563933458433}' },
  get_user_text: { run: () => '{"id":725653563933458433}' },
  list_users: { output_schema: value, run: () => "[725653563933458433,725653563933458434]" },
  remove_user: { run: (_, json) => `removed ${/\d+/.exec(json)[0]}` },
  run: { run: ({ cmd }) => cmd },
};

const pay = "const paid = await tools.charge({ id: 1 });";
const payAndPrint = `${pay} text(paid.receipt)`;
const list = "const page = await tools.list_orders({});";
const countOrders = `${list} text(page.data.orders.length)`;
const removed = "removed 725653563933458433";
const row = (name, script, mended, expected, earlier) => ({ name, script, mended, expected, earlier });
const afterPaying = (name, rest) => row(name, `${pay} ${rest}`, payAndPrint, "r_1");
const onOrders = (name, script) => row(name, script, countOrders, "2");
const command = (name, cmd) => {
  const running = (literal) => `${pay} text(await tools.run({ cmd: ${literal} }))`;
  return row(name, running(`\`${cmd}\``), running(JSON.stringify(cmd)), cmd);
};
const user = (name, getId, argument = "id") => {
  const removing = `const id = ${getId}; text(await tools.remove_user({ id: ${argument} }))`;
  const digits = 'const id = /\\d+/.exec(await tools.get_user_text({}))[0]';
  return row(name, removing, `${digits}; text(await tools.remove_user({ id }))`, removed);
};
const chargeEach = (ids) => `for (const id of ${ids}) await tools.charge({ id }); text("paid")`;

export const scripts = [
  // Nothing is wrong with these.
  row("a plain call", payAndPrint, payAndPrint, "r_1"),
  onOrders("calls side by side", "text((await Promise.all([1, 2].map((id) => tools.charge({ id })))).length)"),

  // Failures after calls have taken effect.
  afterPaying("a misspelt field", "text(paid.receipt_id.toUpperCase())"),
  afterPaying("a misspelt variable", "text(payed.receipt)"),
  afterPaying("a tool that does not exist", "await tools.send_receipt(paid); text(paid.receipt)"),
  afterPaying("a promise that nothing settles", "await new Promise(() => {}); text(paid.receipt)"),
  afterPaying("endless recursion", "const show = (value) => show(value); text(show(paid))"),
  afterPaying("memory running out", 'text("x".repeat(2 ** 28).split("").length)'),
  afterPaying("nothing printed", ""),
  row("the third of four calls fails", chargeEach("[1, 2, 13, 4]"), chargeEach("[1, 2, 4]"), "paid"),
  row(
    "a slip after 200 calls",
    "const all = await Promise.all(Array.from({ length: 200 }, (_, i) => tools.charge({ id: 100 + i }))); text(all.size())",
    "const all = await Promise.all(Array.from({ length: 200 }, (_, i) => tools.charge({ id: 100 + i }))); text(all.length)",
    "200",
  ),
  row(
    "a result that does not fit its schema",
    "text((await tools.refund({})).reference)",
    "text((await tools.refund({}).catch((error) => error.result)).reference)",
    "f_1",
  ),
  row(
    "output over the budget",
    "text(await tools.read_log({}))",
    'text((await tools.read_log({})).split("\\n")[9000])',
    "line 9000",
  ),

  // Guesses at a result's shape.
  onOrders("a wrapper that was not expected", `${list} text(page.orders.length)`),
  onOrders("an object taken for an array", `${list} text(page.length)`),
  onOrders("a missing field in a sentence", `${list} text(\`\${page.count}\`)`),
  row(
    "a sum of the wrong field",
    `${list} text(page.data.orders.reduce((sum, order) => sum + order.total, 0))`,
    `${list} text(page.data.orders.reduce((sum, order) => sum + order.total_cents, 0))`,
    "1200",
  ),
  row(
    "JSON in a string",
    "text((await tools.export_orders({})).orders.length)",
    "text(JSON.parse(await tools.export_orders({})).orders.length)",
    "2",
  ),
  row(
    "JSON in an MCP result",
    "text((await tools.search({})).hits.length)",
    "text(JSON.parse((await tools.search({})).content[0].text).hits.length)",
    "2",
  ),
  onOrders("JSON.parse of a value", `${list} text(JSON.parse(page).data.orders.length)`),

  // TypeScript.
  onOrders("an annotation", "const page: any = await tools.list_orders({}); text(page.data.orders.length)"),
  onOrders("an interface", `interface Order { id: number }\n${list} const rows: Order[] = page.data.orders; text(rows.length)`),
  onOrders("a cast", `${list} text((page as { data: { orders: unknown[] } }).data.orders!.length)`),
  onOrders("a generic function", `function size<T>(rows: T[]): number { return rows.length }\n${list} text(size(page.data.orders))`),
  onOrders("an enum", `enum State { Open }\n${countOrders}`),
  onOrders("a type argument alone", `${list} text(new Set<object>(page.data.orders).size)`),

  // Integers beyond 2^53.
  user("a long id passed on", "(await tools.get_user({})).id"),
  user("a long id in a string", "(await tools.get_user({})).id", "`users/${id}`"),
  user("a long id parsed from text", "JSON.parse(await tools.get_user_text({})).id"),
  user("a long id in the source", "725653563933458433"),
  row(
    "long ids that round alike",
    "text(await tools.remove_user({ id: (await tools.list_users({}))[0] }))",
    "text(await tools.remove_user({ id: (await tools.list_users({}))[0] }))",
    removed,
  ),

  // Template literals that were meant for a shell.
  command("a shell's default", "echo ${PORT:-80}"),
  command("a shell's variable", "cd ${HOME}/src"),
  command("a CI system's expression", "echo ${{ github.sha }}"),
  command("a lost backslash", "grep -E '\\d+'"),
  command("a shell's backticks", "echo `date`"),

  // Habits from Node, the web and other runtimes.
  afterPaying("console.log", "console.log(paid.receipt)"),
  afterPaying("require", 'require("fs").writeFileSync("r", paid.receipt); text(paid.receipt)'),
  afterPaying("a top-level return", "return paid.receipt"),
  afterPaying("a last expression", "paid.receipt"),
  afterPaying("crypto.randomUUID", "const key = crypto.randomUUID(); text(key && paid.receipt)"),
  afterPaying("performance.now", "const start = performance.now(); text(start >= 0 && paid.receipt)"),
  row("a Markdown fence", `\`\`\`js\n${payAndPrint}\n\`\`\``, payAndPrint, "r_1"),
  row("a lone function", `async () => { ${pay} return paid.receipt }`, payAndPrint, "r_1"),
  row("a called wrapper", `(async () => { ${pay} return paid.receipt })()`, payAndPrint, "r_1"),
  row("a tool without `tools.`", "text((await charge({ id: 1 })).receipt)", payAndPrint, "r_1"),
  row("text of two values", `${pay} text("Receipt:", paid.receipt)`, `${pay} text("Receipt: " + paid.receipt)`, "Receipt: r_1"),
  row("a variable of an earlier script", "text(page.data.orders.length)", countOrders, "2", `${list} text("listed")`),
];
