#!/bin/sh
cksum <"$1" >"$2/checksum.txt"
