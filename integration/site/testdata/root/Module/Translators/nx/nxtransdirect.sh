#!/bin/sh
echo "NX is not installed" >&2
exit 1
