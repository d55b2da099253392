#!/bin/sh
# Installs a Redis server if there is none and that needs no prompt.
have() { command -v "$1" >/dev/null 2>&1; }
is_recent() { "$1" --version 2>/dev/null | grep -Eq 'v=(6\.[2-9]|[7-9]\.|[1-9][0-9]\.)'; }
found() { is_recent redis-server || is_recent valkey-server; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }

found && exit 0
echo "Getting a Redis server."
{
    if have apt-get; then
        as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y redis-server
    elif have dnf; then
        as_root dnf install -q -y valkey || as_root dnf install -q -y redis
    elif have brew; then
        brew install valkey
    fi
    for conda in micromamba mamba conda; do
        hash -r
        found || { have $conda && $conda create -q -y -p "$PWD/.venv/redis" --override-channels -c conda-forge redis-server &&
            ln -sf ../redis/bin/redis-server .venv/bin/redis-server; }
    done
} >/dev/null 2>&1 </dev/null
hash -r
found || { echo "None could be installed without a prompt. Install Redis 6.2 or later, or Valkey, and run make again."; exit 1; }
