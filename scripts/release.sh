# Sourced after lib.sh by the scripts that compare this checkout with the release.
# shellcheck shell=bash

# Version 0.1.0.
release_commit=791a68c3bb26ad720d6828db3827e77ee6b84c19
release=$PWD/target/release-$release_commit

# Unpacks the release into $release, unless it is there.
need_release() {
    [ ! -e "$release" ] || return 0
    need git
    if ! git cat-file -e "$release_commit" 2>/dev/null; then
        echo "This needs the repository's history; run \`git fetch --unshallow\`." >&2
        return 1
    fi
    rm -rf "$release.part"
    mkdir -p "$release.part"
    git archive "$release_commit" | tar -x -C "$release.part"
    mv "$release.part" "$release"
}
