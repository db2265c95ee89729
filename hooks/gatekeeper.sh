# The command of a hook that can refuse. It is written out in the client's config, since it has to
# work when nothing of the install is left: then it refuses under the lock, and otherwise warns.
@PROGRAM@ || {
  [ $? = 2 ] && exit 2;
  locked=$LEOPOLD_RUN;
  for d in "$PWD" "$CLAUDE_PROJECT_DIR"; do
    while [ -n "$d" ] && [ ! -d "$d/.leopold" ] && [ "$d" != "${d%/*}" ]; do d=${d%/*}; done;
    { [ -e "$d/.leopold/LOCKED" ] || grep -qs '"active": *true' "$d/.leopold/state.json"; } && locked=1;
  done;
  if [ -n "$locked" ]; then echo @REFUSAL@; else echo @WARNING@; fi;
}
