#!/bin/sh
# Word, Excel and PowerPoint to PDF. Debian: libreoffice-writer, -calc and -impress, or their -nogui forms
set -eu

# LibreOffice takes whatever it does not know for plain text, and would print a damaged file as pages of noise.
case $(head -c 4 "$1" | od -An -tx1 | tr -d ' ') in
504b0304 | d0cf11e0 | 7b5c7274) ;; # zip, OLE, RTF
*) echo "officetopdf: the file is not an Office document" >&2 && exit 1 ;;
esac

# Runs that share a profile hand their work to the first, or end with no result. This one goes with the task's folder.
work=$(mktemp -d "$PWD/office.XXXXXX")
trap 'rm -rf "$work"' EXIT
profile=file://$(printf %s "$work" | od -An -v -tx1 | tr -d '\n' | sed 's| 2f|/|g; s| |%|g')
soffice "-env:UserInstallation=$profile" --headless --norestore --convert-to pdf --outdir "$work/out" "$1"
find "$work/out" -name '*.pdf' -exec mv {} "$2" \; # a shell's * would miss a name that starts with a dot
