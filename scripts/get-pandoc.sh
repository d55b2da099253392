#!/bin/sh
# Installs pandoc, which reads AsciiDoc and LaTeX, if there is none that knows both and that needs no prompt.
have() { command -v "$1" >/dev/null 2>&1; }
found() { pandoc --list-input-formats 2>/dev/null | grep -qx asciidoc; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }

found && exit 0
{
    for conda in micromamba mamba conda; do
        have $conda && $conda create -q -y -p "$PWD/.venv/pandoc" --override-channels -c conda-forge 'pandoc>=3.8.3' &&
            ln -sf ../pandoc/bin/pandoc .venv/bin/pandoc && exit 0
    done
    if ! have pandoc && have apt-get; then
        as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y pandoc
    fi
} >/dev/null 2>&1 </dev/null
found || echo "AsciiDoc needs pandoc 3.8.3 or later, and LaTeX any pandoc: conda install -c conda-forge pandoc"
