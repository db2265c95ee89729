"""What a project allows right now."""

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import State, has_token

_KEYS = ("deny", "discard", "force", "snapshots")


class Policy:
    """Outside a project nothing is locked, and the rules that always hold have their defaults."""

    def __init__(self, project: Project | None, locked: bool | None = None) -> None:
        self.project = project
        self.state = State(project) if project else None
        self.is_locked = bool(self.state and self.state.is_locked) if locked is None else locked
        self.settings = Settings()
        #: Why the settings cannot be read, if they cannot.
        self.fault = ""
        if project and self.state:
            try:
                self.settings = settings_in_force(project, self.state, _KEYS)
            except InputError as error:
                self.fault = str(error)

    def forbids_without(self, token: str) -> bool:
        return self.is_locked and not (self.project and has_token(self.project, token))
