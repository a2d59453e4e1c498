from foundation.progress import progress_bar, throttle


def test_each_stage_has_its_own_bar(capsys):
    with progress_bar("rows") as progress:
        progress("Checking", 5)
        progress("Listing", 0, 8)
        progress("Listing", 8, 8)
    checking, listing = (bar.split("\r")[-1] for bar in capsys.readouterr().err.split("\n")[:-1])
    assert checking.startswith("Checking: 5 rows")
    assert listing.startswith("Listing: 100%")


def test_quick_work_and_temporary_bars_write_nothing_to_a_log(capsys):
    for bar in (progress_bar(delay=60), progress_bar(keep=False)):
        with bar as progress:
            progress("Reading")
            progress("Fitting", 1, 2)
    assert capsys.readouterr().err == ""


def test_throttling_keeps_the_first_and_last_report_of_each_stage(monkeypatch):
    monkeypatch.setattr("foundation.progress.THROTTLE_SECONDS", 3600)
    reports = []
    progress = throttle(lambda *report: reports.append(report))
    for done in range(4):
        progress("Adding", done, 3)
    progress("Saving")
    assert reports == [("Adding", 0, 3), ("Adding", 3, 3), ("Saving", 0, 0)]
