"""The study's report, for the page's link to it."""

from retivas.io.files import signature_of
from retivas.io.output import STUDY, TABLE
from retivas.viewer.session import ReviewSession

_OUTDATED = (
    b'<p style="border:2px solid #b45309;padding:.6em">This report is older than the last change of the results. '
    b"Run <code>retivas study</code> again with your options, or "
    b'<a href="study?anew=true">replace the study by one with the default options</a>.</p>'
)


def study_report(session: ReviewSession, anew: bool) -> bytes:
    """A study that the user made may have other options than ours, so it is only replaced when they ask."""
    from retivas.study import write_study

    session.export()  # it also frees the folder's lock
    folder = session.folder.path
    report = folder / STUDY / "report.html"
    is_outdated = not report.is_file() or report.stat().st_mtime_ns < (folder / TABLE).stat().st_mtime_ns
    is_ours = not report.is_file() or signature_of(report) == session.bookmarks.get("study")
    if anew or (is_outdated and is_ours):
        write_study(folder)
        session.bookmarks.put("study", signature_of(report))
    elif is_outdated:
        return report.read_bytes().replace(b"</style>", b"</style>" + _OUTDATED, 1)
    return report.read_bytes()
