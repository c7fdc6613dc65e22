#!/bin/sh
echo "to $1" >"$2"
