"""What a project allows right now."""

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import is_always_locked, load_settings, settings_in_force
from leopold_hooks.store.state import State, has_token

_KEYS = ("allow", "deny", "discard", "external", "force", "lock", "snapshots", "writable")
NOT_HOLDING = (
    "`external` is off, so an agent may publish, deploy and write outside the project. "
    "To hold that for you, add `- external: hold` to .leopold/GUARDRAILS.md."
)


class Policy:
    """Outside a project, only the person's own settings count."""

    def __init__(self, project: Project | None, locked: bool | None = None) -> None:
        self.project = project
        self.state = State(project) if project else None
        self.settings = Settings()
        #: Why the settings cannot be read, if they cannot.
        self.fault = ""
        try:
            if project and self.state:
                self.settings = settings_in_force(project, self.state, _KEYS)
            else:
                self.settings = load_settings(None, keys=_KEYS)
        except InputError as error:
            self.fault = str(error)
        #: Whether a run or `leopold start` holds the lock, rather than `lock: always` alone.
        self.is_held = bool(self.state and self.state.is_locked) if locked is None else locked
        # A mistake in another setting must not lift it.
        self.is_always_locked = (
            is_always_locked(project) if self.fault else self.settings.lock == "always"
        )
        self.is_locked = self.is_held or (self.is_always_locked and locked is None)

    @property
    def holds_external(self) -> bool:
        return self.is_locked and self.settings.external == "hold"

    def forbids_without(self, token: str) -> bool:
        return self.is_locked and not (self.project and has_token(self.project, token))
