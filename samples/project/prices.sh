#!/bin/sh
# Prices are in cents.

discounted() {
  echo $(($1 + $1 * $2 / 100))
}
