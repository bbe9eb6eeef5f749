# What the conformance suite is expected to fail, in either era. Whatever else fails or warns fails the check, and so
# does an entry that passes.
server:
  # The server offers tools only: no resources.
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - sep-2164-resource-not-found
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints

  # Nor prompts.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - input-required-result-non-tool-request
  - caching:sep-2549-prompts-list-caching-hints

  # Completion is for the arguments of prompts and resources.
  - completion-complete

  # These need logging, which is deprecated.
  - logging-set-level
  - tools-call-with-logging

  # These need a tool that asks for sampling, which is deprecated.
  - tools-call-sampling
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400

  # These need a tool that asks for roots, which are deprecated. The second needs sampling too.
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
