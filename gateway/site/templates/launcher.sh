#!/bin/sh
# Dispatcher's {{.Name}}, on tcdispatch. The variable TCDISPATCH names another binary.
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
root=$(CDPATH='' cd -- "$(dirname -- "$self")/../.." && pwd) || exit 1
binary={{sh .Executable}}
[ -x "$binary" ] || binary=tcdispatch
binary=${TCDISPATCH:-$binary}

{{if .Part -}}
case "$*" in
-ping) set -- ping {{.Part}} ;;
-stop) set -- stop {{.Part}} ;;
{{- if eq .Part "client"}}
'-pause true' | '-pause TRUE') set -- pause ;;
'-pause false' | '-pause FALSE') set -- resume ;;
-history) set -- history ;;
{{- end}}
*) set -- run {{.Part}} "$@" ;;
esac
exec "$binary" --root "$root" "$@"
{{- else -}}
# The password moves to the environment, and exec then takes this command line off the process list.
for argument; do
	shift
	case $argument in
	-p=*) export {{.PasswordVariable}}="${argument#-p=}" ;;
	*) set -- "$@" "$argument" ;;
	esac
done
export TCDISPATCH_ROOT="$root"
exec "$binary" dispatcher_util "$@"
{{- end}}
