// What the samples use. `toolcell tools --format ts` writes the full declarations for any set of tools.

interface Order {
  id: number;
  customer: string;
  item: string;
  cents: number;
  state: "paid" | "overdue";
}

declare const tools: {
  list_orders(args: { page: number }): Promise<{ orders: Order[]; next_page: number | null }>;
  get_customer(args: { id: string }): Promise<{ name: string; city: string; terms: string }>;
  next_ticket(): Promise<{ title: string; symbol: string; project: string }>;
  exec_command(args: { cmd: string; workdir?: string; login?: boolean }): Promise<{ output: string }>;
  apply_patch(patch: string): Promise<object>;
};
declare function text(value: unknown): void;
declare function notify(value: unknown): void;
declare function store(key: string, value: unknown): void;
declare function load(key: string): any;
declare function yield_control(): void;
