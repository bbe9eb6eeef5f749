#!/bin/sh
# Reads {"page":N}. toolcell has checked that against the schema, so the shell can cut the number out.
read -r arguments
page=${arguments#*:}
page=${page%\}}

count=0
orders=
while IFS=, read -r id customer item cents state; do
  if [ $((count / 4 + 1)) -eq "$page" ]; then
    orders="$orders${orders:+,}{\"id\":$id,\"customer\":\"$customer\",\"item\":\"$item\",\"cents\":$cents,\"state\":\"$state\"}"
  fi
  count=$((count + 1))
done <shop/orders.csv

next=null
if [ $((page * 4)) -lt "$count" ]; then next=$((page + 1)); fi
printf '{"orders":[%s],"next_page":%s}\n' "$orders" "$next"
