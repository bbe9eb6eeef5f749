#!/bin/sh
# Reads {"id":"ID"}.
read -r arguments
while IFS=, read -r id name city terms; do
  if [ "$arguments" = "{\"id\":\"$id\"}" ]; then
    printf '{"name":"%s","city":"%s","terms":"%s"}\n' "$name" "$city" "$terms"
    exit 0
  fi
done <shop/customers.csv

printf 'no customer matches %s\n' "$arguments" >&2
exit 1
