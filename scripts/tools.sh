# shellcheck shell=bash
# Sourced by the scripts that test specrev with other people's programs. Installs those once, and
# sets `repository` and `work`, a scratch folder.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$repository/target/tools
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT

die() {
    echo "error: $*" >&2
    exit 1
}

if [ ! -x "$tools/python/bin/maturin" ]; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install -q 'mcp>=2.4,<3' pre-commit uv pipx check-jsonschema maturin
fi
if [ ! -x "$tools/conda/bin/nvim" ]; then
    conda=$(type -P micromamba || type -P mamba || type -P conda) || die "install micromamba, mamba or conda"
    "$conda" create -q -y -p "$tools/conda" --override-channels -c conda-forge 'nvim>=0.11' actionlint shellcheck
fi
export PATH=$tools/python/bin:$PATH:$tools/conda/bin

# snippet GUIDE LANGUAGE WORD: prints the guide's code block that holds WORD.
snippet() {
    awk -v fence="\`\`\`$2" -v word="$3" '
        $0 == fence { block = ""; inside = 1; next }
        inside && $0 == "```" { inside = 0; if (index(block, word)) { printf "%s", block; found = 1; exit } }
        inside { block = block $0 "\n" }
        END { exit !found }' "$repository/docs/guides/$1"
}

# new_project NAME: makes an empty repository, and goes there.
new_project() {
    git init -q -b main "$work/$1"
    cd "$work/$1" || exit
    git config user.name Test
    git config user.email test@example.invalid
}
