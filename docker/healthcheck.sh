#!/bin/bash
# Succeeds if the server in this container answers /healthz. Bash can ask, so the image needs no HTTP client.
set -eu
exec 3<>"/dev/tcp/127.0.0.1/${TUMBLE_PORT:-7400}"
printf 'GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3
read -r -t 4 _ status _ <&3
[[ $status == 200 || $status == 503 ]] # one that has all the connections it can take is alive too
