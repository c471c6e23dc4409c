# shellcheck shell=bash
# Installs what ./dev needs into a per-user cache, and puts it on PATH. Sourced, with $root set.

: "${root:?}"
cache=${DREDGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dredge}
conda_client=${DREDGE_CONDA-$(command -v micromamba mamba conda | head -n 1 || true)}

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

# A finished install keeps a copy of the file that it was made from.
is_installed_from() { cmp -s "$2" "$1/.installed-from"; }
mark_installed_from() { cp "$2" "$1/.installed-from"; }

conda_environment() {
    local prefix=$1 recipe=$2
    is_installed_from "$prefix" "$recipe" && return
    [[ -n $conda_client ]] || die "this needs micromamba, mamba or conda, to install $recipe"
    say "Installing $recipe into $prefix"
    rm -rf "$prefix"
    "$conda_client" env create --quiet --yes --prefix "$prefix" --file "$recipe" >&2
    mark_installed_from "$prefix" "$recipe"
}

# Installs the Debian packages that are missing. Fails if there is no apt, or no right to use it.
apt_packages() {
    command -v apt-get >/dev/null || return 1
    dpkg --status "$@" >/dev/null 2>&1 && return
    local as_root=()
    [[ $(id -u) == 0 ]] || as_root=(sudo)
    say "Installing with apt: $*"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

use_system_toolchain() {
    apt_packages g++ cmake ninja-build meson pkg-config libboost-dev doctest-dev libbenchmark-dev \
        nlohmann-json3-dev libsqlite3-dev libisal-dev libxxhash-dev ||
        say "Could not install system packages; going on with what is here"
}

use_toolchain() {
    if [[ -z $conda_client ]]; then
        say "No micromamba, mamba or conda found: using the system's packages"
        use_system_toolchain
        return
    fi
    conda_environment "$cache/env" "$root/environment.yml"
    export PATH=$cache/env/bin:$PATH
    export CXX=$cache/env/bin/c++ CMAKE_PREFIX_PATH=$cache/env
    export PKG_CONFIG_PATH=$cache/env/lib/pkgconfig:$cache/env/share/pkgconfig
    export LDFLAGS="-fuse-ld=mold -L$cache/env/lib -Wl,-rpath,$cache/env/lib"
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root
}

use_linters() {
    conda_environment "$cache/lint" "$root/scripts/lint-environment.yml"
    export DREDGE_LINT_BIN=$cache/lint/bin
}

# Clang must read the standard library of the compiler that builds the project and its libraries.
use_clang() {
    use_linters
    use_toolchain
    local compiler=${CXX:-c++} sysroot libgcc
    sysroot=$("$compiler" -print-sysroot)
    libgcc=$("$compiler" -print-libgcc-file-name)
    DREDGE_CLANG_FLAGS="--sysroot=${sysroot:-/} --gcc-install-dir=${libgcc%/*} -Wno-c2y-extensions"
    [[ -z ${CMAKE_PREFIX_PATH:-} ]] || DREDGE_CLANG_FLAGS+=" -isystem$CMAKE_PREFIX_PATH/include"
    export DREDGE_CLANG_FLAGS DREDGE_CLANG=$DREDGE_LINT_BIN/clang++-22
}

# The user's own Python. The toolchain's is first on PATH under ./dev run.
users_python() { PATH=${PATH//"$cache/env/bin:"/} command -v python3 || die "this needs python3"; }

# Sets DREDGE_WHEEL_PYTHON, whose headers the module is built with. Its minor version is $1, or else that of
# $DREDGE_PYTHON or the user's, but 12 for the stable ABI. The user's own may have no headers that the toolchain can read.
use_wheel_tools() {
    local minor=${1:-} recipe
    [[ -n $minor ]] || minor=$("${DREDGE_PYTHON:-$(users_python)}" -c 'import sys; print(min(sys.version_info.minor, 12))')
    ((minor >= 10)) || die "the wheel needs Python 3.10 or later"
    mkdir -p "$cache"
    recipe=$cache/wheel-3.$minor.yml
    sed "s/- python\$/- python=3.$minor/" "$root/scripts/wheel-environment.yml" >"$recipe"
    conda_environment "$cache/wheel-3.$minor" "$recipe"
    export DREDGE_WHEEL_PYTHON=$cache/wheel-3.$minor/bin/python
}

# Sets $python, from the user's own Python, since the toolchain's is too new for the engines.
# An environment that another Python made is made again.
use_python() {
    local prefix=$cache/python recipe=$root/tests/interop/requirements.txt base
    base=$(users_python)
    python=$prefix/bin/python
    is_installed_from "$prefix" "$recipe" && [[ $("$python" --version) == "$("$base" --version)" ]] && return
    say "Installing $recipe into $prefix"
    "$base" -m venv --clear "$prefix"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$recipe"
    mark_installed_from "$prefix" "$recipe"
}

use_java() {
    command -v mvn >/dev/null && command -v javac >/dev/null && return
    conda_environment "$cache/java" "$root/scripts/java-environment.yml"
    export JAVA_HOME=$cache/java/lib/jvm PATH=$cache/java/bin:$PATH
}

# Sets DREDGE_POSTGRES to the folder of PostgreSQL's programs, if there is a conda client to install them.
use_postgres() {
    [[ -n $conda_client ]] || return 0
    conda_environment "$cache/servers" "$root/scripts/servers-environment.yml"
    export DREDGE_POSTGRES=$cache/servers/bin
}

# Puts Azurite and fake-gcs-server on PATH, if there is a conda client to install what they need.
use_emulators() {
    [[ -n $conda_client ]] || return 0
    local prefix=$cache/emulators
    conda_environment "$prefix" "$root/scripts/emulators-environment.yml"
    if [[ ! -x $prefix/bin/azurite-blob ]]; then
        say "Installing Azurite"
        PATH=$prefix/bin:$PATH npm install --global --prefix "$prefix" --silent --no-audit --no-fund azurite@3.37.0 >&2
    fi
    if [[ ! -x $prefix/bin/fake-gcs-server ]]; then
        say "Building fake-gcs-server"
        # Without optimisation it builds in half the time.
        PATH=$prefix/bin:$PATH GOBIN=$prefix/bin GOPATH=$prefix/gopath GOCACHE=$prefix/gopath/cache GOFLAGS=-modcacherw \
            CGO_ENABLED=0 go install -gcflags='all=-N -l' github.com/fsouza/fake-gcs-server@v1.56.1 2>&1 | sed '/^go: downloading/d' >&2
        rm -rf "$prefix/gopath"
    fi
    export DREDGE_EMULATORS=$prefix/bin
}
