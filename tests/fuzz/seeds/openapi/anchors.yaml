openapi: 3.0.3
x-shared: &shared
  responses:
    200: &ok {content: {text/plain: {}}}
    default: *ok
paths:
  /a/{b}:
    get:
      <<: [*shared, {summary: "Get a"}]
      description: |
        Two
        lines.
    post:
      <<: *shared
      requestBody: {$ref: '#/components/requestBodies/loop'}
  /c: {$ref: '#/paths/~1a~1{b}'}
components:
  requestBodies:
    loop: {$ref: '#/components/requestBodies/loop'}
