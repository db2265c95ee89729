# shellcheck shell=sh
# Copied into each hook when it is installed, so that a hook is one file. The first two lines
# then get the path of the install, and the variables that mark each client's commands.
python=python3
marks=$LEOPOLD_RUN
updates=

is_agent() {
    [ -n "$marks" ]
}

# A hooks folder may also serve repositories that have no leopold project.
has_project() {
    registry=$(git rev-parse --git-common-dir 2>/dev/null)/leopold-projects && [ -s "$registry" ]
}

# Git's input can be read only once. Returns 1 if it is empty.
read_updates() {
    updates=${updates:-$(cat)}
    [ -n "$updates" ]
}

print_updates() {
    [ -z "$updates" ] || printf '%s\n' "$updates"
}

# Ends the hook if leopold refuses. Returns 1 if leopold could not be asked.
ask_leopold() {
    print_updates | "$python" -P -m leopold_hooks.entry.git_hook "$@" >&2 2>/dev/null
    case $? in
    0) return 0 ;;
    3) exit 1 ;;
    esac
    echo "leopold: this git hook cannot start leopold. The person should run \`leopold init\`." >&2
    return 1
}

# The cautious answer for when leopold cannot be asked.
refuse_if_locked() {
    if [ -n "$LEOPOLD_RUN" ] || grep -q '^lock' "$registry"; then
        echo "leopold: refused ($1): the person ships this work. Leave it as it is." >&2
        exit 1
    fi
}

# Runs the hook that was here first, with the same arguments and input.
run_previous() {
    previous=${0%/*}/$1.before-leopold
    shift
    [ -x "$previous" ] || return 0
    read_updates
    IFS= read -r shebang <"$previous"
    case $shebang in
    '#!'*[/\ ]sh | '#!'*[/\ ][bd]ash | '#!'*[/\ ]sh\ -* | '#!'*[/\ ][bd]ash\ -*)
        # Hook managers such as husky tell from $0 which hook to run, so it must stay the same.
        # That would mislead a script that looks for its real file, or has just restarted $0.
        if [ "$LEOPOLD_PREVIOUS" != "$previous" ] &&
            ! grep -Eq 'BASH_SOURCE|readlink|realpath' "$previous"; then
            # shellcheck disable=SC2016 # the inner shell expands it
            print_updates |
                LEOPOLD_PREVIOUS=$previous ${shebang#??} -c '. "$LEOPOLD_PREVIOUS"' "$0" "$@"
            return
        fi
        ;;
    esac
    print_updates | "$previous" "$@"
}
