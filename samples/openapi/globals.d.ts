// What the sample uses. `toolcell tools --tools samples/openapi/tools.json --format ts` writes the full declarations.

type Loan = { id: number; borrower: string; title: string; days_late: number };

declare const tools: {
  library__listLoans(args: { page?: number }): Promise<{ data: Loan[] }>;
  library__createReminder(args: { id: number; body: { message: string } }): Promise<{ data: null }>;
};
declare function text(value: unknown): void;
