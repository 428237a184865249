# Installs what ./dev needs, on first use. Sourced by ./dev.
CACHE=${SPLAT_LAYOUT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/splat-layout}
mkdir -p "$CACHE"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

need_packages() {
  command -v apt-get >/dev/null || return 0
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed')" -ge $# ] && return
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

need_uv() {
  # uv downloads a missing Python; where it cannot, it finds pyenv's on the PATH.
  for bin in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[13]*/bin; do PATH=$bin:$PATH; done
  PATH=$PATH:$CACHE/uv/bin
  export UV_NATIVE_TLS=1
  command -v uv >/dev/null && return
  need_packages python3-venv ca-certificates
  python3 -m venv "$CACHE/uv" && "$CACHE/uv/bin/pip" install -q 'uv~=0.9.0' >&2
}

# Prints the Python of the environment for one dependency group of pyproject.toml.
python_for() {
  local group=$1 version=3.13 env=$CACHE/$1
  case $group in bpy4*) version=3.11 ;; esac
  need_packages libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri mesa-vulkan-drivers libxi6 libxkbcommon0 \
    libsm6 libxfixes3 libxrender1
  need_uv
  [ -x "$env/bin/python" ] || uv venv -q --clear --python $version "$env"
  uv pip install -q --python "$env" --group "$ROOT/pyproject.toml:$group"
  echo "$env/bin/python"
}

# Debian 13's Blender, in a folder of its own so that the host's release does not matter.
need_window_blender() {
  local root=$CACHE/debian13
  need_packages debootstrap xvfb xdotool
  local packages=(blender libgl1-mesa-dri libglx-mesa0 libegl1 libegl-mesa0 python3-numpy python3-zstandard python3-openimageio)
  if [ "$(cat "$root/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
    [ -x "$root/usr/bin/apt-get" ] && [ ! -d "$root/debootstrap" ] ||
      as_root debootstrap --variant=minbase trixie "$root" >&2
    as_root chroot "$root" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${packages[@]}" >&2
    echo "${packages[*]}" | as_root tee "$root/.packages" >/dev/null
  fi
  export SPLAT_LAYOUT_BLENDER_ROOT=$root
}
