#!/bin/sh
echo "CATIA is not installed" >&2
exit 1
