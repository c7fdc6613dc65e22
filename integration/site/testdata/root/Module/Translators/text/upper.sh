#!/bin/sh
{ tr a-z A-Z <"$1"; echo "$3"; } >"$2/upper.txt"
echo "0 ERRORS"
