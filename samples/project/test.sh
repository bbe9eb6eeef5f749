#!/bin/sh
# shellcheck source=samples/project/prices.sh
. ./prices.sh

price=$(discounted 2000 10)
if [ "$price" -ne 1800 ]; then
  echo "FAIL: 10% off 2000 came to $price"
  exit 1
fi
echo "ok: 10% off 2000 is 1800"
