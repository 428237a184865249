# Installs what ./dev needs, on first use. Sourced by ./dev.
CACHE=${SPLAT_LAYOUT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/splat-layout}
mkdir -p "$CACHE"

case $OSTYPE in
  msys* | cygwin*) BIN=Scripts PATH_SEPARATOR=';' ;; # Git Bash
  *) BIN=bin PATH_SEPARATOR=: ;;
esac

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# Without apt-get, the system must already have their like.
need_packages() {
  command -v apt-get >/dev/null || return 0
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed')" -ge $# ] && return
  as_root apt-get update -qq >&2 &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

# What the bpy wheels load on Linux, and Mesa's software GPU.
need_graphics() {
  need_packages libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri mesa-vulkan-drivers libxi6 libxkbcommon0 \
    libsm6 libxfixes3 libxrender1 "$@"
}

need_uv() {
  # uv downloads a missing Python; where it cannot, it finds pyenv's on the PATH.
  for bin in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[13]*/bin; do PATH=$bin:$PATH; done
  PATH=$PATH:$CACHE/uv/$BIN
  export UV_NATIVE_TLS=1
  command -v uv >/dev/null && return
  local python
  python=$(command -v python3 || command -v python)
  "$python" -c 'import ensurepip' 2>/dev/null || need_packages python3-venv ca-certificates
  "$python" -m venv "$CACHE/uv" && "$CACHE/uv/$BIN/python" -m pip install -q 'uv~=0.9.0' >&2
}

# Sets PYTHON to that of the environment for one dependency group of pyproject.toml.
need_python() {
  local group=$1 version=3.13 env=$CACHE/$1
  case $group in bpy4*) version=3.11 ;; esac
  need_uv
  PYTHON=$env/$BIN/python
  [ -x "$PYTHON" ] || uv venv -q --clear --python $version "$env"
  uv pip install -q --python "$env" --group "$ROOT/pyproject.toml:$group"
}

# The Blender of a Debian release, in a folder of its own so that the host's release does not matter.
# Further arguments go to debootstrap. Every step is chained, so that a caller can test for failure.
need_window_blender() {
  local release=$1 root=$CACHE/debian-$1
  local packages=(blender libgl1 libgl1-mesa-dri libglx-mesa0 libegl1 libegl-mesa0 mesa-vulkan-drivers
    python3-numpy python3-zstandard python3-openimageio python3-cattr python3-requests)
  export SPLAT_LAYOUT_BLENDER_ROOT=$root
  need_packages debootstrap xvfb xdotool || return
  [ "$(cat "$root/.packages" 2>/dev/null)" = "${packages[*]}" ] && return
  as_root rm -rf --one-file-system "$root" &&
    as_root debootstrap --variant=minbase "${@:2}" "$release" "$root" >&2 &&
    as_root chroot "$root" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${packages[@]}" >&2 &&
    echo "${packages[*]}" | as_root tee "$root/.packages" >/dev/null
}

# An older host does not know the keys that sid is signed with.
need_newest_window_blender() {
  need_window_blender trixie &&
    need_window_blender sid --keyring="$CACHE/debian-trixie/usr/share/keyrings/debian-archive-keyring.pgp"
}
