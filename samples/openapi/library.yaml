openapi: 3.1.0
info: { title: A lending library, version: "1" }
paths:
  /loans:
    get:
      operationId: listLoans
      summary: List loans, two to a page
      parameters:
        - { name: page, in: query, schema: { type: integer, minimum: 1, default: 1 } }
      responses:
        200:
          description: The loans of that page, which are none past the last.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Loan" } }
  /loans/{id}/reminders:
    post:
      operationId: createReminder
      summary: Remind a borrower of a loan
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [message], properties: { message: { type: string } } }
      responses:
        204: { description: The reminder was sent. }
components:
  schemas:
    Loan:
      type: object
      required: [id, borrower, title, days_late]
      properties:
        id: { type: integer }
        borrower: { type: string }
        title: { type: string }
        days_late: { type: integer }
