#!/bin/sh
# Pages made of component kits, on port 8090.
set -eu
mkdir kits
mv kit-*.html kits
ln -s "$APPS/js/node_modules" kits/nm
exec python3 -m http.server --bind 127.0.0.1 --directory kits 8090
