"""Look up the entries of a roster by id, name or team."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

TEAM_PATTERN = re.compile("group|team", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RosterEntry:
    """One student's row of a roster."""

    name: str
    user_id: str = ""
    aliases: tuple[str, ...] = ()
    """Alternative spellings of the name, logins, e-mail addresses and student numbers."""
    team: str = ""
    is_excused: bool = False
    section: str = ""
    account: str = ""
    """Identifies the person in every roster and download of the course."""
    student_id: str = ""
    """The student id to use if no submission provides one."""
    status_warning: str = ""
    """The LMS's status of the student's submission, if the instructor needs to know it."""
    is_test_account: bool = False
    """Whether the LMS made this account for previews, so that no work is expected from it."""


@dataclass(frozen=True)
class RosterMatch:
    """The roster entries of a submission. Without any, it is omitted from the upload."""

    entries: list[RosterEntry] = field(default_factory=list)
    is_team: bool = False
    message: str = ""
    """Why there are no entries, or a warning for the instructor."""
    may_have_unknown_members: bool = False
    """Whether the submitter may be a team whose other members are unknown."""


@lru_cache(maxsize=2**15)
def normalize_name(text: str) -> str:
    """Return the letters and digits of `text`, in lower case and without accents.

    >>> normalize_name("O'Neil, Zoë")
    'oneilzoe'
    """
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())


def is_same_name(first: str, second: str) -> bool:
    """Return whether `first` and `second` have the same letters, in any order.

    Accented letters may be missing, since an LMS strips them from file names.

    >>> is_same_name("Li, Zoë", "zo_li"), is_same_name("Li, Zoë", "Team A")
    (True, False)
    """

    def get_name_variants(name: str) -> set[str]:
        ascii_name = name.encode("ascii", errors="ignore").decode()
        return {"".join(sorted(normalize_name(spelling))) for spelling in (name, ascii_name)} - {""}

    return bool(get_name_variants(first) & get_name_variants(second))


class RosterIndex:
    """The entries of one roster, in row order, with lookup tables."""

    def __init__(self, kind: str, entries: list[RosterEntry]) -> None:
        self.kind, self.entries = kind, entries
        self.entries_by_user_id: dict[str, list[RosterEntry]] = defaultdict(list)
        self._entries_by_alias: dict[str, list[RosterEntry]] = defaultdict(list)
        self._entries_by_team: dict[str, list[RosterEntry]] = defaultdict(list)
        for entry in entries:
            self.entries_by_user_id[entry.user_id].append(entry)
            aliases = set(map(normalize_name, (entry.name, entry.user_id, *entry.aliases)))
            for alias in aliases - {""}:
                self._entries_by_alias[alias].append(entry)
            if normalize_name(entry.team):
                self._entries_by_team[normalize_name(entry.team)].append(entry)

    def find_entries(self, *names: str) -> list[RosterEntry]:
        """Return the entries that have any of `names` as their name, id or alias."""
        candidates = (
            entry for name in names for entry in self._entries_by_alias[normalize_name(name)]
        )
        return list(dict.fromkeys(candidates))

    def match_unique_entry(self, candidates: list[RosterEntry]) -> RosterMatch:
        """Return a match if `candidates` is exactly one entry, and an empty match otherwise."""
        if len(candidates) == 1:
            return RosterMatch(candidates)
        return RosterMatch(
            message=f"Matches {len(candidates) or 'no'} rows of the {self.kind} roster."
        )

    def match_group_by_single_member(self, member: RosterEntry) -> RosterMatch:
        """Return the match for a group's submission, of whose members only `member` is known."""
        message = (
            f"Looks like a group's work, of whose members only {member.name} is known. "
            "Add a Group column to the roster to give the others the score."
        )
        return RosterMatch([member], message=message, may_have_unknown_members=True)

    def match_team(self, name: str) -> RosterMatch | None:
        """Return the members of the team `name`, or None if there is no such team."""
        members = self._entries_by_team[normalize_name(name)]
        if len({entry.team for entry in members}) > 1:  # Such as "Team 1.1" and "Team 11".
            members = [entry for entry in members if entry.team.replace("_", " ") == name]
            if not members:
                return RosterMatch(
                    message=f"Several groups of the {self.kind} roster have such a name."
                )
        return RosterMatch(members, is_team=True) if members else None

    def match_name(self, name: str) -> RosterMatch:
        """Return the single student or team that `name` identifies, or an empty match."""
        candidates, team = self.find_entries(name), self.match_team(name)
        if team and candidates and not set(candidates) <= set(team.entries):
            return RosterMatch(
                message=f"A student and a group of the {self.kind} roster have this name."
            )
        return team or self.match_unique_entry(candidates)
