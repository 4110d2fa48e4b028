#!/bin/sh
# Usage: download.sh BASE_URL PINS DIR
# Each line of PINS has a file name, its SHA-256 and its path under BASE_URL.
# A file appears in DIR only once its hash is right.
set -eu

mkdir -p "$3"
part="$3/.download"
trap 'rm -f "$part"' EXIT

while read -r name pinned path; do
	curl --fail --silent --show-error --location --max-time 120 --output "$part" "$1/$path"
	actual=$(openssl dgst -sha256 -r <"$part" | cut -d' ' -f1)
	if [ "$actual" != "$pinned" ]; then
		echo "$1/$path has the SHA-256 $actual, not the pinned $pinned" >&2
		exit 1
	fi
	mv "$part" "$3/$name"
	echo "$3/$name"
done <"$2"
