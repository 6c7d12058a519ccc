"""Shell functions that send a command through `fmt` only when the agent itself reads its output.

An agent captures through a pipe or a file, so `isatty` cannot tell it from `| patch` or `> a.txt`.
The inode of the wrapper's stdout is compared with that of the agent's capture. Any doubt, and the
command runs as it is.
"""

import shlex
from collections.abc import Iterable

from .launcher import launcher

# The same text serves bash and zsh. `function NAME` is safe from aliases, as `NAME()` is not.
# Claude Code replays functions from a snapshot, without the variables or this top-level code.
FUNCTIONS = r"""# Written by `tokenops fmt hook`. Nothing is compressed unless TOKENOPS_FMT=1.
function __tokenops_inodes {
  command -p ls -1diL -- "$@" 2>/dev/null | while IFS=' ' read -r inode _; do
    printf ' %s ' "$inode"
  done
}
function __tokenops_captures {
  if [ -n "${CLAUDECODE-}" ]; then
    set -- "${CLAUDE_CODE_TMPDIR:-/tmp}" "${CLAUDE_CODE_SESSION_ID-}"
    __tokenops_inodes "$1"/claude-*/*/"$2"/tasks/*.output
  elif [ -n "${__tokenops_read-}" ]; then
    printf %s "${_TOKENOPS_STDOUT#*:}"
  else
    __tokenops_inodes /proc/"$PPID"/fd/*
  fi
}
function __tokenops_reaches_agent { (
  [ -x @PROGRAM@ ] || exit 1
  case $- in *i*) exit 1 ;; esac
  here=$(__tokenops_inodes /dev/fd/3)
  [ -n "$here" ] && [ "$here" != "$(__tokenops_inodes /dev/fd/3 3</dev/null)" ] || exit 1
  case $(__tokenops_captures) in *"$here"*) exit 0 ;; esac
  exit 1
) }
# After `wrapper &`, $! names a subshell, which must pass a `kill` on to the command.
function __tokenops_may_be_killed {
  [ "${BASH_SUBSHELL:-${ZSH_SUBSHELL-}}" = 1 ] || return 1
  case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in *'$!'*) ;; *) return 1 ;; esac
  case $(set +u; echo "$!") in '' | 0) ;; *) return 1 ;; esac
}
function __tokenops_run {
  if [ "${TOKENOPS_FMT-}" = 1 ] && __tokenops_reaches_agent 3>&1 2>/dev/null; then
    set -- @LAUNCHER@ fmt --quiet --emit -- "$@"
  fi
  if __tokenops_may_be_killed; then
    trap 'kill $!; wait $!; exit $?' HUP TERM
    /usr/bin/env "$@" <&0 &
    wait $!
  else
    command "$@"
  fi
}
# The outermost shell notes its stdout. One that it starts, or becomes, keeps that note.
__tokenops_read=1
case $- in *i*) ;; *)
  if [ -z "${_TOKENOPS_STDOUT-}" ] || ! kill -0 "${_TOKENOPS_STDOUT%%:*}" 2>/dev/null; then
    { export _TOKENOPS_STDOUT="$$:$(__tokenops_inodes /dev/fd/3)"; } 3>&1
  fi
esac
# Only what is installed is wrapped, so `command -v` stays true. Your own functions are kept.
for __tokenops_name in @NAMES@; do
  if command -v "$__tokenops_name" >/dev/null && ! typeset -f "$__tokenops_name" >/dev/null; then
    eval "function $__tokenops_name { __tokenops_run $__tokenops_name \"\$@\"; }"
  fi
done
unset __tokenops_name
# zsh's own `which` would print a wrapper's text where `$(which npm)` wants a path.
if [ -n "${ZSH_VERSION-}" ] && ! typeset -f which >/dev/null; then
  function which {
    case ${1--} in -*) builtin which "$@"; return ;; esac
    local name code=0
    for name in "$@"; do
      case $(typeset -f "$name") in
        *"__tokenops_run $name "*) builtin which -p "$name" ;;
        *) builtin which "$name" ;;
      esac || code=$?
    done
    return $code
  }
fi
"""


def wrappers(names: Iterable[str]) -> str:
    program = launcher()
    return (
        FUNCTIONS.replace("@NAMES@", shlex.join(sorted(set(names))))
        .replace("@PROGRAM@", shlex.quote(program[0]))
        .replace("@LAUNCHER@", shlex.join(program))
    )
