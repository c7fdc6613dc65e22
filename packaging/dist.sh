#!/usr/bin/env bash
# Builds the release files into DIST (dist/): all of them, or the pieces named.
#
#   packaging/dist.sh [linux-amd64] [linux-arm64] [windows-amd64] [deb-amd64] [deb-arm64]
#
# The Windows archive needs zip, and a .deb needs dpkg-deb.
set -euo pipefail
umask 022
DIST=$(realpath -m "${DIST:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."
VERSION=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
export CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# fill PROGRAMS DOCUMENTS puts a release's files for GOOS and GOARCH into those folders.
fill() {
	mkdir -p "$1" "$2"
	go build -buildvcs=false -ldflags "-s -w -X main.version=$VERSION" -o "$1/" ./cmd/...
	cp -R docs examples "$2"
	find . -maxdepth 1 -name '*.md' -exec cp {} "$2" \;
	# The libraries' licences ask for their notices to go with a binary.
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u |
		while read -r module dir; do
			printf '\n======== %s\n\n' "$module"
			find "$dir" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
		done >"$2/THIRD-PARTY.txt"
}

archive() {
	local name=tcdispatch-$VERSION-$GOOS-$GOARCH
	fill "$work/$name" "$work/$name"
	if [ "$GOOS" = windows ]; then
		rm -f "$DIST/$name.zip"
		(cd "$work" && zip -qr "$DIST/$name.zip" "$name")
	else
		tar -C "$work" --owner=0 --group=0 -czf "$DIST/$name.tar.gz" "$name"
	fi
}

deb() {
	local tree=$work/deb-$GOARCH version
	# A Debian version starts with a digit, and a hyphen would start its revision.
	case $VERSION in
	v[0-9]* | [0-9]*.*) version=${VERSION#v} ;;
	*) version=0~$VERSION ;;
	esac
	version=${version//-/+}
	fill "$tree/usr/bin" "$tree/usr/share/doc/tcdispatch"
	install -D -m 644 -t "$tree/lib/systemd/system" packaging/debian/*.service
	install -D -t "$tree/DEBIAN" packaging/debian/{postinst,prerm,postrm}
	{
		cat packaging/debian/control
		printf 'Version: %s\nArchitecture: %s\nInstalled-Size: %s\n' "$version" "$GOARCH" "$(du -sk "$tree" | cut -f1)"
	} >"$tree/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$DIST/tcdispatch_${version}_$GOARCH.deb" >/dev/null
}

[ $# -gt 0 ] || set -- linux-amd64 linux-arm64 windows-amd64 deb-amd64 deb-arm64
mkdir -p "$DIST"
for piece; do
	export GOOS=${piece%-*} GOARCH=${piece#*-}
	case $piece in
	linux-amd64 | linux-arm64 | windows-amd64) archive ;;
	deb-amd64 | deb-arm64) GOOS=linux deb ;;
	*) echo "dist.sh: no piece is named $piece; the top of this script lists them" >&2 && exit 2 ;;
	esac
done
cd "$DIST"
sha256sum tcdispatch[-_]* | tee SHA256SUMS
