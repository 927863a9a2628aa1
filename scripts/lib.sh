# shellcheck shell=bash
# Shared by the scripts: goes to the project's root, installs missing programs, and builds the jar.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
TOOLS=${SLUICE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/sluice}
JAR=$PWD/target/quarkus-app/quarkus-run.jar
JAVA=${JAVA_HOME:+$JAVA_HOME/bin/}java
export JAR JAVA

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Debian keeps PostgreSQL's server programs, and nginx, off a user's PATH.
find_tools() {
  local folder
  for folder in "$TOOLS"/conda/*/bin "$TOOLS"/node_modules/.bin /usr/lib/postgresql/*/bin /usr/sbin; do
    if [[ -d $folder && :$PATH: != *:$folder:* ]]; then PATH=$PATH:$folder; fi
  done
}

from_debian() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  have apt-get || return
  if ((EUID != 0)); then
    have sudo || return
    as_root=(sudo "${as_root[@]}")
  fi
  if [[ -z ${apt_updated:-} ]]; then
    "${as_root[@]}" apt-get -qq update || say "apt-get update failed; trying the package lists that are here."
    apt_updated=yes
  fi
  "${as_root[@]}" apt-get -qq install -y --no-install-recommends "$1" >/dev/null
}

from_conda_forge() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return
  "$conda" create -q -y -p "$TOOLS/conda/$1" --override-channels -c conda-forge "$1" >&2
}

# need PROGRAM DEBIAN_PACKAGE CONDA_PACKAGE, with - for a source that lacks it.
need() {
  have "$1" && return
  say "Installing $1"
  { [[ $2 != - ]] && from_debian "$2"; } || { [[ $3 != - ]] && from_conda_forge "$3"; } || true
  find_tools
  have "$1" || die "Could not install $1 (Debian package: $2; conda-forge package, through micromamba: $3). Put it on the PATH."
}

# Builds the jar unless it is newer than every source.
need_jar() {
  if [[ ! -f $JAR || -n $(find pom.xml src/main -newer "$JAR" -print -quit) ]]; then
    have mvn || die "Building Sluice needs Maven 3.8.7 or later, and a JDK from 17 on."
    say "Building Sluice"
    mvn -q package -Dmaven.test.skip >&2
    touch "$JAR"
  fi
}

find_tools
