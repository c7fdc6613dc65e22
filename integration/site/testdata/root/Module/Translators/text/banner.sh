#!/bin/sh
{ echo "== ACME =="; cat "$1"; } >"$2/report.txt"
