#!/bin/sh
# The first try fails by its output alone. The second passes, despite its exit code and a global error string.
if mkdir "$2" 2>/dev/null; then
	echo first >"$1/flaky.txt"
	echo "no licence"
	exit 0
fi
echo second >"$1/flaky.txt"
echo "ERROR level: none"
exit 3
