#!/bin/sh
# Installs CmdWarden for this user, from a tarball whose checksum it verifies. See docs/install.md.
set -eu

USAGE='Usage: install.sh TARBALL [--sha256 HASH] [--prefix FOLDER]
       install.sh --remove [--prefix FOLDER]
TARBALL is a file or an https address. Without --sha256, its checksum comes from the SHA256SUMS beside it.
The prefix is ~/.local by default.'
MARK="# Written by CmdWarden's install.sh."

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

quote() {
  printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

fetch() {
  case $1 in
    https://*) curl --proto '=https' --fail --silent --show-error --location --connect-timeout 30 --output "$2" "$1" ;;
    *://*) fail "$1 is not an https address." ;;
    *) [ -f "$1" ] && cat <"$1" >"$2" ;;
  esac
}

read_arguments() {
  source='' expected='' prefix=$HOME/.local action=install_package
  while [ $# -gt 0 ]; do
    case $1 in
      --sha256 | --prefix)
        [ -n "${2-}" ] || fail "$1 needs a value."
        if [ "$1" = --sha256 ]; then expected=$2; else prefix=$2; fi
        shift
        ;;
      --remove) action=remove_package ;;
      -h | --help) echo "$USAGE" && exit ;;
      -*) fail "$1 is no option. $USAGE" ;;
      *) [ -z "$source" ] || fail "give one tarball. $USAGE" && source=$1 ;;
    esac
    shift
  done
  case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
  package=$prefix/lib/cmdwarden
}

is_ours() {
  [ ! -L "$1" ] && grep -qsF "$MARK" "$1"
}

verify() {
  name=${source##*/}
  if [ -z "$expected" ]; then
    sums=${source%"$name"}SHA256SUMS
    fetch "$sums" "$work/sums" || fail "$sums cannot be read. Put it there, or give the checksum with --sha256."
    expected=$(NAME=$name node -p '
      const lines = fs.readFileSync(0, "utf8").split("\n").map((line) => /^(\w+)\s+\*?(.*)/.exec(line.trim()));
      lines.find((line) => line && line[2] === process.env.NAME)?.[1] ?? ""' <"$work/sums")
    [ -n "$expected" ] || fail "$sums does not list $name. Give the checksum with --sha256."
  fi
  actual=$(node -p 'require("crypto").createHash("sha256").update(fs.readFileSync(0)).digest("hex")' <"$work/tarball")
  [ "$actual" = "$(printf %s "$expected" | tr A-F a-f)" ] ||
    fail "the checksum of $name is $actual, not $expected. Nothing was changed. Fetch it again."
}

# Between the two renames of an upgrade, the earlier version is the one in .old.
write_command() {
  cat >"$work/$1" <<END
#!/bin/sh
$MARK
cw_package=$(quote "$package")
[ -d "\$cw_package" ] || cw_package=\$cw_package.old
exec node -- "\$cw_package/bin/cw.cjs" "\$@"
END
  chmod 755 "$work/$1"
  mv -f "$work/$1" "$prefix/bin/$1"
}

install_package() {
  [ -n "$source" ] || fail "name the tarball. $USAGE"
  node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b >= 20019 ? 0 : 1)' 2>/dev/null ||
    fail 'CmdWarden needs Node 20.19 or later on PATH. Install it, then run this again.'
  for program in "$prefix/bin/cw" "$prefix/bin/cmdwarden"; do
    [ ! -e "$program" ] || is_ours "$program" || fail "$program is another program. Remove it, or give another --prefix."
  done
  [ ! -e "$package" ] || is_ours "$prefix/bin/cw" || fail "$package is not from install.sh. Move it, or give another --prefix."
  mkdir -p "$prefix/bin" "$prefix/lib" || fail "$prefix cannot be written. Give another --prefix."
  # On the package's own file system, so that moving is renaming.
  work=$(mktemp -d "$package.new.XXXXXX") || fail "$prefix/lib cannot be written. Give another --prefix."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM

  fetch "$source" "$work/tarball" || fail "$source cannot be read."
  verify
  (cd "$work" && tar -xzf tarball --no-same-owner) || fail "$source could not be unpacked. Nothing was changed."
  [ -f "$work/package/bin/cw.cjs" ] || fail "$source is not a CmdWarden package. Nothing was changed."
  version=$(node -- "$work/package/bin/cw.cjs" --version </dev/null) || fail "$source does not run here. Nothing was changed."

  write_command cw
  write_command cmdwarden
  if [ -d "$package" ]; then
    rm -rf "$package.old"
    mv "$package" "$package.old"
  fi
  mv "$work/package" "$package"
  rm -rf "$package.old" "$package".new.*

  printf 'Installed %s in %s.\n' "${version%% *}" "$package"
  launch=${CW_HOME:-$HOME/.cmdwarden}/launch.json
  if [ -f "$launch" ] && ! grep -qF "$(cd "$package" && pwd -P)/" "$launch"; then
    printf 'The shims run another install. To move them to this one: %s doctor --fix\n' "$(quote "$prefix/bin/cw")"
    return
  fi
  case :$PATH: in
    *:"$prefix/bin":*) echo 'Next: cw try, or cw setup' ;;
    *) printf '%s is not on PATH. Next: %s setup\n' "$prefix/bin" "$(quote "$prefix/bin/cw")" ;;
  esac
}

remove_package() {
  is_ours "$prefix/bin/cw" || fail "install.sh has installed nothing in $prefix. Give the --prefix that you installed with."
  rm -rf "$package" "$package.old" "$package".new.*
  if is_ours "$prefix/bin/cmdwarden"; then rm "$prefix/bin/cmdwarden"; fi
  rm "$prefix/bin/cw"
  printf 'Removed %s.\n' "$package"
  kept=${CW_HOME:-$HOME/.cmdwarden}/bin/cw
  if [ -x "$kept" ]; then printf 'The shims go on working. To undo them too: %s uninstall\n' "$(quote "$kept")"; fi
}

# Last, so that a script that was cut short does nothing.
{
  read_arguments "$@"
  "$action"
}
