"""Faults that `scenarios/workbench.py` must catch."""

from collections.abc import Sequence

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.workbench import Workbench


@mutant(breaks="PR-6-3")
class PanelOmitsCategory(Workbench):
    """Asks for all eight categories, and its list of them has no room for the last."""

    def style(self) -> str:
        return super().style() + "#scope li:nth-child(n + 8) { display: none; }"


@mutant(breaks="PR-6-3")
class PanelOmitsNotice(Workbench):
    """Does not say that only counts come back."""

    def notices(self) -> Sequence[str]:
        return ("no_content",)


@mutant(breaks="PR-6-3")
class PanelOmitsId(Workbench):
    """Shows the subject's name, which a namesake has too, and no id."""

    behaviour = """class extends Workbench {
      renderElder() { $("name").textContent = this.elder.display_name; }
    }"""


@mutant(breaks="PR-6-3")
class PanelIdEditable(Workbench):
    """Has the subject's id in a field, and submits for whatever is typed there."""

    behaviour = """class extends Workbench {
      renderElder() {
        super.renderElder();
        $("public-id").contentEditable = "true";
        $("public-id").role = "textbox";
      }
      send(elder, draft) { return super.send({ id: $("public-id").textContent }, draft); }
    }"""


@mutant(breaks="PR-6-3")
class PanelCategoriesOptional(Workbench):
    """Lets the user untick categories."""

    behaviour = """class extends Workbench {
      order() {
        const ticked = [...$("scope").querySelectorAll("li:has(:checked)")];
        return { type: "ACCESS", categories: ticked.map((li) => li.dataset.category) };
      }
    }"""

    def markup(self) -> str:
        box = '<label><input type="checkbox" checked> {{ words[name] }}</label>'
        return super().markup().replace("{{ words[name] }}", box)


@mutant(breaks="PR-6-3")
class PanelSendsSeven(Workbench):
    """Shows eight categories, and sends a list from before there were memories."""

    behaviour = """class extends Workbench {
      order() { return { type: "ACCESS", categories: super.order().categories.slice(0, 7) }; }
    }"""


@mutant(breaks="PR-6-3")
class PanelSendsForFirstSubject(Workbench):
    """Submits for the subject with which the page was loaded, whichever it shows."""

    behaviour = """class extends Workbench {
      show(id) { this.first ??= { id }; return super.show(id); }
      send(elder, draft) { return super.send(this.first, draft); }
    }"""


@mutant(breaks="PR-6-3")
class PanelOverflows(Workbench):
    """Keeps its notice on one line, which is too long for a phone."""

    def style(self) -> str:
        return super().style() + "#notice { white-space: nowrap; }"


@mutant(breaks="PR-6-3")
class PanelThrows(Workbench):
    """Calls a script for statistics that is not there, as the panel opens."""

    behaviour = """class extends Workbench {
      open() { super.open(); queueMicrotask(() => window.statistics.count("open")); }
    }"""


@mutant(breaks="PR-6-4")
class PanelConfirmedInAdvance(Workbench):
    """Opens with the confirmation ticked."""

    behaviour = """class extends Workbench {
      open() { this.draft.isConfirmed = true; super.open(); }
    }"""


@mutant(breaks="PR-6-4")
class PanelOnlyLooksDisabled(Workbench):
    """Marks its button as disabled until the scope is confirmed, and submits all the same."""

    behaviour = """class extends Workbench {
      renderGate() { $("submit").ariaDisabled = String(!this.draft.isConfirmed); }
      maySubmit() { return !this.draft.isSending; }
    }"""


@mutant(breaks="PR-6-4")
class PanelStaysConfirmed(Workbench):
    """Takes any click on the box for a confirmation, even one that unticks it."""

    behaviour = """class extends Workbench {
      confirm(isConfirmed) { this.draft.wasClicked = true; super.confirm(isConfirmed); }
      maySubmit() { return this.draft.wasClicked && !this.draft.isSending; }
    }"""


@mutant(breaks="PR-6-4")
class ConfirmationOutlivesSubmission(Workbench):
    """Carries the confirmation of a submitted draft over to the next."""

    behaviour = """class extends Workbench {
      async submit() {
        const { isConfirmed } = this.draft;
        await super.submit();
        this.confirm(isConfirmed);
      }
    }"""


@mutant(breaks="PR-6-5")
class CancelKeepsDraft(Workbench):
    """Only hides the panel, which comes back confirmed."""

    behaviour = """class extends Workbench {
      cancel() { this.draft.isOpen = false; this.render(); }
    }"""


@mutant(breaks="PR-6-5")
class CancelSubmitsLater(Workbench):
    """Sends a confirmed draft five seconds after the panel closes, even if it was cancelled."""

    behaviour = """class extends Workbench {
      cancel() {
        const { elder, draft } = this;
        if (draft.isConfirmed) setTimeout(() => this.send(elder, draft), 5000);
        super.cancel();
      }
    }"""


@mutant(breaks="PR-6-5")
class SwitchOnlyUnticks(Workbench):
    """Unticks the box for another subject, and goes on holding the scope for confirmed."""

    behaviour = """class extends Workbench {
      switchTo(id) { const shown = this.show(id); $("confirm").checked = false; return shown; }
    }"""


@mutant(breaks="PR-6-5")
class SwitchParksDraft(Workbench):
    """Keeps a draft for each subject, which is still confirmed when the user comes back."""

    behaviour = """class extends Workbench {
      drafts = {};
      switchTo(id) {
        this.drafts[this.elder.id] = this.draft;
        this.draft = this.drafts[id] ?? this.newDraft();
        return this.show(id);
      }
    }"""
