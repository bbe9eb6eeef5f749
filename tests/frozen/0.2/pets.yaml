openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pets/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getPet
      parameters:
        - {name: id, in: query, schema: {type: integer}}
      responses: &found
        "200": {description: The pet, content: {application/json: {schema: {type: object}}}}
    put:
      operationId: addPet
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses: *found
    delete: {operationId: dropPet, responses: *found}
    post: {operationId: notAllowed, responses: *found}
