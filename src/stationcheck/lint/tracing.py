"""The sentences of our chapters against our clauses: which have changed, and which have none."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from stationcheck.diagnostics.finding import Severity
from stationcheck.lint.prose import Prose
from stationcheck.lint.tree import Tree
from stationcheck.spec.chapters import Chapter, Sources, chapter_files, sources_of
from stationcheck.spec.sentences import Sentence


def check_sentences(tree: Tree, old: Tree | None) -> None:
    """Against the older checkout's text or, without one, the edition that is nearest."""
    earlier = {chapter.id: chapter for chapter, _ in _chapters_of(old)} if old else {}
    for chapter, prose in _chapters_of(tree):
        before = earlier.get(chapter.id)
        if not (sources := (before or chapter).sources):
            continue
        changed = _changed(chapter, before, sources)
        for line, (how, clauses) in sorted(changed.items()):
            message = f"{how}. Review {', '.join(dict.fromkeys(clauses))}"
            tree.report_in_prose("sentence-changed", Severity.WARNING, prose, line[0], message)
        known = {digest for each in sources_of(chapter.id) for digest in each.uncovered.values()}
        for sentence in chapter.sentences:
            is_told = (sentence.line, sentence.place) in changed
            is_old = before and sentence.digest in before.digests
            if sentence.is_binding and not (chapter.clauses_of(sentence) or is_told or is_old):
                severity = Severity.NOTE if sentence.digest in known else Severity.WARNING
                message = f"no clause covers sentence {sentence.place}: {sentence.text}"
                tree.report_in_prose("sentence-uncovered", severity, prose, sentence.line, message)


def _chapters_of(tree: Tree) -> Iterator[tuple[Chapter, Prose]]:
    for name, file in chapter_files(tree.path).items():
        if isinstance(prose := tree.load(file), Prose):
            yield Chapter(name, file, prose.text), prose


def _changed(
    chapter: Chapter, before: Chapter | None, sources: Sources
) -> dict[tuple[int, str], tuple[str, list[str]]]:
    """By the line and the place of a sentence: what has happened to it, and its clauses."""
    known = before.digests if before else {*sources.by_digest, *sources.uncovered.values()}
    news = defaultdict[str, list[Sentence]](list)
    for sentence in chapter.sentences:
        if sentence.digest not in known:
            news[sentence.section].append(sentence)
    found: dict[tuple[int, str], tuple[str, list[str]]] = {}
    for clause, sentences in sources.clauses.items():
        for place, digest in sentences.items():
            if digest in chapter.digests or digest not in known:
                continue
            successor = _successor(before, digest, place, news)
            if successor:
                key = (successor.line, successor.place)
                how = f"sentence {successor.place} has changed"
            else:
                section = [
                    each for each in chapter.sentences if each.section == place.split("/")[0]
                ]
                key, how = (section[0].line if section else 1, place), f"sentence {place} is gone"
            found.setdefault(key, (how, []))[1].append(clause)
    for sentence in (each for own in news.values() for each in own) if before else ():
        if clauses := [each for each in chapter.clauses_of(sentence) if each in sources.clauses]:
            how = f"sentence {sentence.place} is new"
            found.setdefault((sentence.line, sentence.place), (how, []))[1].extend(clauses)
    return found


def _successor(
    before: Chapter | None,
    digest: str,
    place: str,
    news: dict[str, list[Sentence]],
) -> Sentence | None:
    """The new sentence most like the old one or, without that one's text, the one at its place."""
    section, _, number = place.partition("/")
    if not before:
        return next((each for each in news[section] if each.number == int(number)), None)
    text = next(each.text for each in before.sentences if each.digest == digest)
    by_text = {each.text: each for each in news[section]}
    return next(map(by_text.get, get_close_matches(text, by_text, n=1, cutoff=0.5)), None)
