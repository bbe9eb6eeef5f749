#!/bin/sh
# Prints the one open ticket, with the folder of the code that it is about.
project=$(printf '%s' "$PWD/project" | sed 's/["\\]/\\&/g')
printf '{"title": "Discounts are added to the price", "symbol": "discounted", "project": "%s"}\n' "$project"
