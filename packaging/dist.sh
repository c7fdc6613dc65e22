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

# gather puts the files of the release for GOOS and GOARCH into the folder $name, once.
gather() {
	local dir=$work/$name
	[ ! -d "$dir" ] || return 0
	go build -buildvcs=false -ldflags "-s -w -X main.version=$VERSION" -o "$dir/" ./cmd/...
	cp -R README.md CHANGELOG.md docs examples "$dir"
	# The libraries' licences ask for their notices to go with a binary.
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u |
		while read -r module source; do
			printf '\n======== %s\n\n' "$module"
			find "$source" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
		done >"$dir/THIRD-PARTY.txt"
	if [ "$GOOS" = linux ]; then
		cp -R packaging/systemd "$dir"
		sed 's/ %i$//' packaging/systemd/tcdispatch@.service >"$dir/systemd/tcdispatch.service"
	fi
}

deb() {
	local tree=$work/deb-$GOARCH version
	local documents=$tree/usr/share/doc/tcdispatch
	# A Debian version starts with a digit, and a hyphen would start its revision.
	case $VERSION in
	v[0-9]* | [0-9]*.*) version=${VERSION#v} ;;
	*) version=0~$VERSION ;;
	esac
	version=${version//-/+}
	mkdir -p "$tree"/{lib/systemd,usr/bin,usr/share/doc}
	cp -Rl "$work/$name" "$documents"
	mv "$documents"/{tcdispatch,tcmock} "$tree/usr/bin"
	mv "$documents/systemd" "$tree/lib/systemd/system"
	install -D -t "$tree/DEBIAN" packaging/debian/{postinst,prerm,postrm}
	{
		cat packaging/debian/control
		printf 'Version: %s\nArchitecture: %s\nInstalled-Size: %s\n' "$version" "$GOARCH" "$(du -sk "$tree" | cut -f1)"
	} >"$tree/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$tree" "$DIST/tcdispatch_${version}_$GOARCH.deb" >/dev/null
}

[ $# -gt 0 ] || set -- linux-amd64 linux-arm64 windows-amd64 deb-amd64 deb-arm64
mkdir -p "$DIST"
for piece; do
	case $piece in
	linux-amd64 | linux-arm64 | deb-amd64 | deb-arm64) GOOS=linux ;;
	windows-amd64) GOOS=windows ;;
	*) echo "dist.sh: no piece is named $piece; the top of this script lists them" >&2 && exit 2 ;;
	esac
	export GOOS GOARCH=${piece#*-}
	name=tcdispatch-$VERSION-$GOOS-$GOARCH
	gather
	case $piece in
	linux-*) tar -C "$work" --owner=0 --group=0 -czf "$DIST/$name.tar.gz" "$name" ;;
	windows-*) (cd "$work" && rm -f "$DIST/$name.zip" && zip -qr "$DIST/$name.zip" "$name") ;;
	deb-*) deb ;;
	esac
done
cd "$DIST"
sha256sum tcdispatch[-_]* | tee SHA256SUMS
