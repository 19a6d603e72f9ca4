#!/bin/bash
# The gmall warehouse's nightly jobs. Each line of the input is a table, a tab and its SELECT.
set -e
sqoop=daybook

while IFS=$'\t' read -r table select; do
  $sqoop import --connect "$URL" --username "$LOGIN" --password "$PASSWORD" \
    --target-dir "$ORIGIN/db/$table/$DAY" --delete-target-dir \
    --query "$select and  \$CONDITIONS" --num-mappers 1 \
    --fields-terminated-by '\t' --compress --compression-codec lzop \
    --null-string '\\N' --null-non-string '\\N'
done
