#!/bin/sh
echo "$2" >"$1"
exec sleep 600
